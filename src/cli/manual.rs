//! The manual page and the shell completions, made from the arguments themselves.

use super::arguments::Arguments;
use super::failure::Outcome;
use clap::CommandFactory;
use clap_mangen::Man;
use std::io::Write;

/// One page, with a section for each command.
pub(super) fn page(out: &mut impl Write) -> Outcome {
    let command = Arguments::command();
    let man = Man::new(command.clone());
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ] {
        render(&man, out)?;
    }
    for command in command.get_subcommands() {
        let (man, mut body) = (
            Man::new(
                command
                    .clone()
                    .bin_name(format!("ranklane {}", command.get_name()))
                    .disable_help_flag(true),
            ),
            Vec::new(),
        );
        for render in [
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ] {
            render(&man, &mut body)?;
        }
        writeln!(out, ".SH \"THE COMMAND {}\"", command.get_name().to_uppercase())?;
        for line in String::from_utf8_lossy(&body).lines() {
            writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    Ok(())
}

pub(super) fn completions(shell: clap_complete::Shell, out: &mut impl Write) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "ranklane", &mut script);
    Ok(out.write_all(&script)?)
}
