//! `explain`: one CronJob's story.

mod changes;
mod name;
mod text;

use super::evidence::EvidenceReader;
use super::flags::{ExplainFlags, Output};
use super::next_steps::next_steps;
use super::read_cluster::{doubt_zone, read_around};
use super::screen::{Screen, note};
use super::session::{Printout, Session};
use crate::core::verdict::Story;
use crate::views::json;
use crate::views::words::advice::{FieldChange, Findings};
pub use name::identify;

pub async fn report(session: &Session<'_>, flags: &ExplainFlags) -> anyhow::Result<Printout> {
    let (id, named_job) =
        name::resolve(session, &flags.name, flags.common.namespace.as_ref()).await?;
    let fleet = read_around(session, &id).await?;
    let now = session.api.clock.now();
    let Some(story) = fleet.cronjob(&id, now).map(|cronjob| cronjob.story()) else {
        return Err(name::not_found(session, &fleet, &id).await);
    };
    doubt_zone(session, &story.verdict).as_deref().map(note);
    let reader = EvidenceReader {
        api: &session.api,
        namespace: &id.namespace,
        read_pods: !session.judging.no_pods,
    };
    let jobs = jobs_in_question(&story, named_job.as_deref());
    let (evidence, changes) =
        tokio::join!(reader.gather(&id.name, &jobs), compare(&reader, &story));
    let findings = Findings {
        evidence,
        changes,
        steps: next_steps(session, &story),
        ..Findings::of(&fleet, &story.verdict)
    };
    let screen = match flags.common.output {
        Some(Output::Json) => Screen::verbatim(json::text(&json::story(&story, &findings))),
        output => text::screen(&story, &findings, output == Some(Output::Wide)),
    };
    Ok(Printout {
        screen,
        has_problem: !story.verdict.problems.is_empty(),
        footnote: None,
    })
}

/// The Jobs that the user and the problems name. Without any, the newest run's: its trouble may be
/// within a grace.
fn jobs_in_question<'a>(story: &'a Story, named: Option<&'a str>) -> Vec<&'a str> {
    let problems = story.verdict.problems.iter();
    let of_problems = problems.filter_map(|problem| problem.job.as_deref());
    let mut jobs = Vec::from_iter(
        named
            .into_iter()
            .chain(of_problems.filter(|&job| Some(job) != named)),
    );
    jobs.dedup();
    if jobs.is_empty() {
        jobs.extend(
            story
                .history
                .iter()
                .rev()
                .find_map(|(_, job)| job.as_deref()),
        );
    }
    jobs
}

async fn compare(reader: &EvidenceReader<'_>, story: &Story) -> Option<Vec<FieldChange>> {
    let [success, trouble] = story.success_and_trouble.as_ref()?;
    let (old, new) = tokio::join!(reader.job(success), reader.job(trouble));
    Some(changes::between(old?["spec"].take(), new?["spec"].take()))
}
