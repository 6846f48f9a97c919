pub(super) fn run(
    _: &super::arguments::Render,
    _: &crate::engine::Options,
) -> super::failure::Outcome {
    Ok(())
}
