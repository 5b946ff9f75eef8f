//! A story as text for a terminal.

use crate::commands::screen::{BAD, BOLD, Cell, GOOD, PLAIN, QUIET, Screen, plain};
use crate::commands::status;
use crate::core::duration::brief;
use crate::core::facts::Id;
use crate::core::time::Timestamp;
use crate::core::verdict::Story;
use crate::views::words::advice::{FieldChange, Findings, Message, Step};
use crate::views::words::settings::Setting;
use crate::views::words::ticks::{TickLabel, TickRow, ticks};
use crate::views::words::{self, problems, remedies, risks};

const TICKS_SHOWN: usize = 10;

pub fn screen(story: &Story, findings: &Findings, is_wide: bool) -> Screen {
    let mut screen = Screen::default();
    write_verdict(&mut screen, story);
    if let Some(shared) = &findings.shared {
        screen.heading("Shared cause");
        screen.line(2, plain(format!("{} {}", shared.headline, shared.remedy)));
    }
    write_evidence(&mut screen, &findings.evidence, story.verdict.now);
    write_changes(&mut screen, story, findings.changes.as_deref());
    write_facts(&mut screen, story);
    write_settings(&mut screen, &findings.settings);
    write_ticks(
        &mut screen,
        story,
        if is_wide { usize::MAX } else { TICKS_SHOWN },
    );
    write_advice(&mut screen, story, &findings.steps);
    screen
}

fn write_verdict(screen: &mut Screen, Story { verdict, .. }: &Story) {
    let Id { namespace, name } = &verdict.cronjob.id;
    screen.table(
        0,
        &[vec![
            (BOLD, format!("{namespace}/{name}")),
            status::states(verdict),
        ]],
    );
    if verdict.problems.is_empty() {
        screen.line(2, plain(problems::all_well(verdict)));
        return;
    }
    screen.heading("Problems, root cause first");
    for problem in &verdict.problems {
        let cause = problem.cause;
        screen.line(
            2,
            (BAD, format!("{} ({})", cause.problem(), cause.reason())),
        );
        screen.line(4, plain(problems::message(problem, verdict)));
        screen.line(4, (QUIET, remedies::remedy(problem, verdict)));
    }
}

fn write_evidence(screen: &mut Screen, evidence: &[Message], now: Timestamp) {
    if !evidence.is_empty() {
        screen.heading("Evidence");
    }
    for messages in evidence.chunk_by(|one, next| one.object == next.object) {
        screen.line(2, plain(&messages[0].object));
        for Message {
            at, reason, text, ..
        } in messages
        {
            let age = at
                .map(|at| format!(", {}", words::relative(at, now)))
                .unwrap_or_default();
            screen.line(4, plain(format!("{reason}{age}: {text}")));
        }
    }
}

fn write_changes(screen: &mut Screen, story: &Story, changes: Option<&[FieldChange]>) {
    let (Some([success, trouble]), Some(changes)) = (&story.success_and_trouble, changes) else {
        return;
    };
    screen.heading("What changed since the last success");
    let jobs = format!("From Job {success} to Job {trouble}");
    if changes.is_empty() {
        return screen.line(
            2,
            plain(format!(
                "{jobs}, nothing in the template. An image's tag, a ConfigMap or a Secret may have."
            )),
        );
    }
    screen.line(2, (QUIET, format!("{jobs}:")));
    let row = |change: &FieldChange| vec![plain(&change.field), plain(change.effect())];
    screen.table(2, &Vec::from_iter(changes.iter().map(row)));
}

fn write_facts(screen: &mut Screen, story: &Story) {
    screen.heading("At a glance");
    let facts = words::facts(story).into_iter();
    let rows: Vec<Vec<Cell>> = facts
        .map(|(label, value)| vec![plain(label), plain(value)])
        .collect();
    screen.table(2, &rows);
}

fn write_settings(screen: &mut Screen, settings: &[Setting]) {
    if !settings.is_empty() {
        screen.heading("Settings, and where each came from");
    }
    let row = |it: &Setting| {
        let style = if it.source == "default" { QUIET } else { PLAIN };
        Vec::from([&it.name, &it.value, it.source].map(|text| (style, text.into())))
    };
    screen.table(2, &Vec::from_iter(settings.iter().map(row)));
}

fn write_ticks(screen: &mut Screen, story: &Story, shown: usize) {
    screen.heading(&format!("Recent ticks, in {}", words::zone_name(story)));
    let ticks = ticks(story);
    let row = |tick: &TickRow| {
        let style = match tick.outcome {
            TickLabel::Succeeded => GOOD,
            TickLabel::Failed | TickLabel::Stuck | TickLabel::Missed => BAD,
            _ => PLAIN,
        };
        let duration = tick.duration();
        let stages = ["Job", "Pod", "ran"]
            .iter()
            .zip(tick.delays.iter().chain([&duration]))
            .filter(|(_, delay)| !delay.is_empty());
        let stages: Vec<String> = stages
            .map(|(stage, delay)| format!("{stage} {delay}"))
            .collect();
        let mut parts = vec![tick.job.clone(), stages.join(", "), tick.detail.clone()];
        parts.retain(|part| !part.is_empty());
        vec![
            plain(&tick.time),
            (style, tick.outcome.word().into()),
            plain(parts.join("; ")),
        ]
    };
    let hidden = ticks.len().saturating_sub(shown);
    if hidden > 0 {
        screen.line(
            2,
            (
                QUIET,
                "(-o wide shows earlier ones, and report all that did not succeed)".into(),
            ),
        );
    }
    screen.table(2, &ticks[hidden..].iter().map(row).collect::<Vec<_>>());

    let cronjob = &story.verdict.cronjob;
    let ttl = cronjob
        .ttl
        .map(|ttl| format!(" for {}", brief(ttl)))
        .unwrap_or_default();
    let (successes, failures) = (cronjob.successes_kept, cronjob.failures_kept);
    if ticks.is_empty() {
        screen.line(2, plain("None is on record."));
    }
    let limits = format!(
        "The cluster keeps only {successes} succeeded and {failures} failed Jobs{ttl}, and Events for about an hour."
    );
    if !story.verdict.is_deleted() {
        screen.line(2, (QUIET, limits));
    }
}

fn write_advice(screen: &mut Screen, story: &Story, steps: &[Step]) {
    if !story.verdict.risks.is_empty() {
        screen.heading("Configuration risks");
    }
    for &risk in &story.verdict.risks {
        screen.line(
            2,
            plain(format!("{} {}", risks::sentence(risk), risks::remedy(risk))),
        );
    }
    if !steps.is_empty() {
        screen.heading("What to run next");
    }
    for Step { purpose, command } in steps {
        screen.line(2, (QUIET, format!("# {purpose}")));
        screen.command(command);
    }
}
