//! The saved state's format: what it keeps, how large it gets, and what it refuses.
//!
//! `tests/data/format-*.state` are as users have them. They never change, and every release reads them whole.

mod full_records;

use std::fs;

use cronjob_exporter::core::facts::Id;
use cronjob_exporter::core::fleet::Outlook;
use cronjob_exporter::core::time::{DAY, HOUR, Timestamp};
use cronjob_exporter::simulator::demo::Demo;
use cronjob_exporter::simulator::{Manifest, Simulator};
use cronjob_exporter::state::format::{Saved, Stamp, Unreadable, decode, encode};
use cronjob_exporter::views::report::{Period, Report};
use full_records::{full_records, new_fleet, play};

/// 2027-01-04T10:00:00Z
const NOW: Timestamp = 1_799_056_800;
const SAMPLE: &str = "tests/data/format-1.state";

#[test]
fn every_record_of_the_demo_comes_back_as_it_went() {
    let mut fleet = new_fleet();
    let mut demo = Demo::new(&mut fleet, NOW, &[], true);
    let cluster = demo.play(&mut fleet, NOW + 30);
    cluster.delete(&Id::new("shop", "product-feed"));
    cluster.edit(&Id::new("analytics", "funnel-export"), |it| {
        it.suspend = true
    });
    demo.play(&mut fleet, NOW + 50);
    let (stamp, records) = (
        Stamp {
            cluster: "demo".into(),
            writer: 7,
            shards: None,
        },
        fleet.retained(|_| true),
    );
    let saved = Saved {
        stamp,
        records,
        outlook: None,
    };
    assert_eq!(decode(&encode(&saved)), Ok(saved));
}

fn plain(bytes: &[u8]) -> Vec<u8> {
    let packed = &bytes[bytes.iter().position(|&it| it == b'\n').unwrap() + 1..];
    let mut plain = Vec::new();
    std::io::Read::read_to_end(&mut flate2::read::ZlibDecoder::new(packed), &mut plain).unwrap();
    plain
}

#[test]
fn the_sample_of_format_2_is_read_whole() {
    let sample = fs::read("tests/data/format-2.state").unwrap();
    let saved = decode(&sample).unwrap();
    assert!(plain(&encode(&saved)) == plain(&sample), "a field is lost");
    let Outlook {
        decisions,
        vital,
        filter,
    } = saved.outlook.unwrap();
    let team = vec![("team".into(), "pay".into())];
    assert_eq!(
        (vital, &*filter),
        (vec![(Id::new("pay", "backup"), team.clone())], "dev-*")
    );
    let [incident] = &decisions.incidents[..] else {
        panic!("{decisions:?}")
    };
    assert_eq!(
        (
            incident.cause.reason(),
            incident.namespace.as_deref(),
            &incident.labels,
            incident.since,
            incident.pages
        ),
        ("image_pull", Some("pay"), &team, NOW + 1, true)
    );
    let members = decisions
        .told
        .iter()
        .filter(|it| it.1.incident == Some(incident.serial));
    assert_eq!((members.count(), decisions.told.len()), (5, 6));
}

#[test]
fn the_sample_of_format_1_is_read_whole() {
    let saved = decode(&fs::read(SAMPLE).unwrap()).unwrap();
    assert!(
        plain(&encode(&saved)) == [plain(&fs::read(SAMPLE).unwrap()), vec![0]].concat(),
        "a field is lost"
    );
    let mut fleet = new_fleet();
    saved
        .records
        .into_iter()
        .for_each(|kept| _ = fleet.recall(kept, NOW));
    let period = Period::parse(Some("35d"), None, NOW).unwrap();
    let report = Report::of(&fleet, period, None, |id| id.name != "heartbeat").json();
    assert_eq!(
        report,
        fs::read_to_string("tests/data/format-1.report.json").unwrap()
    );
}

#[test]
fn damage_anywhere_is_noticed_and_a_newer_format_is_named() {
    let sample = fs::read(SAMPLE).unwrap();
    for at in (0..sample.len()).step_by(41).chain([sample.len() - 1]) {
        assert_eq!(
            decode(&sample[..at]).err(),
            Some(Unreadable::Damaged),
            "cut at {at}"
        );
        let mut flipped = sample.clone();
        flipped[at] ^= 0x10;
        assert!(decode(&flipped).is_err(), "flipped at {at}");
    }
    assert_eq!(
        decode(b"cronjob-exporter state 3\n...").err(),
        Some(Unreadable::Newer(3))
    );
}

#[test]
fn a_full_record_takes_under_600_bytes() {
    let records = full_records(500, NOW).1;
    let each = encode(&Saved {
        records,
        ..Saved::default()
    })
    .len()
        / 500;
    println!("{each} bytes");
    assert!(each < 600, "{each}");
}

#[test]
fn deleted_cronjobs_age_out_and_churn_of_names_is_bounded() {
    let (mut simulator, mut fleet) = (Simulator::new(NOW, 1), new_fleet());
    simulator.watches().for_each(|it| it.proof_every = HOUR);
    for hour in 0..3 {
        let ids = Vec::from_iter((0..600).map(|nth| Id::new("ci", &format!("pr-{hour}-{nth}"))));
        ids.iter().for_each(|id| {
            simulator
                .cluster
                .create(Manifest::new(id.clone(), "@hourly"))
        });
        play(&mut simulator, &mut fleet, HOUR + 60);
        ids.iter().for_each(|id| simulator.cluster.delete(id));
    }
    play(&mut simulator, &mut fleet, DAY);
    assert_eq!(fleet.records().count(), 1000);
    assert_eq!(
        fleet
            .records()
            .filter(|it| it.0.name.starts_with("pr-2"))
            .count(),
        600
    );
    play(&mut simulator, &mut fleet, 35 * DAY);
    assert_eq!(fleet.records().count(), 0);
}
