//! Prometheus and Alertmanager on loopback. Both read JSON as their YAML.

use std::process::Command;

use serde_json::Value;

use super::{Process, Sample, Scrape, eventually, free_port, http_get, scratch_dir, scratch_file};

pub struct Prometheus {
    pub process: Process,
    /// `127.0.0.1:PORT`
    pub address: String,
    pub command: Command,
}

impl Prometheus {
    /// Starts it with this configuration, whose `rule_files` must be absolute paths.
    pub fn start(config: &str) -> Self {
        let mut command = Command::new("prometheus");
        command.arg("--storage.tsdb.path").arg(scratch_dir());
        let (process, address) = serve(&mut command, config);
        Self {
            process,
            address,
            command,
        }
    }

    /// Stops it as a rollout does, and starts it with the same data once `meanwhile` returns.
    pub fn restart(&mut self, meanwhile: impl FnOnce()) {
        self.process.signal("TERM");
        self.process.wait_for_exit();
        meanwhile();
        self.process = Process::spawn(&mut self.command);
        wait_until_ready(&self.address);
    }

    /// The `data` of an answer at `/api/v1/PATH`. An error fails the test.
    #[track_caller]
    pub fn api(&self, path: &str, parameters: &[(&str, &str)]) -> Value {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(parameters)
            .finish();
        let url = format!("http://{}/api/v1/{path}?{query}", self.address);
        let (status, body) = http_get(&url).expect("Prometheus answers");
        assert_eq!(status, 200, "{parameters:?}: {body}");
        serde_json::from_str::<Value>(&body).unwrap()["data"].take()
    }

    /// The vector that an expression gives now.
    #[track_caller]
    pub fn query(&self, expression: &str) -> Scrape {
        let data = self.api("query", &[("query", expression)]);
        let sample = |series: &Value| Sample {
            name: series["metric"]["__name__"].as_str().unwrap_or("").into(),
            labels: serde_json::from_value(series["metric"].clone()).unwrap(),
            value: series["value"][1].as_str().unwrap().parse().unwrap(),
        };
        let result = data["result"].as_array().unwrap();
        Scrape(result.iter().map(sample).collect())
    }
}

pub struct Alertmanager {
    pub process: Process,
    /// `127.0.0.1:PORT`
    pub address: String,
}

impl Alertmanager {
    pub fn start(config: &str) -> Self {
        let mut command = Command::new("prometheus-alertmanager");
        // The empty address turns off the cluster port, which would listen on every interface.
        command.args(["--cluster.listen-address=", "--storage.path"]);
        let (process, address) = serve(command.arg(scratch_dir()), config);
        Self { process, address }
    }
}

fn serve(command: &mut Command, config: &str) -> (Process, String) {
    let address = format!("127.0.0.1:{}", free_port());
    command.args(["--web.listen-address", &address, "--config.file"]);
    let process = Process::spawn(command.arg(scratch_file("config.yaml", config)));
    wait_until_ready(&address);
    (process, address)
}

fn wait_until_ready(address: &str) {
    let url = format!("http://{address}/-/ready");
    eventually(&url, 90, || matches!(http_get(&url), Some((200, _))));
}
