//! What all pages share.

use askama::Template;

use crate::core::duration::brief;
use crate::core::schedule::Zone;
use crate::core::time::{FRESH_FOR, Timestamp};
use crate::views::reply::Reply;

/// Inline in every page. The server allows it by its hash, and no other script.
pub const SCRIPT: &str = include_str!("../../../templates/refresh.js");

/// What every page says about the view itself.
pub struct Frame {
    pub now: Timestamp,
    /// The newest watermark, once there is one.
    pub as_of: Option<Timestamp>,
    pub demo: bool,
    pub ready: bool,
    /// Those of `--namespaces` that are not in view.
    pub blind_namespaces: Vec<String>,
}

impl Frame {
    pub fn time(&self) -> String {
        let time = Zone::utc().local(self.as_of.unwrap_or(self.now));
        time.format("As of %Y-%m-%d %H:%M:%S UTC").to_string()
    }

    /// How long ago any view was last proven current, once that is too long.
    pub fn blind_for(&self) -> Option<String> {
        Some(self.now - self.as_of?)
            .filter(|&age| age > FRESH_FOR)
            .map(brief)
    }

    pub fn sees(&self, namespace: &str) -> bool {
        self.ready
            && self.blind_for().is_none()
            && self.blind_namespaces.iter().all(|it| it != namespace)
    }

    pub fn sees_all(&self) -> bool {
        self.ready && self.blind_for().is_none() && self.blind_namespaces.is_empty()
    }
}

pub fn page(status: u16, template: &impl Template) -> Reply {
    let text = template.render().expect("writing to a String cannot fail");
    Reply {
        status,
        content_type: "text/html; charset=utf-8",
        text,
    }
}
