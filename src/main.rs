use std::process::ExitCode;

use clap::Parser;
use cronjob_exporter::cli::Cli;
use cronjob_exporter::serve;

// More workers would only cost memory on a node with many cores.
#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    serve::start_logging(&cli.serve);
    match serve::run(cli).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}
