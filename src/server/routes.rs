//! Answers one request.

use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderValue, Method, Request, StatusCode, header, request::Parts};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use ring::digest::{SHA256, digest};

use super::{
    basic_auth::Authentication,
    clients::{Busy, Client},
    fair_queue::FairQueue,
    negotiate,
    site::Site,
    stream::{self, Chunks},
    web_config::WebPolicy,
};
use crate::views::metrics::Format;
use crate::views::page;

/// Each render holds a snapshot of every CronJob. Two serve a pair of Prometheus replicas side by side.
const RENDERS_AT_ONCE: usize = 2;
static CONTENT_SECURITY_POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash = BASE64_STANDARD.encode(digest(&SHA256, page::SCRIPT.as_bytes()));
    format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
});

type Response = http::Response<Either<Full<Bytes>, Chunks>>;

/// What is known about a connection before its requests.
pub struct Connection {
    pub client: Arc<Client>,
    pub policy: Arc<WebPolicy>,
    /// The client showed a certificate, and the handshake verified it.
    pub has_certificate: bool,
}

pub struct Routes {
    site: Arc<dyn Site>,
    renders: FairQueue,
    password_checks: FairQueue,
}

impl Routes {
    pub fn new(site: Arc<dyn Site>) -> Self {
        Self {
            site,
            renders: FairQueue::new(RENDERS_AT_ONCE),
            password_checks: FairQueue::new(1),
        }
    }

    pub async fn respond(&self, request: Request<Incoming>, connection: &Connection) -> Response {
        connection.client.note_request();
        let mut response = self.route(&request.into_parts().0, connection).await;
        for (name, value) in [
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_SECURITY_POLICY, &CONTENT_SECURITY_POLICY),
            (header::REFERRER_POLICY, "no-referrer"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ] {
            response = with(response, name, value);
        }
        response
            .headers_mut()
            .extend(connection.policy.headers.clone());
        response
    }

    async fn route(&self, request: &Parts, connection: &Connection) -> Response {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return with(
                plain(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "only GET and HEAD are served\n",
                ),
                header::ALLOW,
                "GET, HEAD",
            );
        }
        // The kubelet has neither a certificate nor a password.
        match request.uri.path() {
            "/livez" => return plain(StatusCode::OK, "ok\n"),
            "/readyz" if self.site.ready() => return plain(StatusCode::OK, "ok\n"),
            "/readyz" => {
                return plain(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "not ready: the first lists from the API server are not done\n",
                );
            }
            _ => {}
        }
        if connection.policy.needs_certificate && !connection.has_certificate {
            return plain(StatusCode::FORBIDDEN, "a client certificate is required\n");
        }
        let answer = match connection
            .policy
            .users
            .check(&request.headers, &self.password_checks, &connection.client)
            .await
        {
            Authentication::Granted if request.uri.path() == "/metrics" => {
                self.metrics(request, &connection.client).await
            }
            Authentication::Granted => self.page(request, &connection.client).await,
            Authentication::Denied => Some(with(
                plain(
                    StatusCode::UNAUTHORIZED,
                    "a valid user name and password are required\n",
                ),
                header::WWW_AUTHENTICATE,
                r#"Basic realm="cronjob-exporter", charset="UTF-8""#,
            )),
            Authentication::Overloaded => None,
        };
        answer.unwrap_or_else(|| {
            with(
                plain(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "too many requests at once; try again\n",
                ),
                header::RETRY_AFTER,
                "1",
            )
        })
    }

    /// `None` when no permit came.
    async fn metrics(&self, request: &Parts, client: &Arc<Client>) -> Option<Response> {
        let format = negotiate::format(&request.headers);
        let gzip = negotiate::gzip(&request.headers);
        let content_type = match format {
            Format::Prometheus => "text/plain; version=0.0.4; charset=utf-8",
            Format::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
        };
        if request.method == Method::HEAD {
            return Some(streamed(Either::Left(Full::default()), content_type, gzip));
        }
        let (site, busy) = (self.site.clone(), Busy::new(client));
        let permit = self.renders.wait(client).await?;
        let body = stream::start(permit, busy, gzip, move |out| {
            site.write_metrics(format, out)
        });
        Some(streamed(Either::Right(body), content_type, gzip))
    }

    /// `None` when no permit came.
    async fn page(&self, request: &Parts, client: &Arc<Client>) -> Option<Response> {
        let (site, uri, busy) = (self.site.clone(), request.uri.clone(), Busy::new(client));
        let permit = self.renders.wait(client).await?;
        // The permit goes along, so that a client which hangs up does not free it before the work ends.
        let rendered = tokio::task::spawn_blocking(move || {
            (site.page(uri.path(), uri.query().unwrap_or("")), permit)
        });
        Some(match rendered.await {
            Ok((Some(page), permit)) => {
                let gzip = negotiate::gzip(&request.headers);
                let content_type = page.content_type;
                let body = stream::start(permit, busy, gzip, move |out| out.write_str(&page.text));
                let mut response = streamed(Either::Right(body), content_type, gzip);
                *response.status_mut() =
                    StatusCode::from_u16(page.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
                response
            }
            Ok((None, _)) => plain(
                StatusCode::NOT_FOUND,
                "not found; try /, /metrics, /api/status, /livez or /readyz\n",
            ),
            Err(_) => plain(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the page could not be rendered; see the exporter's log\n",
            ),
        })
    }
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    let mut response = Response::new(Either::Left(Full::from(text)));
    *response.status_mut() = status;
    with(response, header::CONTENT_TYPE, "text/plain; charset=utf-8")
}

fn streamed(body: Either<Full<Bytes>, Chunks>, content_type: &'static str, gzip: bool) -> Response {
    let response = with(Response::new(body), header::CONTENT_TYPE, content_type);
    let response = with(response, header::VARY, "Accept, Accept-Encoding");
    if gzip {
        with(response, header::CONTENT_ENCODING, "gzip")
    } else {
        response
    }
}

fn with(mut response: Response, name: header::HeaderName, value: &'static str) -> Response {
    response
        .headers_mut()
        .insert(name, HeaderValue::from_static(value));
    response
}
