//! The time that is asked about, and the zone that it is shown in.

use std::ops::Range;

use super::typed_time::{self, TimeError};
use crate::core::schedule::Zone;
use crate::core::time::{DAY, HOUR, Timestamp};
use crate::views::words::clock_time;

const MOST_DAYS: i64 = 366;

#[derive(Clone, Debug)]
pub struct Window {
    pub times: Range<Timestamp>,
    pub zone: Zone,
    pub now: Timestamp,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum WindowError {
    #[error("--{0} {1:?}: {2}")]
    Time(&'static str, String, TimeError),
    #[error("that time has passed; the report command tells what ran")]
    Past,
    #[error("--to must be later than --from")]
    Backwards,
    #[error("--from and --to are over the limit of {MOST_DAYS} days apart")]
    TooLong,
}

impl Window {
    /// Without `zone`, it is the one that `from` or `to` names, or else UTC. What has passed is cut off.
    pub fn parse(
        from: Option<&str>,
        to: Option<&str>,
        zone: Option<&Zone>,
        now: Timestamp,
    ) -> Result<Self, WindowError> {
        let read = |flag, text: &str, base, zone: &Zone| {
            typed_time::parse(text, now, base, zone)
                .map_err(|why| WindowError::Time(flag, text.into(), why))
        };
        let read_both = |zone: &Zone| {
            let (start, zone) = read("from", from.unwrap_or("now"), now, zone)?;
            let (end, last_zone) = to.map_or(Ok((start + HOUR, zone.clone())), |it| {
                read("to", it, start, &zone)
            })?;
            Ok((start..end, last_zone))
        };
        // A zone that is named once, as in `--from 02:00 --to '04:00 CET'`, holds for both.
        let zone = match zone {
            Some(zone) => zone.clone(),
            None => read_both(&Zone::utc())?.1,
        };
        let (Range { start, end }, _) = read_both(&zone)?;
        let times = start.max(now)..end;
        match end {
            _ if end <= start => Err(WindowError::Backwards),
            _ if end <= now => Err(WindowError::Past),
            _ if end - times.start > MOST_DAYS * DAY => Err(WindowError::TooLong),
            _ => Ok(Self { times, zone, now }),
        }
    }

    pub fn time(&self, at: Timestamp) -> String {
        clock_time(&self.zone, at, self.now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Monday.
    const NOW: &str = "2027-01-04T12:30Z";

    fn parse(from: &str, to: &str) -> Result<Window, WindowError> {
        let now = NOW.parse::<jiff::Timestamp>().unwrap().as_second();
        let [from, to] = [from, to].map(|it| Some(it).filter(|it| !it.is_empty()));
        Window::parse(from, to, None, now)
    }

    fn shown(from: &str, to: &str) -> String {
        let window = parse(from, to).unwrap_or_else(|error| panic!("{error}"));
        let [start, end] = [window.times.start, window.times.end].map(|at| window.time(at));
        format!("{start} - {end} {}", window.zone)
    }

    #[test]
    fn one_instant_has_many_spellings() {
        let expected = parse("2027-01-10T02:00:00Z", "").unwrap().times;
        assert_eq!(expected, 1_799_546_400..1_799_550_000);
        for text in [
            "sun 02:00",
            " Sunday 2:00\r\n",
            "2 AM on Sunday",
            "this sunday at 2am",
            "Sun 10 Jan 02:00",
            "January 10th, 2027 2:00 am",
            "2027/1/10 02:00:00",
            "2027-01-10t02:00",
            "2027-01-10T02:00:00.000Z",
            "2027-01-09T21:00-05:00",
            "Sun, 10 Jan 2027 12:00:00 +1000",
            "Sun Jan 10 02:00:00 UTC 2027",
            "sun 03:00 europe/berlin",
            "sun 07:30 UTC+05:30",
            "sun 4:00 utc+2",
            "in 5d13h30m",
            "now+133.5h",
            "+8010 min",
        ] {
            assert_eq!(
                parse(text, "").map(|it| it.times),
                Ok(expected.clone()),
                "{text}"
            );
        }
    }

    #[test]
    fn the_end_follows_the_start() {
        for (from, to, expected) in [
            ("", "", "Mon 4 Jan 12:30 - Mon 4 Jan 13:30 UTC"),
            (
                "sun 02:00",
                "04:00",
                "Sun 10 Jan 02:00 - Sun 10 Jan 04:00 UTC",
            ),
            ("10pm", "2am", "Mon 4 Jan 22:00 - Tue 5 Jan 02:00 UTC"),
            ("noon", "24:00", "Tue 5 Jan 12:00 - Wed 6 Jan 00:00 UTC"),
            ("mon 9:00", "2h", "Mon 11 Jan 09:00 - Mon 11 Jan 11:00 UTC"),
            ("today", "tomorrow", "Mon 4 Jan 12:30 - Tue 5 Jan 00:00 UTC"),
            (
                "4 Jan 02:00",
                "in 1h",
                "Mon 4 Jan 12:30 - Mon 4 Jan 13:30 UTC",
            ),
            (
                "31 Dec",
                "1 Jan",
                "Fri 31 Dec 00:00 - Sat 1 Jan 2028 00:00 UTC",
            ),
            (
                "02:00",
                "04:00 Asia/Tokyo",
                "Tue 5 Jan 02:00 - Tue 5 Jan 04:00 Asia/Tokyo",
            ),
            (
                "31 Oct 01:30 Europe/Berlin",
                "2h",
                "Sun 31 Oct 01:30 - Sun 31 Oct 02:30 +01:00 Europe/Berlin",
            ),
        ] {
            assert_eq!(shown(from, to), expected);
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (from, to, cause) in [
            ("2", "", "bare number"),
            ("sun 2", "", "bare number"),
            ("01/02/2027", "", "order of day and month"),
            ("2027-02-30", "", "no such day"),
            ("Sat 10 Jan", "", "no such day"),
            ("sun 25:00", "", "\"25:00\" is no day"),
            ("", "2am PST", "--to \"2am PST\": \"pst\" is no day"),
            ("sat sun", "", "not a time"),
            ("UTC", "", "not a time"),
            ("28 Mar 02:30 Europe/Berlin", "", "skips that time"),
            ("31 Oct 02:30 Europe/Berlin", "", "repeats that time"),
            ("2026-12-01", "", "has passed"),
            ("2027-02-02", "2027-02-01", "later than"),
            ("", "367d", "366 days"),
        ] {
            let message = parse(from, to).unwrap_err().to_string();
            assert!(message.contains(cause), "{from}: {message}");
        }
    }
}
