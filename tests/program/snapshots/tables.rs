//! Snapshots of what `info`, `diff` and every report print.

use crate::help;
use crate::runner::{Home, finish, project};
use crate::traces::{Gather, fixture, report_input, sample};
use regex::Regex;
use std::path::Path;

/// The commands of one snapshot, each with what it has printed.
struct Transcript<'a> {
    home: &'a Home,
    text: String,
}

impl Transcript<'_> {
    fn new(home: &Home) -> Transcript<'_> {
        Transcript { home, text: String::new() }
    }

    /// Runs a command and adds it to the transcript. It runs on one
    /// thread, because the order of rows that tie can depend on the timing of threads.
    fn run(&mut self, arguments: &str, traces: &[&Path]) {
        let ran = finish(self.home.command(arguments, None).args(traces).args(["--threads", "1"]));
        assert_eq!(ran.status, 0, "{arguments}: {}", ran.errors);
        self.text += &format!("$ ranklane {}", arguments.trim_end());
        for trace in traces {
            self.text += &format!(" {}", trace.display());
        }
        self.text += &format!("\n{}", ran.out);
        for line in ran.errors.lines() {
            self.text += &format!("(stderr) {line}\n");
        }
        self.text += "\n";
    }

    /// Compares it with its snapshot, without the folders of this machine.
    fn assert_matches(self, name: &str) {
        let mut text = self.text;
        for folder in [self.home.path(""), project("")] {
            text = text.replace(folder.to_str().unwrap(), "");
        }
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(project("tests/snapshots/tables"));
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}

#[test]
fn every_report_with_every_grouping() {
    let home = Home::new();
    for report in help::reports() {
        let mut transcript = Transcript::new(&home);
        for variant in report.variants() {
            let subject = if variant.ends_with("one-sided") { "rma" } else { &report.name };
            let (trace, flags) = report_input(&home, subject);
            let command = format!("report {variant} {flags}");
            let rows = home.json(&format!("{command} --threads 1"), &trace);
            assert!(rows[0].is_object(), "`{command}` has no rows: add a trace to `report_input`");
            transcript.run(&command, &[&trace]);
        }
        transcript.assert_matches(&format!("report-{}", report.name));
    }
}

#[test]
fn reports_as_csv_and_json() {
    let home = Home::new();
    for format in ["csv", "json"] {
        let mut transcript = Transcript::new(&home);
        for report in ["profile", "collectives", "findings", "rma-epochs", "io", "counters"] {
            let (trace, flags) = report_input(&home, report);
            transcript.run(&format!("report {report} --format {format} {flags}"), &[&trace]);
        }
        transcript.assert_matches(&format!("reports-as-{format}"));
    }
}

#[test]
fn info_in_every_format() {
    let home = Home::new();
    let mut transcript = Transcript::new(&home);
    for trace in
        [sample(), fixture("late-sender"), fixture("dumpi/rma-fence"), fixture("dumpi/abort")]
    {
        transcript.run("info", &[&trace]);
    }
    transcript.run("info --format csv", &[&fixture("late-sender")]);
    transcript.run("info --format json", &[&fixture("late-sender")]);

    // The size of the index is no fact about the trace. In CSV it is the last number but one.
    let in_json = Regex::new(r#"("index_bytes": )[0-9]+"#).unwrap();
    let in_csv = Regex::new(r"(index_bytes,diagnostics\n.*,)[0-9]+(,[0-9]+\n)").unwrap();
    transcript.text = in_json.replace(&transcript.text, "${1}SIZE").into();
    transcript.text = in_csv.replace(&transcript.text, "${1}SIZE${2}").into();
    transcript.assert_matches("info");
}

#[test]
fn diff_with_every_grouping() {
    let home = Home::new();
    let before = Gather { messages: 6, swapped_from: 6, work_ns: [1000, 2000] };
    let after = Gather { messages: 6, swapped_from: 4, work_ns: [1500, 6000] };
    let before = before.write(&home.path("before"));
    let after = after.write(&home.path("after"));
    let mut transcript = Transcript::new(&home);
    for grouping in help::diff_groupings() {
        transcript.run(&format!("diff --by {grouping}"), &[&before, &after]);
    }
    transcript.run("diff --format csv", &[&before, &after]);
    transcript.run("diff --format json --by rank", &[&before, &after]);
    transcript.run("diff", &[&sample(), &fixture("dumpi/halo-mpich")]);
    transcript.assert_matches("diff");
}
