//! The built exporter as a child process.

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;

use super::{Process, Scrape, eventually, http_get, wait_for};

pub const EXPORTER: &str = env!("CARGO_BIN_EXE_cronjob-exporter");

pub struct Exporter {
    pub process: Process,
    /// `127.0.0.1:PORT`
    pub address: String,
    /// Shown when the test fails.
    last_scrape: RefCell<String>,
}

impl Exporter {
    /// The binary, cut off from the developer's own cluster and settings.
    pub fn command(kubeconfig: &Path) -> Command {
        let mut command = Command::new(EXPORTER);
        command.env_clear().env("KUBECONFIG", kubeconfig);
        command
    }

    /// Starts it on a free port and waits until it is ready.
    pub fn start(kubeconfig: &Path, flags: &[&str]) -> Self {
        let exporter = Self::spawn(Self::command(kubeconfig).args(flags));
        exporter.wait_until_ready();
        exporter
    }

    /// Starts it on a free port and waits only until it listens.
    pub fn spawn(command: &mut Command) -> Self {
        Self::spawn_at(command, 0)
    }

    pub fn spawn_at(command: &mut Command, port: u16) -> Self {
        let process = Process::spawn(command.arg(format!("--web.listen-address=127.0.0.1:{port}")));
        let port: String = wait_for("the exporter listens", 60, || {
            let log = process.log();
            let (_, rest) = log.split_once("listening on ")?;
            let (line, _) = rest.split_once("127.0.0.1:")?.1.split_once('\n')?;
            Some(line.chars().take_while(char::is_ascii_digit).collect())
        });
        Self {
            process,
            address: format!("127.0.0.1:{port}"),
            last_scrape: RefCell::default(),
        }
    }

    pub fn wait_until_ready(&self) {
        eventually("the exporter is ready", 90, || self.get("/readyz").0 == 200);
    }

    /// The status and body at a path.
    #[track_caller]
    pub fn get(&self, path: &str) -> (u16, String) {
        http_get(&format!("http://{}{path}", self.address)).expect("the exporter answers")
    }

    #[track_caller]
    pub fn scrape(&self) -> Scrape {
        let (status, text) = self.get("/metrics");
        assert_eq!(status, 200, "{text}");
        let scrape = Scrape::parse(&text);
        self.last_scrape.replace(text);
        scrape
    }

    /// The first scrape of which `holds` is true, within `limit` seconds.
    #[track_caller]
    pub fn scrape_when(&self, what: &str, limit: i64, holds: impl Fn(&Scrape) -> bool) -> Scrape {
        wait_for(what, limit, || Some(self.scrape()).filter(&holds))
    }

    pub fn log(&self) -> String {
        self.process.log()
    }

    /// How many lines of the log have `text` in them, in any letter case.
    pub fn lines_about(&self, text: &str) -> usize {
        let (log, text) = (self.log().to_lowercase(), text.to_lowercase());
        log.lines().filter(|line| line.contains(&text)).count()
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let scrape = self.last_scrape.borrow();
            let samples = scrape.lines().filter(|line| !line.starts_with('#'));
            let samples: Vec<&str> = samples.take(200).collect();
            eprintln!("--- last scrape ---\n{}", samples.join("\n"));
        }
    }
}
