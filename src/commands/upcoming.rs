//! `upcoming`: what will run between two times.

use anyhow::ensure;
use serde_json::{Value, json};

use super::flags::{UpcomingFlags, UpcomingOutput};
use super::judging::Judging;
use super::load_bars;
use super::read_cluster::read_cluster;
use super::screen::{BAD, QUIET, Screen, plain};
use super::session::{Printout, Session};
use crate::cluster::Clock;
use crate::core::duration::brief;
use crate::core::facts::Id;
use crate::core::fleet::Fleet;
use crate::core::health::{ExpectedRun, Plan, Prospect};
use crate::core::text::shortened;
use crate::core::time::{MINUTE, Timestamp};
use crate::simulator::demo::Demo;
use crate::views::json;
use crate::views::upcoming::{Load, MinuteLoad, Upcoming, Window};

/// The default hour of 10,000 CronJobs that run every minute fits.
const MOST_RUNS: usize = 1_000_000;
const WIDEST_SCHEDULE: usize = 40;

type Listed<'a> = (&'a Plan, ExpectedRun, Option<&'a str>);

pub async fn report(session: &Session<'_>, flags: &UpcomingFlags) -> anyhow::Result<Printout> {
    // A bad time needs no cluster to be refused.
    window(flags, session.api.clock.now())?;
    let namespace = session.namespace_or_all(flags.all_namespaces, flags.namespace.as_ref())?;
    let fleet = read_cluster(session, namespace.clone(), None).await?;
    print(&fleet, flags, namespace.as_deref(), session.api.clock.now())
}

pub fn demo(flags: &UpcomingFlags, judging: &Judging) -> anyhow::Result<Printout> {
    let (mut fleet, now) = (Fleet::new(judging.settings(), 1), Clock::default().now());
    Demo::new(&mut fleet, now, &[], true);
    let namespace = flags.namespace.as_deref().filter(|_| !flags.all_namespaces);
    print(&fleet, flags, namespace, now)
}

fn window(flags: &UpcomingFlags, now: Timestamp) -> anyhow::Result<Window> {
    let (from, to) = (flags.from.as_deref(), flags.to.as_deref());
    Ok(Window::parse(from, to, flags.time_zone.as_ref(), now)?)
}

fn print(
    fleet: &Fleet,
    flags: &UpcomingFlags,
    namespace: Option<&str>,
    now: Timestamp,
) -> anyhow::Result<Printout> {
    let is_chosen = |id: &Id| namespace.is_none_or(|it| it == id.namespace);
    let upcoming = Upcoming::of(fleet, window(flags, now)?, is_chosen);
    let window = &upcoming.window;
    let (start, end) = (window.times.start, window.times.end);
    let head = json!({"from": json::time(start), "to": json::time(end), "timeZone": window.zone.to_string()});
    let mut screen = Screen::default();
    let place = namespace.map_or("all namespaces".into(), |it| format!("namespace {it}"));
    let [from, to] = [start, end].map(|at| window.time(at));
    screen.line(
        0,
        (
            QUIET,
            format!("From {from} to {to} {}, in {place}", window.zone),
        ),
    );
    match (flags.by_minute, flags.output) {
        (true, Some(UpcomingOutput::Json)) => {
            let item = |it: &MinuteLoad| json!({"minute": json::time(it.at), "starts": it.starts, "active": it.active});
            screen = Screen::verbatim(json::list(
                head,
                Load::of(&upcoming).minutes.iter().map(item),
            ));
        }
        (false, Some(UpcomingOutput::Json)) => {
            screen = Screen::verbatim(json::list(head, list(&upcoming)?.iter().map(run_json)));
        }
        (true, None) => load_bars::draw(&mut screen, &Load::of(&upcoming), window),
        (false, None) => tabulate(&mut screen, &list(&upcoming)?, window, namespace.is_none()),
    }
    Ok(Printout {
        screen,
        has_problem: false,
        footnote: upcoming.caveat(),
    })
}

fn list(upcoming: &Upcoming) -> anyhow::Result<Vec<Listed<'_>>> {
    let mut runs = Vec::new();
    upcoming.for_each_run(|plan, run, job| {
        if runs.len() <= MOST_RUNS {
            runs.push((plan, run, job));
        }
    });
    ensure!(
        runs.len() <= MOST_RUNS,
        "that is over the limit of a million runs to list; take a shorter time or one namespace, or use --by-minute"
    );
    runs.sort_by_key(|(plan, run, _)| (run.tick.unwrap_or(run.start), &plan.cronjob.id));
    Ok(runs)
}

fn run_json((plan, run, job): &Listed) -> Value {
    let cronjob = &plan.cronjob;
    json!({
        "namespace": cronjob.id.namespace,
        "name": cronjob.id.name,
        "schedule": cronjob.schedule,
        "timeZone": cronjob.time_zone,
        "tick": json::time(run.tick),
        "state": <&str>::from(run.prospect),
        "job": job,
        "start": json::time(Some(run.start).filter(|_| run.prospect != Prospect::Dropped)),
        "expectedEnd": json::time(run.end),
        "usualSeconds": plan.usual_length,
    })
}

fn tabulate(screen: &mut Screen, runs: &[Listed], window: &Window, all_namespaces: bool) {
    if runs.is_empty() {
        return screen.line(0, plain("Nothing runs."));
    }
    let row = |(plan, run, job): &Listed| {
        let (cronjob, job) = (&plan.cronjob, job.unwrap_or_default());
        let zone = cronjob.time_zone.as_ref().map(|it| format!(" ({it})"));
        let note = match run.prospect {
            Prospect::Starts if run.start < window.times.start => plain("still active"),
            Prospect::Starts => plain(""),
            Prospect::Delayed => plain(format!(
                "Forbid delays it by {}",
                brief(run.start - run.tick.unwrap_or(run.start))
            )),
            Prospect::Dropped => (
                BAD,
                "Forbid drops it, unless an earlier run ends sooner".into(),
            ),
            Prospect::Running => plain(format!("Job {job} is active now")),
            Prospect::Stuck => (BAD, format!("Job {job} is stuck")),
        };
        [
            plain(run.tick.map_or("by hand".into(), |it| window.time(it))),
            plain(cronjob.id.namespace.as_str()),
            plain(cronjob.id.name.as_str()),
            plain(shortened(&cronjob.schedule, WIDEST_SCHEDULE) + &zone.unwrap_or_default()),
            plain(plan.usual_length.map_or("-".into(), brief)),
            // An estimate has no seconds to speak of.
            plain(
                run.end
                    .map_or("-".into(), |it| window.time(it + (-it).rem_euclid(MINUTE))),
            ),
            note,
        ]
    };
    let header = [
        "TICK",
        "NAMESPACE",
        "NAME",
        "SCHEDULE",
        "USUALLY",
        "DONE BY",
        "NOTE",
    ];
    let rows = std::iter::once(header.map(plain)).chain(runs.iter().map(row));
    let mut rows = Vec::from_iter(rows.map(Vec::from));
    if !all_namespaces {
        rows.iter_mut().for_each(|row| _ = row.remove(1));
    }
    screen.table(0, &rows);
}
