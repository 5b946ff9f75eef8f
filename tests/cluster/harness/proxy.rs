//! A plain HTTP proxy on loopback, between the exporter and an API server, that stages faults.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::{http, now};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// Answers stop short, and those connections stay open and silent for good.
    Silence,
    /// Every connection is closed unanswered.
    HangUp,
    TooManyRequests,
    /// Replaces text in every answer.
    Rewrite(&'static str, &'static str),
}

#[derive(Default)]
struct State {
    fault: Fault,
    /// The time and target of each request.
    requests: Vec<(i64, String)>,
}

pub struct Proxy {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub fn start(upstream: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let proxy = Self {
            url,
            state: Arc::default(),
        };
        let (upstream, state) = (upstream.to_owned(), proxy.state.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (upstream, state) = (upstream.clone(), state.clone());
                thread::spawn(move || serve(client, &upstream, &state));
            }
        });
        proxy
    }

    pub fn stage(&self, fault: Fault) {
        self.state.lock().unwrap().fault = fault;
    }

    /// How many requests for a resource have come since an instant.
    pub fn requests_since(&self, instant: i64, resource: &str) -> usize {
        let path_end = format!("/{resource}?");
        let state = self.state.lock().unwrap();
        let requests = state.requests.iter();
        requests
            .filter(|(time, target)| *time >= instant && target.contains(&path_end))
            .count()
    }
}

/// Serves one GET, which is all that the exporter sends.
fn serve(mut client: TcpStream, upstream: &str, state: &Mutex<State>) -> anyhow::Result<()> {
    let fault = || state.lock().unwrap().fault;
    let lines = BufReader::new(&client).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else {
        return Ok(());
    };
    state
        .lock()
        .unwrap()
        .requests
        .push((now(), target.to_owned()));
    match fault() {
        Fault::HangUp => return Ok(()),
        Fault::TooManyRequests => return Ok(client.write_all(TOO_MANY_REQUESTS.as_bytes())?),
        _ => {}
    }

    let mut request = http().get(format!("{upstream}{target}"));
    for (name, value) in head.iter().filter_map(|line| line.split_once(": ")) {
        if name.eq_ignore_ascii_case("authorization") {
            request = request.header(name, value);
        }
    }
    let response = request.config().timeout_global(None).build().call()?;
    write!(
        client,
        "HTTP/1.1 {}\r\nDate: {}\r\nContent-Type: application/json\r\n\
         Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n",
        response.status(),
        response.headers()["date"].to_str()?,
    )?;

    // A list is one line, and so is each event of a watch.
    let mut body = BufReader::new(response.into_body().into_reader());
    loop {
        let mut line = String::new();
        body.read_line(&mut line)?;
        match fault() {
            Fault::HangUp => return Ok(()),
            Fault::Rewrite(from, to) => line = line.replace(from, to),
            _ => {}
        }
        // An empty chunk ends the answer.
        let chunk = format!("{:x}\r\n{line}\r\n", line.len()).into_bytes();
        if fault() == Fault::Silence {
            client.write_all(&chunk[..line.len() / 2])?;
            io::copy(&mut client, &mut io::sink())?;
            return Ok(());
        }
        client.write_all(&chunk)?;
        if line.is_empty() {
            return Ok(());
        }
    }
}

/// As the API server's priority and fairness filter words it.
const TOO_MANY_REQUESTS: &str = "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 1\r\n\
    Content-Type: text/plain\r\nConnection: close\r\n\r\nToo many requests, please try again later.\n";
