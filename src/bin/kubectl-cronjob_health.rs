//! The commands alone, under the name by which kubectl finds `kubectl cronjob-health`.

use std::process::ExitCode;

use cronjob_exporter::cluster;
use cronjob_exporter::commands::{self, Plugin};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // SAFETY: no other thread runs yet.
    unsafe { cluster::tidy_no_proxy() };
    commands::install_system_zones();
    let plugin: Plugin = commands::parse();
    commands::run::<Plugin>(
        Plugin::NAME,
        &plugin.command,
        &plugin.access,
        &plugin.judging,
    )
    .await
}
