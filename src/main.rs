use std::process::ExitCode;

use cronjob_exporter::cli::Cli;
use cronjob_exporter::{commands, serve};

// More workers would only cost memory on a node with many cores.
#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let cli: Cli = commands::parse();
    if let Some(command) = &cli.command {
        return commands::run(env!("CARGO_BIN_NAME"), command, &cli.access, &cli.judging).await;
    }
    serve::start_logging(&cli.serve);
    match serve::run(cli).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}
