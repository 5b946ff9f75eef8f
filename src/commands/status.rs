//! `status`: a table of CronJobs, worst first.

use std::collections::HashSet;

use anyhow::Context;

use super::flags::{Output, StatusFlags};
use super::read_cluster::{doubt_zone, read_cluster};
use super::screen::{BAD, Cell, GOOD, PLAIN, Screen, note, plain, quoted};
use super::session::{Printout, Session};
use crate::cluster::{Selection, decode, list};
use crate::core::facts::{Id, Object};
use crate::core::verdict::Verdict;
use crate::views::json;
use crate::views::words::shared::SharedCause;
use crate::views::words::{self, problems};

const WIDEST_SCHEDULE: usize = 40;

pub async fn report(session: &Session<'_>, flags: &StatusFlags) -> anyhow::Result<Printout> {
    let namespace =
        session.namespace_or_all(flags.all_namespaces, flags.common.namespace.as_ref())?;
    let fleet = read_cluster(session, namespace.clone(), None).await?;
    let chosen = match &flags.selector {
        Some(selector) => Some(matching(session, namespace.clone(), selector).await?),
        None => None,
    };
    let now = session.api.clock.now();
    let all = fleet.verdicts(now);
    let is_chosen = |verdict: &&Verdict| {
        chosen
            .as_ref()
            .is_none_or(|ids| ids.contains(&verdict.cronjob.id))
    };
    let mut verdicts: Vec<&Verdict> = all.iter().filter(is_chosen).collect();
    words::sort_worst_first(&mut verdicts);
    if let Some(doubt) = verdicts
        .iter()
        .find_map(|verdict| doubt_zone(session, verdict))
    {
        note(&doubt);
    }

    let shared = match (&namespace, &chosen) {
        (None, None) => SharedCause::all(&fleet),
        _ => SharedCause::among(&fleet, |id| {
            namespace.as_ref().is_none_or(|it| *it == id.namespace)
                && chosen.as_ref().is_none_or(|ids| ids.contains(id))
        }),
    };
    let troubled = verdicts
        .iter()
        .filter(|verdict| !verdict.problems.is_empty())
        .count();
    let (screen, footnote) = match (flags.common.output, verdicts.first()) {
        (Some(Output::Json), _) => (Screen::verbatim(json::status(&verdicts, &shared)), None),
        (_, None) => {
            let place = namespace
                .map(|name| format!(" in {name} namespace"))
                .unwrap_or_default();
            (
                Screen::default(),
                Some(format!("No resources found{place}.")),
            )
        }
        (_, Some(worst)) => {
            let Id { namespace, name } = &worst.cronjob.id;
            let (program, name, place) =
                (session.program, quoted(name), session.own_flags(namespace));
            let hint = format!(
                "{troubled} of {} in trouble. To see why: {program} explain {name} {place}",
                verdicts.len()
            );
            (
                table(&verdicts, &shared, flags),
                (troubled > 0).then_some(hint),
            )
        }
    };
    Ok(Printout {
        screen,
        has_problem: troubled > 0,
        footnote,
    })
}

/// The selector only chooses rows, so that it cannot change a verdict.
async fn matching(
    session: &Session<'_>,
    namespace: Option<String>,
    selector: &str,
) -> anyhow::Result<HashSet<Id>> {
    let selection = Selection {
        namespace,
        selector: Some(selector.into()),
        ..Selection::default()
    };
    let listed = list::<decode::ApiCronJob>(&session.api, &selection, Some).await;
    let objects = listed.context("cannot select by -l")?.objects.into_iter();
    let id = |object| match object {
        Object::CronJob(cronjob) => Some(cronjob.id),
        _ => None,
    };
    Ok(objects.filter_map(id).collect())
}

fn table(verdicts: &[&Verdict], shared: &[SharedCause], flags: &StatusFlags) -> Screen {
    let header = [
        "NAMESPACE",
        "NAME",
        "STATUS",
        "REASON",
        "SCHEDULE",
        "LAST SUCCESS",
        "NEXT",
        "RISKS",
        "MESSAGE",
    ];
    let is_wide = flags.common.output == Some(Output::Wide);
    let row = |verdict: &&Verdict| {
        let risks: Vec<&str> = match is_wide {
            true => verdict.risks.iter().map(Into::into).collect(),
            false => words::notable_risks(verdict).map(Into::into).collect(),
        };
        let cronjob = &verdict.cronjob;
        let root = verdict.problems.first();
        let message = root.map(|problem| problems::message(problem, verdict));
        [
            plain(cronjob.id.namespace.as_str()),
            plain(cronjob.id.name.as_str()),
            states(verdict),
            plain(root.map_or("<none>", |problem| problem.cause.reason())),
            plain(crate::core::text::shortened(
                &cronjob.schedule,
                WIDEST_SCHEDULE,
            )),
            plain(words::last_success(verdict)),
            plain(words::next_run(verdict)),
            plain(
                Some(risks.join(","))
                    .filter(|it| !it.is_empty())
                    .unwrap_or("<none>".into()),
            ),
            plain(message.unwrap_or_else(|| problems::all_well(verdict).into())),
        ]
    };
    let first = usize::from(!flags.all_namespaces);
    let end = header.len() - usize::from(!is_wide);
    let rows = std::iter::once(header.map(plain)).chain(verdicts.iter().map(row));
    let rows: Vec<Vec<Cell>> = rows.map(|row| row[first..end].to_vec()).collect();
    let mut screen = Screen::default();
    for cause in shared {
        screen.line(0, (BAD, format!("Shared cause: {}", cause.headline)));
        screen.line(2, plain(cause.remedy));
        screen.line(0, plain(""));
    }
    screen.table(0, &rows);
    screen
}

pub fn states(verdict: &Verdict) -> Cell {
    let states = Vec::from_iter(words::states(verdict)).join(",");
    match states.as_str() {
        "healthy" => (GOOD, states),
        _ if verdict.problems.is_empty() => (PLAIN, states),
        _ => (BAD, states),
    }
}
