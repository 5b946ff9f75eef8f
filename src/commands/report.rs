//! `report`: what became of the ticks of a period.

use anyhow::{bail, ensure};

use super::explain::identify;
use super::flags::{ReportFlags, ReportOutput};
use super::judging::Judging;
use super::read_cluster::read_cluster;
use super::screen::{BAD, Cell, PLAIN, QUIET, Screen, plain};
use super::session::{Printout, Session};
use crate::cluster::Clock;
use crate::core::duration::brief;
use crate::core::facts::Id;
use crate::core::fleet::Fleet;
use crate::core::record::Outcome;
use crate::core::record::archive::{Exception, Tally};
use crate::core::schedule::Zone;
use crate::core::time::Timestamp;
use crate::simulator::demo::Demo;
use crate::views::report::{Account, Period, Report, Totals, csv, day_text};
use crate::views::words::ticks::cause;

/// For each CronJob, where several are shown.
const EXCEPTIONS_SHOWN: usize = 3;

pub async fn report(session: &Session<'_>, flags: &ReportFlags) -> anyhow::Result<Printout> {
    // A bad period needs no cluster to be refused.
    period(flags, session.api.clock.now())?;
    let (namespace, name) = choose(flags, || session.namespace(None).map(Some))?;
    let fleet = read_cluster(session, namespace.clone(), flags.by.clone()).await?;
    print(
        &fleet,
        flags,
        namespace.as_deref(),
        name.as_deref(),
        session.api.clock.now(),
    )
}

pub fn demo(flags: &ReportFlags, judging: &Judging) -> anyhow::Result<Printout> {
    let (mut fleet, now) = (Fleet::new(judging.settings(), 1), Clock::default().now());
    Demo::new(&mut fleet, now, flags.by.as_slice(), true);
    let (namespace, name) = choose(flags, || Ok(None))?;
    print(&fleet, flags, namespace.as_deref(), name.as_deref(), now)
}

/// The namespace and the name, each unless any will do.
fn choose(
    flags: &ReportFlags,
    of_context: impl Fn() -> anyhow::Result<Option<String>>,
) -> anyhow::Result<(Option<String>, Option<String>)> {
    Ok(match (&flags.name, &flags.namespace) {
        (Some(typed), given) => {
            let id = identify(typed, given.as_ref(), || {
                Ok(of_context()?.unwrap_or_default())
            })?;
            (
                Some(id.namespace.into()).filter(|it: &String| !it.is_empty()),
                Some(id.name.into()),
            )
        }
        _ if flags.all_namespaces => (None, None),
        (None, Some(given)) => (Some(given.clone()), None),
        (None, None) => (of_context()?, None),
    })
}

fn period(flags: &ReportFlags, now: Timestamp) -> anyhow::Result<Period> {
    Ok(Period::parse(
        flags.since.as_deref(),
        flags.month.as_deref(),
        now,
    )?)
}

fn print(
    fleet: &Fleet,
    flags: &ReportFlags,
    namespace: Option<&str>,
    name: Option<&str>,
    now: Timestamp,
) -> anyhow::Result<Printout> {
    let period = period(flags, now)?;
    let is_chosen = |id: &Id| {
        namespace.is_none_or(|it| it == id.namespace) && name.is_none_or(|it| it == id.name)
    };
    let report = Report::of(fleet, period, flags.by.clone(), is_chosen);
    let place = namespace
        .map(|it| format!(" in namespace {it}"))
        .unwrap_or_default();
    if let (Some(name), []) = (name, &report.accounts[..]) {
        bail!("cronjobs.batch {name:?} not found{place}, and not on record for that time");
    }
    if let Some(label) = flags.by.as_ref().filter(|_| !report.accounts.is_empty()) {
        ensure!(
            report.accounts.iter().any(|it| it.group.is_some()),
            "no CronJob{place} has the label {label:?}"
        );
    }
    let shown = if name.is_some() || flags.output == Some(ReportOutput::Wide) {
        usize::MAX
    } else {
        EXCEPTIONS_SHOWN
    };
    let screen = match flags.output {
        Some(ReportOutput::Json) => Screen::verbatim(report.json()),
        Some(ReportOutput::Csv) => Screen::verbatim(csv(&report)?),
        _ if report.accounts.is_empty() => Screen::default(),
        _ => table(&report, namespace.is_none(), shown, now),
    };
    let footnote = match report.accounts.is_empty() {
        true => Some(format!("No resources found{place}.")),
        false => None,
    };
    Ok(Printout {
        screen,
        has_problem: false,
        footnote,
    })
}

fn minute_text(at: impl Into<Timestamp>) -> String {
    Zone::utc().local(at.into()).format("%F %R").to_string()
}

fn figures(totals: &Totals) -> impl Iterator<Item = Cell> {
    let count = |(count, name): (u64, &str)| match name {
        "failed" | "missed" if count > 0 => (BAD, count.to_string()),
        _ => plain(count.to_string()),
    };
    let longest = Some(totals.longest_run.into())
        .filter(|&it| it > 0)
        .map(brief);
    let counts = totals.counts.into_iter().zip(Tally::COUNTED).map(count);
    let or_dash = |text: Option<String>| plain(text.unwrap_or("-".into()));
    [or_dash(totals.rate_text())]
        .into_iter()
        .chain(counts)
        .chain([or_dash(longest)])
}

fn table(report: &Report, all_namespaces: bool, exceptions_shown: usize, now: Timestamp) -> Screen {
    let (mut screen, times) = (Screen::default(), report.period.times());
    let [from, to] = [*times.start(), now.min(*times.end())].map(day_text);
    screen.line(0, (QUIET, format!("Ticks from {from} to {to}, in UTC")));
    let skipped = usize::from(!all_namespaces && report.by.is_none());
    let row = |names: [String; 2], rest: Vec<Cell>| {
        Vec::from_iter(names.into_iter().skip(skipped).map(plain).chain(rest))
    };
    let headings = ["RATE"].iter().chain(&Tally::COUNTED).chain(&["LONGEST"]);
    let headings = Vec::from_iter(headings.map(|it| plain(it.to_uppercase())));
    let mut rows = Vec::new();
    if let Some(label) = &report.by {
        rows.push(row([label.to_uppercase(), "CRONJOBS".into()], headings));
        for (value, (cronjobs, totals)) in report.groups() {
            rows.push(row(
                [value.unwrap_or("<none>").into(), cronjobs.to_string()],
                figures(&totals).collect(),
            ));
        }
    } else {
        rows.push(row(["NAMESPACE".into(), "NAME".into()], headings));
        for Account {
            id,
            is_deleted,
            totals,
            ..
        } in &report.accounts
        {
            let name = format!("{}{}", id.name, if *is_deleted { " (deleted)" } else { "" });
            rows.push(row(
                [id.namespace.to_string(), name],
                figures(totals).collect(),
            ));
        }
    }
    screen.table(0, &rows);
    if report.by.is_none() {
        write_exceptions(&mut screen, &report.accounts, exceptions_shown);
    }
    write_beginning(&mut screen, &report.accounts);
    screen
}

fn write_exceptions(screen: &mut Screen, accounts: &[Account], shown: usize) {
    let row = |it: &Exception| {
        let (style, word) = (
            if it.outcome.is_trouble() { BAD } else { PLAIN },
            it.outcome.word(),
        );
        let until = (it.count > 1).then(|| format!("to {}", minute_text(it.last)));
        let why = match it.outcome.reason() {
            Some(reason) => format!("{} ({reason})", cause(it.outcome)),
            None if it.outcome == Outcome::Unknown => cause(it.outcome).into(),
            None => String::new(),
        };
        vec![
            plain(minute_text(it.first)),
            plain(until.unwrap_or_default()),
            (style, format!("{} {word}", it.count)),
            plain(why),
        ]
    };
    for account in accounts
        .iter()
        .filter(|it| !it.exceptions.is_empty() || it.exceptions_cut.is_some())
    {
        screen.heading(&format!(
            "Exceptions of {}/{}",
            account.id.namespace, account.id.name
        ));
        let hidden = account.exceptions.len().saturating_sub(shown);
        if hidden > 0 {
            screen.line(
                2,
                (QUIET, format!("({hidden} earlier; -o wide shows them)")),
            );
        } else if let Some(cut) = account.exceptions_cut {
            screen.line(
                2,
                (
                    QUIET,
                    format!(
                        "(Those until {} are counted, but no longer listed.)",
                        minute_text(cut)
                    ),
                ),
            );
        }
        screen.table(
            2,
            &Vec::from_iter(account.exceptions[hidden..].iter().map(row)),
        );
    }
}

fn write_beginning(screen: &mut Screen, accounts: &[Account]) {
    let beginnings = || accounts.iter().filter_map(|it| it.record_begins);
    let (Some(first), Some(last)) = (beginnings().min(), beginnings().max()) else {
        return;
    };
    let whose = match beginnings().count() {
        count if count < accounts.len() => format!(" of {count} of these {}", accounts.len()),
        _ => String::new(),
    };
    let when = match [first, last].map(minute_text) {
        [first, last] if first == last => format!("at {first}"),
        [first, last] => format!("between {first} and {last}"),
    };
    screen.line(0, plain(""));
    screen.line(0, plain(format!("The record{whose} begins {when}. Of earlier ticks it has only what the cluster still showed.")));
}
