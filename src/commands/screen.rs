//! Output for a terminal or a pipe. Whatever goes in comes out as plain text.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::core::text::{printable, shortened};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub type Cell = (Style, String);

pub fn plain(text: impl Into<String>) -> Cell {
    (PLAIN, text.into())
}

#[derive(Default)]
pub struct Screen(String);

impl Screen {
    /// For JSON or CSV, which has made its own text harmless.
    pub fn verbatim(text: String) -> Self {
        Self(text)
    }

    pub fn line(&mut self, indent: usize, cell: Cell) {
        self.table(indent, &[vec![cell]]);
    }

    /// Never cut short, which could make it another command.
    pub fn command(&mut self, text: &str) {
        self.0 += &format!("  {}\n", shortened(text, usize::MAX));
    }

    pub fn heading(&mut self, text: &str) {
        self.0.push('\n');
        self.line(0, (BOLD, text.into()));
    }

    /// Columns set three spaces apart, as kubectl sets them.
    pub fn table(&mut self, indent: usize, rows: &[Vec<Cell>]) {
        let width = |(_, text): &Cell| printable(text).chars().count();
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest = |column| {
            rows.iter()
                .filter_map(|row| row.get(column).map(width))
                .max()
        };
        let widths: Vec<usize> = (0..columns).filter_map(widest).collect();
        for row in rows {
            let mut gap = indent;
            for (cell @ (style, text), column_width) in row.iter().zip(&widths) {
                if !text.is_empty() {
                    let spaces = std::mem::take(&mut gap);
                    self.0 += &format!("{:spaces$}{style}{}{style:#}", "", printable(text));
                }
                gap += column_width - width(cell) + 3;
            }
            self.0.push('\n');
        }
    }

    /// Colours only a terminal, and not under `NO_COLOR`. A reader that has left is no error.
    pub fn print(&self) -> io::Result<()> {
        match anstream::stdout().write_all(self.0.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        }
    }
}

/// One line on standard error.
pub fn note(text: &str) {
    _ = writeln!(io::stderr(), "{}", printable(text));
}

/// One word of a shell command.
pub fn quoted(text: &str) -> String {
    shlex::try_quote(&printable(text))
        .unwrap_or_default()
        .into_owned()
}
