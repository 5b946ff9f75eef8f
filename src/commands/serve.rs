//! Runs the exporter until it is told to stop.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};

use super::cli::Cli;
use super::exporter::Exporter;
use super::run_log::RunLog;
use super::saved::default_place;
use crate::cluster::{Api, Clock, watch_all};
use crate::core::fleet::Fleet;
use crate::core::policy::Settings;
use crate::server::{Server, Site};
use crate::simulator::demo::{Demo, selected_namespaces};
use crate::state::{Home, Keeper, Place};

/// Well within the 30 s that a Pod gets to end.
const LAST_SAVE: Duration = Duration::from_secs(15);

pub async fn run(cli: Cli) -> anyhow::Result<()> {
    // First, since as PID 1 the process has no default handlers.
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let stop = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    };
    if cli.serve.demo {
        return demo(cli, stop).await;
    }
    let selections = cli.serve.selections()?;
    // Over HTTP/1.1 each watch takes a descriptor, and the usual soft limit is far below the hard one.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let clock = Arc::new(Clock::default());
    let mut stop = std::pin::pin!(stop);
    // An exec plugin may never end.
    let api = tokio::select! {
        api = Api::new(&cli.access, Arc::clone(&clock)) => api?,
        () = &mut stop => return Ok(()),
    };
    let server = Server::bind(&cli.serve.listen_address, cli.serve.web_config.as_deref()).await?;
    tracing::info!("reading the cluster at {}", api.url());
    if cli.judging.no_pods {
        tracing::info!("not reading pods (--no-pods), so reasons are coarser");
    }
    let settings = Settings {
        filter: Vec::from_iter(selections[0].filters()).join(" "),
        ..cli.judging.settings()
    };
    let names = selections.iter().filter_map(|it| it.namespace.as_ref());
    let fleet = Fleet::new(settings, selections.len()).in_namespaces(names);
    let mut exporter = Exporter::new(fleet, clock, !cli.judging.no_pods);
    exporter.run_log = RunLog::start(cli.serve.log_runs);
    let place = (cli.judging.state).unwrap_or_else(|| default_place(&api, &selections));
    tracing::info!("the saved state: {place}");
    let mut keeper = (place != Place::Off).then(|| {
        let (home, unsaved) = (
            Home {
                place,
                api: api.clone(),
            },
            exporter.unsaved.insert(Arc::default()),
        );
        Keeper::new(home, Arc::clone(&exporter.fleet), Arc::clone(unsaved))
    });
    let exporter = Arc::new(exporter);
    let work = async {
        let watches = watch_all(api, selections, exporter.watches_pods, exporter.clone());
        let Some(keeper) = &mut keeper else {
            return watches.await;
        };
        keeper.start().await;
        tokio::select! {
            fault = watches => fault,
            never = keeper.run() => match never {},
        }
    };
    tokio::select! {
        fault = work => return Err(fault),
        () = server.run(exporter.clone(), stop) => {}
    }
    if let Some(keeper) = keeper.as_mut().filter(|_| exporter.ready()) {
        _ = tokio::time::timeout(LAST_SAVE, keeper.finish()).await;
    }
    Ok(())
}

async fn demo(cli: Cli, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let (labels, pods) = (cli.serve.labels()?, !cli.judging.no_pods);
    let selections = cli.serve.selections()?;
    let mut namespaces = selected_namespaces(selections[0].selector.as_deref())
        .context("--selector: not a label selector; the demo has labels such as team=shop")?;
    namespaces.retain(|&name| {
        selections
            .iter()
            .any(|it| it.namespace.as_deref().is_none_or(|own| own == name) && !it.denies(name))
    });
    tracing::warn!("this is a demo: the CronJobs are simulated, and no cluster is read");
    let clock = Arc::new(Clock::default());
    let mut fleet = Fleet::new(cli.judging.settings(), 1);
    let demo = Demo::within(namespaces, &mut fleet, clock.now(), &labels, pods);
    let mut exporter = Exporter::new(fleet, clock, pods);
    exporter.demo = true;
    let exporter = Arc::new(exporter);
    let server = Server::bind(&cli.serve.listen_address, cli.serve.web_config.as_deref()).await?;
    tokio::select! {
        never = play_in_real_time(demo, &exporter) => match never {},
        () = server.run(exporter.clone(), stop) => Ok(()),
    }
}

async fn play_in_real_time(mut demo: Demo, exporter: &Exporter) -> Infallible {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        demo.play(&mut exporter.fleet.lock(), exporter.clock.now());
    }
}
