//! The HTTP server: `/metrics`, the probes and the pages. `docs/server.md` states its limits.

mod basic_auth;
mod clients;
mod config_file;
mod listen;
mod negotiate;
mod permits;
mod routes;
mod scrapes;
mod site;
mod stream;
mod tls;
mod web_config;

use std::{convert::Infallible, net::SocketAddr, path::Path, pin::pin, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};

use clients::{Client, Clients};
use routes::{Connection, Routes};
pub use site::Site;
use web_config::{WebConfig, WebPolicy};

/// The request line and headers. hyper applies the same bound to what it buffers for writing.
const MAX_REQUEST_HEAD: usize = 16 * 1024;
/// Well inside the 30 s that Kubernetes waits before it kills a Pod.
const SHUTDOWN_DEADLINE: Duration = Duration::from_secs(5);
/// Accepting fails when descriptors run out, and would fail again at once.
const ACCEPT_ERROR_PAUSE: Duration = Duration::from_millis(100);

/// A bound socket with its web configuration, not yet serving.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    web_config: WebConfig,
}

impl Server {
    /// Loads the web configuration and listens on `HOST:PORT`, or on `:PORT` for every interface.
    pub async fn bind(address: &str, web_config: Option<&Path>) -> anyhow::Result<Server> {
        let web_config = WebConfig::load(web_config)?;
        let listener = listen::bind(address).await?;
        let address = listener.local_addr()?;
        let scheme = web_config.policy.tls.as_ref().map_or("http", |_| "https");
        tracing::info!("listening on {scheme}://{address}");
        Ok(Server {
            listener,
            address,
            web_config,
        })
    }

    /// The address in use, with the real port if port 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `shutdown` completes, then gives open requests a few seconds to finish.
    pub async fn run(self, site: Arc<dyn Site>, shutdown: impl Future<Output = ()>) {
        let routes = Arc::new(Routes::new(site));
        let (publish, policy) = watch::channel(self.web_config.policy.clone());
        let mut connections = JoinSet::new();
        // The end of this select closes the port and drops `publish`, which tells each connection to finish.
        tokio::select! {
            () = shutdown => {}
            () = self.web_config.follow(publish) => {}
            () = accept(self.listener, routes, policy, &mut connections) => {}
        }
        let finished = async { while connections.join_next().await.is_some() {} };
        let _ = timeout(SHUTDOWN_DEADLINE, finished).await;
        connections.shutdown().await;
    }
}

async fn accept(
    listener: TcpListener,
    routes: Arc<Routes>,
    policy: watch::Receiver<Arc<WebPolicy>>,
    connections: &mut JoinSet<()>,
) {
    let mut clients = Clients::default();
    loop {
        match listener.accept().await {
            Ok((socket, peer)) => {
                while connections.try_join_next().is_some() {}
                let client = clients.admit();
                connections.spawn(serve(socket, peer, client, routes.clone(), policy.clone()));
                // In a flood, a probe must get to run before later arrivals push it out.
                tokio::task::yield_now().await;
            }
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(ACCEPT_ERROR_PAUSE).await;
            }
        }
    }
}

/// Serves one connection under the policy of this moment, and winds it down when that policy ends.
async fn serve(
    mut socket: TcpStream,
    peer: SocketAddr,
    client: Arc<Client>,
    routes: Arc<Routes>,
    mut policies: watch::Receiver<Arc<WebPolicy>>,
) {
    let _ = socket.set_nodelay(true);
    let policy = policies.borrow_and_update().clone();
    let tls = policy.tls.clone();
    let mut connection = Connection {
        client: client.clone(),
        policy,
        has_certificate: false,
    };
    let policy_ended = async {
        let _ = policies.changed().await;
    };
    let conversation = async {
        let Some(tls) = tls else {
            return serve_http(&mut socket, &routes, &connection, policy_ended).await;
        };
        let stream = tls.accept(&mut socket).await?;
        connection.has_certificate = stream.get_ref().1.peer_certificates().is_some();
        serve_http(stream, &routes, &connection, policy_ended).await
    };
    tokio::select! {
        result = conversation => if let Err(error) = result {
            tracing::debug!("connection from {peer} failed: {error:#}");
        },
        () = client.dismissed() => {
            // A reset frees the kernel's buffers now; a plain close would wait for the client to read them.
            let _ = socket.set_zero_linger();
        }
    }
}

async fn serve_http(
    io: impl AsyncRead + AsyncWrite + Unpin,
    routes: &Routes,
    connection: &Connection,
    wind_down: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(routes.respond(request, connection).await)
    });
    // `Client::dismissed` stands in for hyper's header timeout, which covers neither handshakes nor writes.
    let mut http = pin!(
        http1::Builder::new()
            .header_read_timeout(None)
            .max_buf_size(MAX_REQUEST_HEAD)
            .serve_connection(TokioIo::new(io), service)
    );
    tokio::select! {
        result = http.as_mut() => return Ok(result?),
        () = wind_down => http.as_mut().graceful_shutdown(),
    }
    Ok(http.await?)
}
