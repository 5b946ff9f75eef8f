//! The page at `/`: the fleet or, with `?namespace=…&cronjob=…`, one CronJob.
//!
//! Every link is a bare query, so the page works under any path that a proxy gives it.

mod cronjob;
mod fleet;

use askama::Template;

use crate::Timestamp;
use crate::cluster::fresh_for;
use crate::duration::brief;
use crate::exporter::Exporter;
use crate::facts::{Id, Resource};
use crate::schedule::Zone;
use crate::sentences::printable;
use crate::server::Page;

pub fn render(exporter: &Exporter, query: &str) -> Page {
    let query = Query::parse(query);
    let frame = Frame::of(exporter);
    if query.cronjob.is_empty() {
        fleet::render(exporter, frame, query)
    } else {
        cronjob::render(exporter, frame, &Id::new(&query.namespace, &query.cronjob))
    }
}

/// An empty field is not set.
#[derive(Clone, Default)]
struct Query {
    text: String,
    namespace: String,
    problem: String,
    cronjob: String,
    page: String,
}

impl Query {
    fn parse(query: &str) -> Self {
        let field = |name: &str| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            let value = pairs.find(|(key, _)| key == name).unwrap_or_default().1;
            printable(&value).trim().to_lowercase()
        };
        Self {
            text: field("q"),
            namespace: field("namespace"),
            problem: field("problem"),
            cronjob: field("cronjob"),
            page: field("page"),
        }
    }

    fn link(&self) -> String {
        let fields = [
            ("q", &self.text),
            ("namespace", &self.namespace),
            ("problem", &self.problem),
            ("cronjob", &self.cronjob),
            ("page", &self.page),
        ];
        let set = fields.iter().filter(|(_, value)| !value.is_empty());
        let mut query = form_urlencoded::Serializer::new(String::new());
        format!("?{}", query.extend_pairs(set).finish())
    }
}

/// What every page says about the view itself.
struct Frame {
    now: Timestamp,
    demo: bool,
    ready: bool,
    /// How long ago the view was last proven current, once that is too long.
    blind_for: Option<String>,
}

impl Frame {
    fn of(exporter: &Exporter) -> Self {
        let fleet = exporter.fleet.lock();
        let now = exporter.clock.now();
        let overdue =
            |resource| Some(now - fleet.proven(resource)?).filter(|&age| age > fresh_for(resource));
        Self {
            now,
            demo: exporter.demo,
            ready: fleet.ready(),
            blind_for: overdue(Resource::CronJobs)
                .max(overdue(Resource::Jobs))
                .map(brief),
        }
    }

    fn time(&self) -> String {
        let time = Zone::utc().local(self.now);
        time.format("%Y-%m-%d %H:%M:%S UTC").to_string()
    }
}

fn page(status: u16, template: &impl Template) -> Page {
    let html = template.render().expect("writing to a String cannot fail");
    Page { status, html }
}
