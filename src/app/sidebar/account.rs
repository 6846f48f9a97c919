//! The account of the time as one bar with its key, and POP's efficiencies below it.

use crate::analysis::losses::Entry;
use crate::analysis::losses::efficiency::{COMMUNICATION, LOAD_BALANCE, THREADS};
use crate::analysis::query::shared_columns::{KIND, SHARE};
use crate::analysis::waits::reports::wait_states::MEANING;
use crate::analysis::{Row, Table};
use crate::app::widgets::style::{self, color};
use crate::app::widgets::{self, ListRow};
use crate::model::units::percent;
use crate::model::{Definitions, Group, RegionRole};
use crate::view::{Color, LostTime, Theme};
use egui::{Rect, RichText, Role, Sense, Ui, vec2};

const BAR_POINTS: f32 = 16.0;
/// A smaller entry is in the bar, but not in its key.
const MIN_LISTED_SHARE: f64 = 0.005;

pub(super) fn show(ui: &mut Ui, lost_time: &LostTime, definitions: &Definitions) {
    let losses = lost_time.losses;
    let shares = shares_of(losses);
    show_bar(ui, &shares);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for &(entry, share) in shares.iter().filter(|(_, share)| *share >= MIN_LISTED_SHARE) {
            let swatch = Some(color_of(style::theme(ui), entry));
            let row = ListRow {
                swatch,
                name: entry.label(definitions),
                value: &percent(share),
                ..ListRow::default()
            };
            let meaning = row_of(losses, entry).and_then(|row| losses.get(row, MEANING));
            row.show(ui).on_hover_text(meaning.unwrap_or_default());
        }
    });
    // POP's figures are about the hosts, and would contradict an account of the GPUs.
    if !shares
        .iter()
        .any(|&(entry, share)| matches!(entry, Entry::Gpu | Entry::GpuIdle) && share > 0.0)
    {
        show_efficiencies(ui, lost_time.efficiency, definitions);
    }
}

fn shares_of(losses: &Table) -> Vec<(Entry, f64)> {
    let share_of = |&entry: &Entry| Some((entry, losses.get(row_of(losses, entry)?, SHARE)?));
    Entry::ALL.iter().filter_map(share_of).collect()
}

fn row_of(losses: &Table, entry: Entry) -> Option<&Row> {
    losses.rows.iter().find(|row| losses.get(row, KIND) == Some(entry.key()))
}

fn show_bar(ui: &mut Ui, shares: &[(Entry, f64)]) {
    let theme = style::theme(ui);
    let (bar, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), BAR_POINTS), Sense::hover());
    widgets::set_accessible_name(&response, Role::Image, "Where the time goes, as a bar");
    let mut left = bar.left();
    for &(entry, share) in shares {
        let right = left + bar.width() * share as f32;
        // A gap tells neighbours of a similar colour apart.
        let gap = if right - left > 3.0 { 1.0 } else { 0.0 };
        let part = Rect::from_x_y_ranges(left..=right - gap, bar.y_range());
        ui.painter().rect_filled(part, 0.0, color(color_of(theme, entry)));
        left = right;
    }
}

/// Where the timeline has a colour for the same thing, it is that.
fn color_of(theme: &Theme, entry: Entry) -> Color {
    match entry {
        Entry::Useful => theme.group(Group::Application),
        Entry::Waiting => theme.waiting,
        Entry::IdleThreads => theme.waiting.blend(Color::hex(0xffffff), 130),
        Entry::Transfer => theme.group(Group::Mpi).blend(Color::hex(0x000000), 80),
        Entry::Files => theme.group(Group::Io),
        Entry::Runtime => theme.group(Group::ThreadWait),
        Entry::Gpu => theme.group(Group::Gpu),
        Entry::GpuCopies => theme.region_with_role("", RegionRole::GpuCopy),
        Entry::GpuIdle => theme.group(Group::ThreadWait),
        Entry::Tracer => theme.group(Group::Threading),
        Entry::StartUp => theme.faint_text.blend(theme.panel, 140),
        Entry::Unknown => theme.faint_text,
    }
}

fn show_efficiencies(ui: &mut Ui, efficiency: &Table, definitions: &Definitions) {
    let has_several_ranks = definitions.has_ranks() && definitions.process_count() > 1;
    let Some(row) = efficiency.rows.first() else { return };
    let of_ranks = |column| efficiency.get(row, column).filter(|_| has_several_ranks);
    let figures = [
        (
            "Load balance",
            of_ranks(LOAD_BALANCE),
            definitions.mpi_or(
                "The mean rank's time outside MPI, over the most",
                "The mean rank's time outside communication, over the most",
            ),
        ),
        (
            "Communication",
            of_ranks(COMMUNICATION),
            definitions.mpi_or(
                "The busiest rank's share of time outside MPI",
                "The busiest rank's share of time outside communication",
            ),
        ),
        (
            "Threads",
            efficiency.get(row, THREADS),
            "The share of that time in which the threads work",
        ),
    ];
    if figures.iter().all(|(_, share, _)| share.is_none()) {
        return;
    }
    ui.add_space(4.0);
    ui.label(
        RichText::new(
            definitions.mpi_or("Efficiency (POP), start-up left out", "Efficiency (POP)"),
        )
        .small()
        .weak(),
    );
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing = vec2(16.0, 0.0);
        for (name, share, meaning) in figures {
            let Some(share) = share else { continue };
            let figure = ui.vertical(|ui| {
                ui.label(style::bold_text(percent(share)));
                ui.label(RichText::new(name).small().weak());
            });
            figure.response.on_hover_text(meaning);
        }
    });
}
