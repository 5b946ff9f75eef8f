use std::process::ExitCode;

use cronjob_exporter::cluster;
use cronjob_exporter::commands::cli::Cli;
use cronjob_exporter::commands::{self, log, serve};

// With more workers, handing the pieces of a list between them costs more than decoding it.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // SAFETY: no other thread runs yet.
    unsafe { cluster::tidy_no_proxy() };
    commands::install_system_zones();
    let cli: Cli = commands::parse();
    if let Some(command) = &cli.command {
        return commands::run::<Cli>(env!("CARGO_BIN_NAME"), command, &cli.access, &cli.judging)
            .await;
    }
    // glibc would keep a scrape's worth of memory for each thread that ever wrote one.
    // SAFETY: this only sets a number, and no other thread runs yet.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
    let _log = log::start(cli.serve.log_level, cli.serve.log_format);
    match serve::run(cli).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}
