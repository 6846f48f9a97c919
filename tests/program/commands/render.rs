//! `render`. Whole pictures are compared in `snapshots`.

use crate::archive::Archive;
use crate::image::Image;
use crate::runner::{Home, assert_contains};
use crate::traces::{fixture, sample};

/// Returns how many of the coloured pixels in the lanes are red (MPI) and not green (application).
fn share_of_red(picture: &Image) -> f64 {
    const LANE_ROWS: std::ops::Range<usize> = 72..272;
    const LANE_COLUMNS: std::ops::Range<usize> = 400..700;
    /// In a grey pixel, red and green differ by no more than this.
    const GREY_TOLERANCE: u8 = 15;
    let mut red_pixels = 0.0;
    let mut coloured_pixels = 0.0;
    for y in LANE_ROWS {
        for &[red, green, _] in &picture.pixels[y * picture.width..][LANE_COLUMNS] {
            if red.abs_diff(green) > GREY_TOLERANCE {
                coloured_pixels += 1.0;
                if red > green {
                    red_pixels += 1.0;
                }
            }
        }
    }
    red_pixels / coloured_pixels
}

#[test]
fn render_draws_the_chosen_range_and_ranks_in_true_proportion() {
    const WORK: u64 = 0;
    const MPI_WAIT: u64 = 1;
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["work", "MPI_Wait"]);
    // Rank 0 waits for a quarter of the time, in calls far narrower than a pixel. Rank 1 never
    // does.
    for start in (0..4_000_000).step_by(100) {
        archive.events(0).enter(start, WORK).leave(start + 75, WORK);
        archive.events(0).enter(start + 75, MPI_WAIT).leave(start + 100, MPI_WAIT);
    }
    archive.events(1).enter(0, WORK).leave(4_000_000, WORK);
    let trace = archive.write(&home.path("t"));

    for (flags, expected) in [
        ("", 0.125),
        ("--ranks 0", 0.25),
        ("--ranks 0 --from 1ms --to 1.3ms", 0.25),
        ("--ranks 1", 0.0),
    ] {
        home.run(&format!("render -o t.png --size 900x300 {flags}"), &trace).assert_success();
        let picture = Image::read(&home.path("t.png"));
        assert_eq!((picture.width, picture.height), (900, 300));
        let share = share_of_red(&picture);
        assert!((share - expected).abs() < 0.025, "{share} with {flags}");
    }
}

#[test]
fn an_svg_has_real_text_with_whole_names_and_nothing_that_a_name_has_smuggled_in() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["<script>&\"\x1b", "_ZN4mesh6refineEi"]);
    archive.events(0).enter(0, 0).enter(100, 1).leave(110, 1).leave(1000, 0);
    let trace = archive.write(&home.path("t"));
    let svg = home.output_file("render", "t.svg", &trace);

    assert_contains(&svg, r"<title>&lt;script&gt;&amp;&quot;\u{1b}</title>");
    assert!(!svg.contains("<script"));
    assert!(!svg.contains('\x1b'));
    assert_contains(&svg, "<title>mesh::refine(int)</title>");
    // Its box is too narrow for a name, so this text is the legend's.
    assert_contains(&svg, ">mesh::refine(int)</text>");
    assert_contains(&svg, ">500 ns</text>");
    assert_contains(&svg, r##"fill="#ffffff""##);
    assert_eq!(home.columns(r"profile --regions refine\(", &trace, "region"), "_ZN4mesh6refineEi");
}

#[test]
fn the_graph_is_drawn_in_steps_with_its_lateness() {
    let command = "render --view graph --lateness --from 20ms --to 40ms";
    let svg = Home::new().output_file(command, "graph.svg", &sample());
    assert_contains(&svg, ">Step<");
    assert_contains(&svg, ">Lateness<");
}

#[test]
fn a_saved_view_of_version_1_is_drawn_and_reported_on() {
    let home = Home::new();
    let saved_view = fixture("view-v1.ranklane");
    let svg = home.output_file("render", "t.svg", &saved_view);

    // The busiest rank is named first. Rank 5 is pinned, and rank 2 hidden.
    let named_ranks = Vec::from_iter(svg.split(">Rank ").skip(1).map(|rest| &rest[..1]));
    assert_eq!(named_ranks, ["5", "5", "1", "3", "4"]);
    assert_contains(&svg, ">24 ms<");
    assert!(!svg.contains(">40 ms<"));
    assert_contains(&svg, "#123456");
    assert_eq!(home.columns("messages --receivers 5", &saved_view, "from count"), "4 1");
}

#[test]
fn a_figure_has_its_size_in_millimetres_and_only_the_parts_that_are_wanted() {
    let home = Home::new();
    home.run("render --size 127x63.5mm -o a.pdf", &sample()).assert_success();
    let pdf = std::fs::read(home.path("a.pdf")).unwrap();
    // 5 by 2.5 inches, of 72 points each.
    assert_contains(&String::from_utf8_lossy(&pdf), "/MediaBox [0 0 360 180]");

    let whole = home.output_file("render --size 170x80mm", "a.svg", &sample());
    let bare = home.output_file(
        "render --size 170x80mm --without overview,bars,footer",
        "b.svg",
        &sample(),
    );
    assert_contains(&bare, r#"width="170.0mm""#);
    for text in ["Outside MPI", "messages"] {
        assert!(whole.contains(text) && !bare.contains(text), "{text}");
    }
}

#[test]
fn a_picture_that_cannot_be_written_is_named() {
    let ran = Home::new().run("render -o missing/t.png", &sample());
    ran.assert_failure(1, &["missing/t.png cannot be written"]);
}

#[test]
fn a_picture_that_is_too_small_for_its_lanes_says_so() {
    let home = Home::new();
    let (trace, _) = crate::traces::report_input(&home, "counters");
    let errors_at = |size: &str| {
        let command =
            format!("render --counter energy --counter temperature --size {size} -o a.png");
        home.run(&command, &trace).assert_success().errors
    };
    assert_contains(&errors_at("400x200"), "Not all lanes fit");
    assert!(!errors_at("400x1200").contains("Not all lanes fit"));
}
