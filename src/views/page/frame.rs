//! What all pages share.

use askama::Template;

use crate::core::schedule::Zone;
use crate::core::time::Timestamp;
use crate::views::reply::Reply;

/// Inline in every page. The server allows it by its hash, and no other script.
pub const SCRIPT: &str = include_str!("../../../templates/refresh.js");

/// What every page says about the view itself.
pub struct Frame {
    pub now: Timestamp,
    pub demo: bool,
    pub ready: bool,
    /// How long ago the view was last proven current, once that is too long.
    pub blind_for: Option<String>,
    /// Takes the place of that with `--namespaces`.
    pub blind_namespaces: Vec<String>,
}

impl Frame {
    pub fn time(&self) -> String {
        let time = Zone::utc().local(self.now);
        time.format("%Y-%m-%d %H:%M:%S UTC").to_string()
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
