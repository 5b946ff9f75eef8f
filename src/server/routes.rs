//! Answers one request.

use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderValue, Method, Request, StatusCode, header, request::Parts};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use ring::digest::{SHA256, digest};
use tokio::time::{Instant, error::Elapsed, timeout};

use super::{
    basic_auth::Passwords,
    clients::Client,
    negotiate,
    permits::{MAX_WAIT, Permits},
    scrapes::Scrapes,
    site::Site,
    stream::{self, Chunks, Recipient},
    web_config::WebPolicy,
};
use crate::views::metrics::Format;
use crate::views::page;

const NOT_READY: &str = "not ready: the first lists from the API server are not done\n";
const NOT_FOUND: &str =
    "not found; try /, /metrics, /api/status, /alerts/runbooks/NAME.md, /livez or /readyz\n";
const NO_PASSWORD: &str = "a valid user name and password are required\n";
const OVERLOADED: &str = "too many requests at once; try again\n";
const PAGE_FAILED: &str = "the page could not be rendered; see the exporter's log\n";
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
    passwords: Passwords,
    scrapes: Arc<Scrapes>,
    /// Apart from the scrapes' permits, so that no page holds up Prometheus.
    pages: Permits,
}

impl Routes {
    pub fn new(site: Arc<dyn Site>) -> Self {
        Self {
            site,
            passwords: Passwords::new(),
            scrapes: Scrapes::new(),
            pages: Permits::new(1),
        }
    }

    pub async fn respond(&self, request: Request<Incoming>, connection: &Connection) -> Response {
        connection.client.last_active.send_replace(Instant::now());
        let routed = self.route(&request.into_parts().0, connection).await;
        let mut response = routed.unwrap_or_else(|_| {
            let refusal = plain(StatusCode::SERVICE_UNAVAILABLE, OVERLOADED);
            with(refusal, header::RETRY_AFTER, "1")
        });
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

    async fn route(&self, request: &Parts, connection: &Connection) -> Result<Response, Elapsed> {
        let (policy, client) = (&connection.policy, &connection.client);
        Ok(match request.uri.path() {
            _ if !matches!(request.method, Method::GET | Method::HEAD) => {
                let refusal = plain(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "only GET and HEAD are served\n",
                );
                with(refusal, header::ALLOW, "GET, HEAD")
            }
            // The kubelet has neither a certificate nor a password.
            "/readyz" if !self.site.ready() => plain(StatusCode::SERVICE_UNAVAILABLE, NOT_READY),
            "/livez" | "/readyz" => plain(StatusCode::OK, "ok\n"),
            _ if policy.needs_certificate && !connection.has_certificate => {
                plain(StatusCode::FORBIDDEN, "a client certificate is required\n")
            }
            _ if !(self.passwords.check(&policy.users, &request.headers)).await? => with(
                plain(StatusCode::UNAUTHORIZED, NO_PASSWORD),
                header::WWW_AUTHENTICATE,
                r#"Basic realm="cronjob-exporter", charset="UTF-8""#,
            ),
            "/metrics" => self.metrics(request, client),
            _ => self.page(request, client).await?,
        })
    }

    fn metrics(&self, request: &Parts, client: &Client) -> Response {
        let format = negotiate::format(&request.headers);
        let gzip = negotiate::gzip(&request.headers);
        let content_type = match format {
            Format::Prometheus => "text/plain; version=0.0.4; charset=utf-8",
            Format::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
        };
        let (recipient, body) = Recipient::with_body(client);
        if request.method == Method::GET {
            (self.scrapes.clone()).join(self.site.clone(), format, gzip, recipient);
        }
        streamed(body, content_type, gzip)
    }

    async fn page(&self, request: &Parts, client: &Client) -> Result<Response, Elapsed> {
        let permit = timeout(MAX_WAIT, self.pages.take()).await?;
        let (site, uri) = (self.site.clone(), request.uri.clone());
        let (recipient, body) = Recipient::with_body(client);
        // The permit goes along, so that a client which hangs up does not free it before the work ends.
        let rendered = tokio::task::spawn_blocking(move || {
            (site.page(uri.path(), uri.query().unwrap_or("")), permit)
        });
        Ok(match rendered.await {
            Ok((Some(page), permit)) => {
                let gzip = negotiate::gzip(&request.headers);
                let mut response = streamed(body, page.content_type, gzip);
                *response.status_mut() =
                    StatusCode::from_u16(page.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
                stream::start(permit, vec![recipient], gzip, move |out| {
                    out.write_str(&page.text)
                });
                response
            }
            Ok((None, _)) => plain(StatusCode::NOT_FOUND, NOT_FOUND),
            Err(_) => plain(StatusCode::INTERNAL_SERVER_ERROR, PAGE_FAILED),
        })
    }
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    let mut response = Response::new(Either::Left(Full::from(text)));
    *response.status_mut() = status;
    with(response, header::CONTENT_TYPE, "text/plain; charset=utf-8")
}

fn streamed(body: Chunks, content_type: &'static str, gzip: bool) -> Response {
    let response = Response::new(Either::Right(body));
    let response = with(response, header::CONTENT_TYPE, content_type);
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
