//! Instants, as ages and as a clock shows them.

use chrono::{Datelike, Timelike};

use crate::core::duration::brief;
use crate::core::schedule::Zone;
use crate::core::time::Timestamp;
use crate::core::verdict::Story;

/// `3h20m ago` or `in 7m`.
pub fn relative(at: Timestamp, now: Timestamp) -> String {
    if at > now {
        format!("in {}", brief(at - now))
    } else {
        format!("{} ago", brief(now - at))
    }
}

/// `Sat 2 Jan 13:40`, with the seconds if it has any, the year if that is not the year of `now`,
/// and the offset if the zone's clocks show this time twice.
pub fn clock_time(zone: &Zone, at: Timestamp, now: Timestamp) -> String {
    let time = zone.local(at);
    let is_doubled = zone.instants(time.naive_local()).len() > 1;
    let parts = [
        ("%a %-d %b", true),
        (" %Y", time.year() != zone.local(now).year()),
        (" %H:%M", true),
        (":%S", time.second() != 0),
        (" %:z", is_doubled),
    ];
    let format = String::from_iter(parts.iter().filter(|it| it.1).map(|it| it.0));
    time.format(&format).to_string()
}

pub fn utc_time(at: Timestamp, now: Timestamp) -> String {
    format!("{} UTC", clock_time(&Zone::utc(), at, now))
}

/// In the CronJob's zone, which a heading must name.
pub fn local_time(story: &Story, at: Timestamp) -> String {
    let zone = story.zone.as_ref();
    clock_time(zone.unwrap_or(&Zone::utc()), at, story.verdict.now)
}

/// The zone of [`local_time`].
pub fn zone_name(story: &Story) -> String {
    story.zone.as_ref().unwrap_or(&Zone::utc()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_what_it_needs_to_name_one_instant() {
        let instant = |text: &str| text.parse::<jiff::Timestamp>().unwrap().as_second();
        let (berlin, now) = (
            Zone::named("Europe/Berlin").unwrap(),
            instant("2027-06-01T00:00Z"),
        );
        for (at, expected) in [
            ("2027-10-30T23:59:59Z", "Sun 31 Oct 01:59:59"),
            ("2027-10-31T00:30Z", "Sun 31 Oct 02:30 +02:00"),
            ("2027-10-31T01:30Z", "Sun 31 Oct 02:30 +01:00"),
            ("2027-10-31T02:00Z", "Sun 31 Oct 03:00"),
            ("2027-03-28T00:30Z", "Sun 28 Mar 01:30"),
            ("2027-03-28T01:30Z", "Sun 28 Mar 03:30"),
            ("2027-12-31T23:00Z", "Sat 1 Jan 2028 00:00"),
        ] {
            assert_eq!(clock_time(&berlin, instant(at), now), expected);
        }
    }
}
