//! Schedules against the controller's own answers.

use cronjob_exporter::Timestamp;
use cronjob_exporter::schedule::{Schedule, Zone};

fn at(text: &str) -> Timestamp {
    text.parse::<jiff::Timestamp>().unwrap().as_second()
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
    let is_wrong = |line: &&str| {
        let vector: Vector = serde_json::from_str(line).unwrap();
        let schedule = Schedule::parse(&vector.schedule, vector.time_zone.as_deref(), &Zone::utc());
        let found: Option<Vec<Timestamp>> = schedule.ok().map(|schedule| {
            std::iter::successors(Some(at(&vector.after)), |&t| schedule.next(t))
                .skip(1)
                .take(5)
                .collect()
        });
        found
            != vector
                .next
                .map(|ticks| ticks.iter().map(|tick| at(tick)).collect())
    };
    let wrong: Vec<&str> = lines.into_iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
