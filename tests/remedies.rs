//! The runbooks and the dashboard give the remedies of `src/views/words`.
//! `UPDATE=1 cargo test --test remedies` writes them there.

mod generated;

use std::fs;

use cronjob_exporter::core::attention::AlertKind;
use cronjob_exporter::core::reasons::{FailReason, InvalidReason, MissReason, StuckReason};
use cronjob_exporter::core::risk::Risk;
use cronjob_exporter::core::text::capitalised;
use cronjob_exporter::core::verdict::Cause;
use cronjob_exporter::views::words::incidents::alert_name;
use cronjob_exporter::views::words::{problems, risks};
use generated::assert_file_holds;
use strum::VariantArray;

fn assert_table(kind: AlertKind, rows: impl Iterator<Item = [&'static str; 3]>) {
    const HEAD: &str = " | Means | Remedy |\n|---|---|---|\n";
    let path = format!("alerts/runbooks/{}.md", alert_name(kind));
    let text = fs::read_to_string(&path).unwrap();
    let (before, after) = text.split_once(HEAD).expect(&path);
    let rows = rows.map(|[name, means, remedy]| {
        let means = capitalised(means.trim_end_matches('.'));
        format!("| `{name}` | {means}. | {remedy} |\n")
    });
    let rest = after
        .split_inclusive('\n')
        .skip_while(|line| line.starts_with('|'));
    let expected = [
        before,
        HEAD,
        &String::from_iter(rows),
        &String::from_iter(rest),
    ]
    .concat();
    assert_file_holds(&path, &expected);
}

fn each<T: VariantArray + Copy>(cause: fn(T) -> Cause) -> Vec<Cause> {
    T::VARIANTS.iter().copied().map(cause).collect()
}

#[test]
fn each_runbook_has_the_remedy_for_each_reason() {
    // A queue stops the deadline's clock, and a run that works is `deadline_exceeded`.
    let occurs = |it: &FailReason| {
        !matches!(
            it,
            FailReason::Stuck(StuckReason::JobSuspended | StuckReason::Overrunning)
        )
    };
    for causes in [
        each::<InvalidReason>(Cause::Invalid),
        each::<StuckReason>(Cause::Stuck),
        each::<MissReason>(Cause::Late),
        each::<MissReason>(Cause::Missed),
        FailReason::all()
            .filter(occurs)
            .map(Cause::Failing)
            .collect(),
    ] {
        let row = |&cause: &Cause| {
            [
                cause.reason(),
                problems::clause(cause),
                problems::advice(cause),
            ]
        };
        assert_table(AlertKind::of(causes[0]), causes.iter().map(row));
    }
    let row = |risk: Risk| [risk.into(), risks::sentence(risk), risks::remedy(risk)];
    assert_table(
        AlertKind::AtRisk,
        [Risk::NearDeadline, Risk::UnusuallyShort]
            .map(row)
            .into_iter(),
    );
}

#[test]
fn the_dashboard_has_the_remedy_for_each_risk() {
    const PATH: &str = "dashboards/cronjob.json";
    let mut text = fs::read_to_string(PATH).unwrap();
    for &risk in Risk::VARIANTS {
        let opening = format!("\"text\": \"{}: ", <&str>::from(risk));
        let from = text.find(&opening).expect(&opening) + opening.len();
        let to = from + text[from..].find('"').unwrap();
        text.replace_range(from..to, risks::remedy(risk));
    }
    assert_file_holds(PATH, &text);
}
