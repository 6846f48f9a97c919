//! Opens a source file in the user's editor. No shell is involved, since a trace names the file.

use crate::model::{Error, Result};
use std::path::Path;
use std::process::{Command, Stdio};

pub(super) const EXAMPLES: [(&str, &str); 3] = [
    ("VS Code", "code --goto {file}:{line}"),
    ("Emacs", "emacs +{line} {file}"),
    ("Vim", "gvim +{line} {file}"),
];

/// `file` must be absolute, so that it cannot be taken for an option.
pub(super) fn open(template: &str, file: &Path, line: usize) -> Result<()> {
    let words = command_words(template, &file.to_string_lossy(), line)?;
    let started = Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).spawn();
    let mut editor = started
        .map_err(|cause| wrong_command(&format!("{} cannot be started: {cause}", words[0])))?;
    // Without this, an editor that has ended would stay in the list of processes.
    std::thread::spawn(move || editor.wait());
    Ok(())
}

/// Returns the program and its arguments.
fn command_words(template: &str, file: &str, line: usize) -> Result<Vec<String>> {
    let words = shlex::split(template).filter(|words| !words.is_empty());
    let mut words = words.ok_or_else(|| wrong_command("The editor's command cannot be read"))?;
    if !template.contains("{file}") {
        words.push("{file}".into());
    }
    // As in `sh -c "vim {file}"`, where the name would be read as shell code.
    let is_script = |word: &String| word.contains("{file}") && word.contains(char::is_whitespace);
    if words.iter().any(is_script) || words[0].contains("{file}") {
        return Err(wrong_command(
            "In the editor's command, {file} must be an argument of its own",
        ));
    }
    let fill_in = |word: &String| word.replace("{line}", &line.to_string()).replace("{file}", file);
    Ok(words.iter().map(fill_in).collect())
}

fn wrong_command(cause: &str) -> Error {
    Error::unusable(format!("{cause}."), "Correct the command.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_stays_one_argument_whatever_it_holds() {
        let file = "/a b/$(touch x); '{line}'.c";
        let words = command_words("'my editor' +{line} {file}", file, 7).unwrap();
        assert_eq!(words, ["my editor", "+7", file]);
        assert_eq!(command_words("kate", file, 7).unwrap(), ["kate", file]);
    }

    #[test]
    fn a_command_that_would_run_the_file_or_its_name_is_refused() {
        for template in ["sh -c 'vim {file}'", "{file}", "", "vim 'unclosed"] {
            assert!(command_words(template, "/a.c", 1).is_err(), "{template}");
        }
    }
}
