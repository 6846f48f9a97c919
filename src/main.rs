fn main() -> std::process::ExitCode {
    ranklane::run()
}
