//! Schedules against the answers of robfig/cron 3.0.1, the controller's library.

use std::iter::successors;

use cronjob_exporter::core::schedule::{Schedule, ScheduleError, Slips, Zone};
use cronjob_exporter::core::time::Timestamp;

const DAY: i64 = 86_400;

fn at(text: &str) -> Timestamp {
    text.parse::<jiff::Timestamp>().unwrap().as_second()
}

fn parse(text: &str, zone: Option<&str>) -> Result<Schedule, ScheduleError> {
    Schedule::parse(text, zone, &Zone::utc())
}

fn schedule(text: &str, zone: &str) -> Schedule {
    parse(text, Some(zone)).unwrap()
}

fn ticks(schedule: &Schedule, after: Timestamp) -> impl Iterator<Item = Timestamp> {
    successors(schedule.next(after), |&tick| schedule.next(tick))
}

#[derive(serde::Deserialize)]
struct Vector {
    schedule: String,
    time_zone: Option<String>,
    after: String,
    /// Absent where the controller refuses the schedule.
    next: Option<Vec<String>>,
}

#[test]
fn every_vector_gets_the_controllers_answer() {
    let lines: Vec<&str> = include_str!("data/schedule-vectors.jsonl")
        .lines()
        .collect();
    assert_eq!(lines.len(), 3_000);
    for line in lines {
        let vector: Vector = serde_json::from_str(line).unwrap();
        let found: Option<Vec<Timestamp>> = parse(&vector.schedule, vector.time_zone.as_deref())
            .ok()
            .map(|schedule| ticks(&schedule, at(&vector.after)).take(5).collect());
        let expected = vector
            .next
            .map(|ticks| ticks.iter().map(|tick| at(tick)).collect());
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn odd_spellings_mean_what_they_do_to_the_controller() {
    for (odd, plain) in [
        ("*/60 */120 * * *", "0 0 * * *"),
        ("5/9223372036854775807 +007 * * *", "5 7 * * *"),
        ("*-5-x ,1,,2, ? * *", "* 1-2 * * *"),
        ("0 0 5,* * FRİ", "0 0 * * 5"),
        ("0 0 */1 * Mon/2", "0 0 * * 1,3,5"),
        ("@every 1.5h", "@every 5400.9s"),
        ("@every -5m", "@every 1s"),
    ] {
        let [found, meant] = [odd, plain].map(|text| parse(text, None).unwrap());
        let same = ticks(&found, 0).take(500).eq(ticks(&meant, 0).take(500));
        assert!(same, "{odd}");
    }
    for refused in [
        "*,60 * * * *",
        "*/9223372036854775808 * * * *",
        "@every 1d",
        "@every 2562048h",
        "TZ=UTC",
    ] {
        assert_eq!(
            parse(refused, None),
            Err(ScheduleError::Schedule),
            "{refused}"
        );
    }
}

#[test]
fn a_descriptor_may_be_padded_only_when_it_has_a_zone() {
    assert_eq!(parse("@daily ", None), Err(ScheduleError::Schedule));
    assert_eq!(parse(" @daily ", Some("UTC")), parse("@daily", Some("UTC")));
}

#[test]
fn a_prefix_wins_over_the_time_zone_which_wins_over_the_controllers() {
    let controller = Zone::fixed(9 * 3_600);
    for (text, time_zone, zone, follows) in [
        ("0 2 * * *", None, "UTC+09:00", true),
        ("TZ=Local 0 2 * * *", None, "UTC+09:00", true),
        ("@every 1h", None, "UTC+09:00", false),
        ("0 2 * * *", Some(""), "UTC", false),
        ("0 2 * * *", Some("Europe/Berlin"), "Europe/Berlin", false),
        ("0 2 * * *", Some("posix/Japan"), "Japan", false),
        (
            "CRON_TZ=Asia/Dubai @daily",
            Some("UTC"),
            "Asia/Dubai",
            false,
        ),
    ] {
        let schedule = Schedule::parse(text, time_zone, &controller).unwrap();
        assert_eq!(schedule.zone().to_string(), zone, "{text}");
        assert_eq!(schedule.follows_controller_zone(), follows, "{text}");
    }
}

#[test]
fn zone_names_are_exact() {
    for name in [
        "europe/berlin",
        "utc",
        "Europe",
        "Etc/Unknown",
        "../UTC",
        "+09:00",
    ] {
        let prefixed = format!("TZ={name} @daily");
        assert_eq!(parse(&prefixed, None), Err(ScheduleError::TimeZone));
        assert_eq!(
            parse("TZ=UTC @daily", Some(name)),
            Err(ScheduleError::TimeZone)
        );
    }
    assert_eq!(Zone::named("UTC"), Some(Zone::utc()));
    assert_eq!(Zone::fixed(0), Zone::utc());
    assert_eq!(Zone::fixed(-12_600).to_string(), "UTC-03:30");
}

#[test]
fn zone_data_knows_that_vancouver_stays_on_summer_time() {
    let local = Zone::named("America/Vancouver")
        .unwrap()
        .local(at("2027-01-15T12:00Z"));
    assert_eq!(local.to_string(), "2027-01-15 05:00:00 -07:00");
}

#[test]
fn some_accepted_schedules_never_fire() {
    for text in [
        "0 0 30 2 *",
        ", * * * *",
        "* , * * *",
        "* * , * *",
        "* * * , *",
        "* * * * ,",
    ] {
        assert_eq!(
            schedule(text, "Europe/Berlin").next(at("2027-01-01T00:00Z")),
            None,
            "{text}"
        );
    }
}

#[test]
fn the_search_moves_on_where_the_controllers_does_not() {
    let chatham = schedule("59 3 * * *", "Pacific/Chatham");
    let found: Vec<Timestamp> = ticks(&chatham, at("2026-04-05T00:00+13:45"))
        .take(2)
        .collect();
    assert_eq!(
        found,
        [at("2026-04-05T02:59+12:45"), at("2026-04-05T03:59+12:45")]
    );

    // Samoa had no 30 December 2011.
    let apia = schedule("0 12 31 * *", "Pacific/Apia");
    assert_eq!(
        apia.next(at("2011-12-20T00:00Z")),
        Some(at("2011-12-31T12:00+14:00"))
    );
}

#[test]
fn last_is_where_the_chain_of_next_ends() {
    let changes = [
        ("Europe/Berlin", "2026-10-25T01:00Z"),
        ("America/Santiago", "2026-09-06T04:00Z"),
        ("America/Havana", "2026-11-01T05:00Z"),
        ("Australia/Lord_Howe", "2026-10-03T15:30Z"),
        ("Pacific/Chatham", "2026-04-04T14:00Z"),
    ];
    let texts = [
        "*/20 * * * *",
        "0 9 * * *",
        "59 3 * * *",
        "0 0 * * 0",
        "0 5 * * 6",
        "@every 7h1s",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for (zone, change) in changes {
        for text in texts {
            let schedule = schedule(text, zone);
            for _ in 0..60 {
                let after = at(change) - random.i64(0..8 * DAY);
                let until = at(change) + random.i64(-DAY / 4..DAY);
                let walked = ticks(&schedule, after)
                    .take_while(|&tick| tick <= until)
                    .last();
                assert_eq!(
                    schedule.last(after, until),
                    walked,
                    "{text} {zone} {after} {until}"
                );
            }
        }
    }
}

#[test]
fn last_skips_what_the_chain_drops_on_the_day_after_a_change_off_the_hour() {
    let chatham = schedule("2-45 2 * * *", "Pacific/Chatham");
    let last = chatham.last(at("2038-09-22T10:04+12:45"), at("2038-09-27T02:23+13:45"));
    assert_eq!(last, Some(at("2038-09-26T02:44+12:45")));
}

#[test]
fn last_spans_millennia_and_includes_only_its_end() {
    let minutely = schedule("* * * * *", "Europe/Berlin");
    let tick = at("9000-01-01T00:00Z");
    assert_eq!(minutely.last(0, tick), Some(tick));
    assert_eq!(minutely.last(tick, tick + 59), None);
}

#[test]
fn the_ticks_of_a_span_are_those_of_the_chain() {
    let zones = [
        "Europe/Berlin",
        "America/Santiago",
        "Australia/Lord_Howe",
        "Pacific/Chatham",
        "Asia/Kathmandu",
    ];
    for text in [
        "*/20 * * * *",
        "5,59 0-4,23 * * *",
        "0,30 5,9 * * 6",
        "45 2,3 * * 0",
        "@every 7h",
    ] {
        for schedule in zones.map(|zone| schedule(text, zone)) {
            let (after, until) = (at("2027-03-01T10:07Z"), at("2027-11-07T02:30Z"));
            let chain = ticks(&schedule, after).take_while(|&tick| tick < until);
            let found = schedule.ticks(schedule.next(after), until);
            assert!(chain.eq(found), "{text} {}", schedule.zone());
        }
    }
    for line in include_str!("data/schedule-vectors.jsonl").lines() {
        let vector: Vector = serde_json::from_str(line).unwrap();
        let schedule = parse(&vector.schedule, vector.time_zone.as_deref());
        if let Some(schedule) = schedule.ok().filter(|it| it.period().is_none()) {
            let (after, until) = (at(&vector.after), at(&vector.after) + 2 * DAY);
            let chain = ticks(&schedule, after).take_while(|&tick| tick < until);
            assert!(
                chain.eq(schedule.ticks(schedule.next(after), until)),
                "{line}"
            );
        }
    }
}

#[test]
fn extreme_instants_give_ordered_answers() {
    let instants = [
        i64::MIN,
        -(1 << 40),
        -1,
        0,
        253_000_000_000,
        1 << 40,
        i64::MAX,
    ];
    for text in ["* * * * *", "0 2 29 2 *", "@every 2562047h"] {
        let schedule = schedule(text, "America/Santiago");
        for after in instants {
            assert!(schedule.next(after).is_none_or(|tick| tick > after));
            for until in instants {
                let last = schedule.last(after, until);
                assert!(last.is_none_or(|tick| after < tick && tick <= until));
            }
        }
        assert_eq!(schedule.clock_change_risks(i64::MAX), Default::default());
        assert!(!schedule.in_zone(&Zone::fixed(i32::MIN)).names(i64::MIN));
    }
}

#[test]
fn names_reads_the_fields_at_one_instant() {
    let weekdays = schedule("30 9 * * 1-5", "Asia/Tokyo");
    let monday = at("2027-01-04T09:30+09:00");
    assert!(weekdays.names(monday));
    for miss in [1, 60, 3_600, -DAY] {
        assert!(!weekdays.names(monday + miss));
    }
    assert!(
        weekdays
            .in_zone(&Zone::fixed(8 * 3_600))
            .names(monday + 3_600)
    );
    assert!(!weekdays.in_zone(&Zone::fixed(0)).names(monday));
    assert!(!schedule("@every 1m", "UTC").names(monday));
}

#[test]
fn hours_are_alike_when_only_the_minute_matters() {
    for text in ["*/7 * * * *", "@hourly", "5 0-23 1-31 * 3", "@every 20m"] {
        assert!(schedule(text, "UTC").is_hourly_alike(), "{text}");
    }
    for text in ["0 */2 * * *", "0 * * * 1-5", "0 * * 1-11 *", "@every 7m"] {
        assert!(!schedule(text, "UTC").is_hourly_alike(), "{text}");
    }
}

#[test]
fn clock_changes_put_only_the_runs_they_touch_at_risk() {
    for (text, zone, skip, repeat) in [
        ("0 2 * * *", "Europe/Berlin", true, true),
        ("59 1,3 * * *", "Europe/Berlin", false, false),
        ("0 2 * * 1-5", "Europe/Berlin", false, false),
        ("*/5 * * * *", "Europe/Berlin", false, false),
        ("@every 24h", "Europe/Berlin", false, false),
        ("0 2 * * *", "Asia/Tokyo", false, false),
        ("30 2 * * *", "America/New_York", true, false),
        ("30 1 * * *", "America/New_York", false, true),
        ("@daily", "America/Santiago", true, false),
        // These lie outside the hour that changes, and the controller's search trips all the same.
        ("0 5 * * 6", "America/Santiago", false, true),
        ("0 9 * * *", "Australia/Lord_Howe", true, false),
    ] {
        let risks = schedule(text, zone).clock_change_risks(at("2026-01-01T00:00Z"));
        let found = (risks.skip.is_some(), risks.repeat.is_some());
        assert_eq!(found, (skip, repeat), "{text} {zone}");
    }
    let risks =
        schedule("*/20 1-3 * * *", "Europe/Berlin").clock_change_risks(at("2026-01-01T00:00Z"));
    assert_eq!(
        [risks.skip, risks.repeat].map(|it| it.unwrap().to_string()),
        ["2026-03-29 02:00:00", "2026-10-25 02:00:00"]
    );
}

/// Each of `slipped` has the slip, and none of `meant` has.
fn assert_slip(has: fn(Slips) -> bool, slipped: &[&str], meant: &[&str]) {
    for text in slipped.iter().chain(meant) {
        let slips = schedule(text, "UTC").slips();
        assert_eq!(has(slips), slipped.contains(text), "{text}");
    }
}

#[test]
fn every_minute_is_a_slip_only_in_single_hours_or_days() {
    assert_slip(
        |it| it.every_minute,
        &[
            "* 3 * * 0",
            "? 3,15 * * 1-5",
            "* */2 * * *",
            "* */1 * * *",
            "* * 1 * *",
            "* * * * MON",
            "* * */2 * *",
        ],
        &[
            "* * * * *",
            "* 9-17 * * 1",
            "* 23,0 * * *",
            "* * * * 1-5",
            "* * * * 6,0",
            "* * * 12 *",
            "*/1 3 * * *",
            "0-59 3 * * *",
            "*/5 3 * * *",
            "@daily",
        ],
    );
}

#[test]
fn either_day_is_a_slip_where_both_would_be_other_days() {
    assert_slip(
        |it| it.either_day,
        &["0 4 1-7 * 1", "0 0 */2 * 1", "0 0 1-31 * 1", "0 0 1 * 0-6"],
        &[
            "0 4 1-7 * *",
            "0 4 ? * 1",
            "0 0 */1 * 1",
            "0 0 1-31 * 0-6",
            "@weekly",
        ],
    );
}

#[test]
fn a_step_is_too_large_only_beyond_one_round() {
    assert_slip(
        |it| it.step_too_large,
        &[
            "*/90 * * * *",
            "0/61 * * * *",
            "0 */48 * * *",
            "0 0 */45 * *",
            "0 0 1 */18 *",
            "0 0 * * */14",
        ],
        &[
            "*/60 * * * *",
            "*/45 * * * *",
            "0 */24 * * *",
            "0 0 1 */12 *",
            "0 0 * * */7",
            "@every 90m",
        ],
    );
}

#[test]
fn repeated_terms_change_nothing_up_to_the_longest_schedule() {
    let padded = |length: usize| format!("{:,>length$}", "0/7,0/7,14,0-9/1,3 * * * *");
    assert_eq!(
        parse(&padded(1024), None),
        Ok(parse("*/7,0-9 * * * *", None).unwrap())
    );
    assert_eq!(parse(&padded(1025), None), Err(ScheduleError::TooLong));
}
