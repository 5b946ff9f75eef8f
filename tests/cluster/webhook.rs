//! A loopback receiver that keeps every alert which Alertmanager delivers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub struct Webhook {
    pub url: String,
    alerts: Arc<Mutex<Vec<Value>>>,
}

impl Webhook {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let alerts = Arc::<Mutex<Vec<Value>>>::default();
        let inbox = alerts.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                // Alertmanager writes the body as one line of JSON.
                let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let Some(body) = lines.find(|line| line.starts_with('{')) else {
                    continue;
                };
                let message: Value = serde_json::from_str(&body).unwrap();
                inbox
                    .lock()
                    .unwrap()
                    .extend(message["alerts"].as_array().unwrap().clone());
                let _ = stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
            }
        });
        Self { url, alerts }
    }

    pub fn received(&self) -> Vec<Value> {
        self.alerts.lock().unwrap().clone()
    }
}
