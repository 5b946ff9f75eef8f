//! A made-up site, a running server and a client.

use std::{
    fmt,
    net::SocketAddr,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use bytes::Bytes;
use cronjob_exporter::server::{Server, Site};
use cronjob_exporter::views::{metrics::Format, reply::Reply};
use http::{Request, Response};
use http_body_util::{BodyExt, Empty};
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
    sync::oneshot,
    task::JoinHandle,
};

pub type Headers<'a> = &'a [(&'a str, &'a str)];

/// Its scrape is the format's name and then `lines` numbered lines.
#[derive(Default)]
pub struct Numbers {
    pub lines: AtomicUsize,
    pub ready: AtomicBool,
    pub fail_at_end: AtomicBool,
    pub lines_written: AtomicUsize,
    pub renders_begun: AtomicUsize,
    pub rendering: AtomicUsize,
    pub most_rendering: AtomicUsize,
    /// The page `/slow` renders until this is free.
    pub slow_page: tokio::sync::Mutex<()>,
    pub slow_pages_begun: AtomicUsize,
}

fn line(number: usize) -> String {
    format!("{number:>999}\n")
}

pub fn scrape_of(lines: usize) -> String {
    (0..lines)
        .map(line)
        .fold("Prometheus\n".to_owned(), |text, line| text + &line)
}

impl Site for Numbers {
    fn ready(&self) -> bool {
        self.ready.load(SeqCst)
    }

    fn write_metrics(&self, format: Format, out: &mut dyn fmt::Write) -> fmt::Result {
        self.renders_begun.fetch_add(1, SeqCst);
        self.most_rendering
            .fetch_max(self.rendering.fetch_add(1, SeqCst) + 1, SeqCst);
        let written = writeln!(out, "{format:?}").and_then(|()| {
            (0..self.lines.load(SeqCst)).try_for_each(|number| {
                self.lines_written.fetch_add(1, SeqCst);
                out.write_str(&line(number))
            })
        });
        self.rendering.fetch_sub(1, SeqCst);
        if self.fail_at_end.load(SeqCst) {
            Err(fmt::Error)
        } else {
            written
        }
    }

    fn page(&self, path: &str, query: &str) -> Option<Reply> {
        let (status, html) = match path {
            "/" => (200, format!("<p>{query}</p>")),
            "/long" => (200, "é".repeat(200_000)),
            "/huge" => (200, scrape_of(4000)),
            "/slow" => {
                self.slow_pages_begun.fetch_add(1, SeqCst);
                drop(self.slow_page.blocking_lock());
                (200, String::new())
            }
            "/gone" => (404, "<p>no such CronJob</p>".to_owned()),
            "/bug" => panic!("a bug in a page"),
            _ => return None,
        };
        Some(Reply {
            status,
            content_type: "text/html; charset=utf-8",
            text: html,
        })
    }
}

/// Dropping it shuts the server down.
pub struct Running {
    pub address: SocketAddr,
    pub site: Arc<Numbers>,
    pub stop: oneshot::Sender<()>,
    pub task: JoinHandle<()>,
}

impl Running {
    pub async fn start(lines: usize, web_config: Option<&Path>) -> Self {
        let server = Server::bind("127.0.0.1:0", web_config).await.unwrap();
        let site = Arc::new(Numbers {
            lines: lines.into(),
            ..Numbers::default()
        });
        let (stop, stopped) = oneshot::channel();
        let address = server.address();
        let task =
            tokio::spawn(server.run(site.clone(), async { stopped.await.unwrap_or_default() }));
        Self {
            address,
            site,
            stop,
            task,
        }
    }

    pub async fn until_rendering(&self, scrapes: usize) {
        until("the renders have begun", async || {
            self.site.rendering.load(SeqCst) >= scrapes
        })
        .await;
    }

    pub async fn socket(&self) -> TcpStream {
        TcpStream::connect(self.address).await.unwrap()
    }

    pub async fn connect(&self) -> Connection {
        Connection::over(self.socket().await).await
    }

    pub async fn get(&self, path: &str, headers: Headers<'_>) -> Response<Bytes> {
        self.connect()
            .await
            .request("GET", path, headers)
            .await
            .unwrap()
    }

    /// Sends `bytes` from a socket with a tiny receive buffer, and reads nothing.
    pub async fn send_raw(&self, bytes: &str) -> TcpStream {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(4096).unwrap();
        let mut stream = socket.connect(self.address).await.unwrap();
        stream.write_all(bytes.as_bytes()).await.unwrap();
        stream
    }
}

pub struct Connection(http1::SendRequest<Empty<Bytes>>);

impl Connection {
    pub async fn over(io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Self {
        let (sender, connection) = http1::handshake(TokioIo::new(io)).await.unwrap();
        tokio::spawn(connection);
        Self(sender)
    }

    /// Returns once the head has come, with the body unread.
    pub async fn begin(
        &mut self,
        method: &str,
        path: &str,
        headers: Headers<'_>,
    ) -> hyper::Result<Response<Incoming>> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header("host", "test");
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        self.0.ready().await?;
        self.0
            .send_request(request.body(Empty::new()).unwrap())
            .await
    }

    pub async fn request(
        &mut self,
        method: &str,
        path: &str,
        headers: Headers<'_>,
    ) -> hyper::Result<Response<Bytes>> {
        let (head, body) = self.begin(method, path, headers).await?.into_parts();
        Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
    }
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}
