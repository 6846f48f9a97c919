//! Keeps the colours of a trace's largest regions apart.

use super::color::Color;
use super::theme::Theme;
use crate::model::{Group, Region};
use rustc_hash::FxHashMap;

/// Two colours this far apart in Oklab are told apart at a glance.
const CLEAR_DISTANCE: f32 = 0.1;

/// Returns a colour for each name. The largest region comes first, and has the first choice. Each
/// keeps its usual colour, or takes the nearest that is clear of those before it.
pub(super) fn distinct_colors<'a>(
    theme: &Theme,
    largest: &'a [Region],
    shows_computation: bool,
) -> FxHashMap<&'a str, Color> {
    let mut taken = vec![theme.lane];
    if shows_computation {
        taken.push(theme.group(Group::Application));
    }
    let mut colors = FxHashMap::default();
    for region in largest.iter().filter(|region| !region.is_wrapper) {
        let usual = theme.region_with_role(&region.name, region.role);
        let clearance = |color: &Color| {
            taken.iter().map(|other| other.distance(*color)).fold(CLEAR_DISTANCE, f32::min)
        };
        let mut best = usual;
        if clearance(&usual) < CLEAR_DISTANCE {
            let rate = |color| (clearance(&color), -usual.distance(color), color);
            let rated = theme.alternatives(region.role).into_iter().chain([usual]).map(rate);
            let winner = rated.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            best = winner.map_or(usual, |(_, _, color)| color);
        }
        taken.push(best);
        colors.insert(region.name.as_str(), best);
    }
    colors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::RegionRole;

    #[test]
    fn ten_regions_of_one_group_are_told_apart_and_keep_their_hue() {
        let mpi = [
            "Recv",
            "Waitall",
            "Sendrecv",
            "Testany",
            "Wait",
            "Probe",
            "Allreduce",
            "Bcast",
            "Send",
            "Isend",
        ];
        let calls =
            mpi.map(|name| Region::without_source(&format!("MPI_{name}"), RegionRole::OtherMpi));
        let functions = mpi.map(|name| Region::without_source(name, RegionRole::Computation));
        for theme in [&Theme::LIGHT, &Theme::DARK] {
            for (regions, is_red) in [(&calls, true), (&functions, false)] {
                let colors = Vec::from_iter(distinct_colors(theme, regions, true).into_values());
                assert_eq!(colors.len(), 10);
                for (position, color) in colors.iter().enumerate() {
                    let [red, green, blue] = color.channels();
                    assert_eq!(red > green && red > blue, is_red, "{}", color.to_hex());
                    for other in &colors[..position] {
                        assert!(
                            color.distance(*other) > 0.07,
                            "{} {}",
                            color.to_hex(),
                            other.to_hex()
                        );
                    }
                }
            }
        }
    }
}
