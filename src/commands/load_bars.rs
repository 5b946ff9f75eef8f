//! The drawing of `upcoming --by-minute`.

use super::screen::{Cell, PLAIN, QUIET, Screen, plain};
use crate::core::duration::brief;
use crate::core::time::MINUTE;
use crate::views::upcoming::{Load, MinuteLoad, Window};

const MOST_BARS: usize = 120;
/// In minutes. A year has fewer than `MOST_BARS` of the last.
const BAR_SPANS: [usize; 11] = [1, 2, 5, 10, 15, 30, 60, 120, 360, 1440, 10_080];
const BAR_WIDTH: usize = 20;

pub fn draw(screen: &mut Screen, load: &Load, window: &Window) {
    let minutes = &load.minutes;
    let fits = |span: &usize| minutes.len().div_ceil(*span) <= MOST_BARS;
    let span = BAR_SPANS.into_iter().find(fits).unwrap_or(minutes.len());
    if span > 1 {
        let length = brief(span as i64 * MINUTE);
        screen.line(
            0,
            (
                QUIET,
                format!("Each row has the highest minute of {length}."),
            ),
        );
    }
    let highest = |minutes: &[MinuteLoad]| {
        minutes.iter().fold([0, 0], |[starts, active], it| {
            [it.starts.max(starts), it.active.max(active)]
        })
    };
    let tops = highest(minutes);
    let bar = |(count, top): (usize, usize)| -> Cell {
        let (digits, length) = (
            top.to_string().len(),
            (BAR_WIDTH * count).div_ceil(top.max(1)),
        );
        (
            if count == 0 { QUIET } else { PLAIN },
            format!("{count:digits$} {}", "█".repeat(length))
                .trim_end()
                .into(),
        )
    };
    // Rows begin at round times of the zone.
    let round = |it: &MinuteLoad| {
        window.zone.local(it.at).naive_local().and_utc().timestamp() / MINUTE / span as i64
    };
    let row = |minutes: &[MinuteLoad]| {
        let bars = highest(minutes).into_iter().zip(tops).map(bar);
        Vec::from_iter([plain(window.time(minutes[0].at))].into_iter().chain(bars))
    };
    let header = Vec::from(["MINUTE", "STARTS", "ACTIVE"].map(plain));
    let rows = minutes.chunk_by(|a, b| round(a) == round(b)).map(row);
    screen.table(0, &Vec::from_iter([header].into_iter().chain(rows)));

    for (heading, worst) in load.worst().iter().filter(|it| !it.1.is_empty()) {
        let header = ["MINUTE", "STARTS", "ACTIVE", "STARTING"].map(String::from);
        let row = |it: &&MinuteLoad| {
            [
                window.time(it.at),
                it.starts.to_string(),
                it.active.to_string(),
                it.starters(),
            ]
        };
        let rows = [header].into_iter().chain(worst.iter().map(row));
        screen.heading(heading);
        screen.table(2, &Vec::from_iter(rows.map(|it| Vec::from(it.map(plain)))));
    }
}
