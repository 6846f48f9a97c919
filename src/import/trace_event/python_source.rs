//! Finds the file and the line in the name of a Python function.

use regex::Regex;
use std::sync::LazyLock;

/// PyTorch writes `a.py(7): f`, viztracer `f (a.py:7)`, and JAX `$a.py:7 f`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.+\.py)\((\d+)\): | \((.+\.py):(\d+)\)$|^\$(.+\.py):(\d+) ")
        .expect("the pattern is valid")
});

/// Returns `FILE:LINE`, or an empty text for any other name.
pub(super) fn python_source(name: &str) -> String {
    let Some(found) = PLACE.captures(name) else { return String::new() };
    let (_, [file, line]) = found.extract();
    format!("{file}:{line}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tracers_spelling_gives_the_place() {
        for name in ["lib/a b.py(7): f", "A.f (lib/a b.py:7)", "$lib/a b.py:7 f"] {
            assert_eq!(python_source(name), "lib/a b.py:7", "{name}");
        }
        assert_eq!(python_source("aten::add"), "");
    }
}
