use std::process::ExitCode;

use cronjob_exporter::cli::Cli;
use cronjob_exporter::{commands, serve};

/// Two renders, a password check and a name lookup. The allocator keeps memory for each thread.
const BLOCKING_THREADS: usize = 4;

fn main() -> std::io::Result<ExitCode> {
    // With more workers, handing the pieces of a list between them costs more than decoding it.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let code = runtime.block_on(run(commands::parse()));
    // A name lookup or a credential plugin that hangs must not hold up the exit.
    runtime.shutdown_background();
    Ok(code)
}

async fn run(cli: Cli) -> ExitCode {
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
