//! YAML or JSON as a tree with positions, read the way that kubectl reads it.
//!
//! It is built from the parser's events, so that no error can quote the file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;
use serde_saphyr::granit_parser::{
    ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, StrInput,
};

use super::finding::{Finding, LineColumn};

const DEEPEST: usize = 200;
/// Aliases may add this many bytes, and ten times the size of the file.
const FREE_EXPANSION: usize = 4 << 20;

#[derive(Clone)]
pub struct Node<'a> {
    pub at: LineColumn,
    pub content: Content<'a>,
}

#[derive(Clone)]
pub enum Content<'a> {
    Quoted(Cow<'a, str>),
    /// Its spelling decides its type.
    Plain(Cow<'a, str>),
    List(Rc<[Node<'a>]>),
    /// With merges applied. Of equal keys the last one counts.
    Map(Rc<[(Node<'a>, Node<'a>)]>),
}

impl<'a> Node<'a> {
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Quoted(text) | Content::Plain(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(Self, Self)] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The key and the value at a path such as `spec.schedule`. Null is the same as none.
    pub fn entry(&self, path: &str) -> Option<&(Self, Self)> {
        let (parent, name) = match path.rsplit_once('.') {
            Some((parent, name)) => (self.get(parent)?, name),
            None => (self, path),
        };
        let entry = parent
            .entries()
            .iter()
            .rfind(|(key, _)| key.text() == Some(name));
        entry.filter(|(_, value)| !value.is_null())
    }

    pub fn get(&self, path: &str) -> Option<&Self> {
        Some(&self.entry(path)?.1)
    }

    pub fn entries_of(&self, path: &str) -> &[(Self, Self)] {
        self.get(path).map_or(&[], Self::entries)
    }

    /// Where a scalar stands, or the key of anything longer; or else the nearest field around it.
    pub fn position_of(&self, path: &str) -> LineColumn {
        match (self.entry(path), path.rsplit_once('.')) {
            (Some((_, value)), _) if value.text().is_some() => value.at,
            (Some((key, _)), _) => key.at,
            (None, Some((parent, _))) => self.position_of(parent),
            (None, None) => self.at,
        }
    }

    fn is_null(&self) -> bool {
        matches!(&self.content, Content::Plain(text) if ["", "~", "null", "Null", "NULL"].contains(&&**text))
    }

    /// Typed by YAML 1.1, in which `yes` is true and `010` is 8. A list or a map is left empty.
    pub fn shallow_json(&self) -> Value {
        match &self.content {
            Content::Quoted(text) => Value::from(&**text),
            Content::List(_) => Value::Array(Vec::new()),
            Content::Map(_) => Value::Object(serde_json::Map::new()),
            Content::Plain(text) => match &**text {
                _ if self.is_null() => Value::Null,
                "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On"
                | "ON" => true.into(),
                "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off"
                | "OFF" => false.into(),
                text => number(text).unwrap_or_else(|| text.into()),
            },
        }
    }
}

fn number(text: &str) -> Option<Value> {
    let text = text
        .starts_with(|it: char| it.is_ascii_digit() || "+-.".contains(it))
        .then(|| text.replace('_', ""))?;
    let radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let whole =
        |(prefix, radix)| i64::from_str_radix(text.strip_prefix::<&str>(prefix)?, radix).ok();
    // `0-5` has the octal prefix too.
    if let Some(whole) = radixes
        .into_iter()
        .find_map(whole)
        .filter(|_| !text[1..].contains(['+', '-']))
    {
        return Some(whole.into());
    }
    // On its way through JSON, `300.0` becomes an integer.
    let real = text.parse().ok().filter(|real: &f64| real.is_finite())?;
    let is_whole = real.fract() == 0.0 && real.abs() < i64::MAX as f64;
    Some(if is_whole {
        (real as i64).into()
    } else {
        real.into()
    })
}

/// Yields each document, and nothing of use after an error.
pub struct Documents<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// Where the parser began, also in bytes.
    origin: (LineColumn, usize),
    /// Each anchored node, with its size.
    anchors: HashMap<usize, (Node<'a>, usize)>,
    /// Of all nodes so far, with aliases expanded: their text, and a byte for each.
    size: usize,
}

impl<'a> Iterator for Documents<'a> {
    type Item = Result<Node<'a>, Box<Finding>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.anchors.clear();
        self.node(0).transpose()
    }
}

impl<'a> Documents<'a> {
    pub fn of(text: &'a str) -> Self {
        Self {
            text,
            parser: Parser::new_from_str(text),
            origin: (LineColumn::START, 0),
            anchors: HashMap::new(),
            size: 0,
        }
    }

    /// `None` at the end of a list, a map or the file.
    fn node(&mut self, depth: usize) -> Result<Option<Node<'a>>, Box<Finding>> {
        let (event, span) = loop {
            match self.parser.next_event() {
                None | Some(Ok((Event::SequenceEnd | Event::MappingEnd, _))) => return Ok(None),
                Some(Ok(found)) if found.0.is_node() => break found,
                Some(Ok(_)) => {}
                Some(Err(error)) => self.resume(&error).ok_or_else(|| self.refusal(&error))?,
            }
        };
        let (at, anchor, size_before) = (self.locate(&span.start), event.anchor_id(), self.size);
        if depth > DEEPEST {
            return Err(too_deep(at));
        }
        self.size += 1;
        let content = match event {
            Event::Scalar(text, style, _, tag) => {
                self.size += text.len();
                match style == ScalarStyle::Plain
                    && !tag.is_some_and(|it| it.is_yaml_core_schema_tag("str"))
                {
                    true => Content::Plain(text),
                    false => Content::Quoted(text),
                }
            }
            Event::Alias(anchor) => self.expand(anchor, at)?,
            Event::SequenceStart(..) => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                Content::List(items.collect::<Result<_, _>>()?)
            }
            _ => self.map(depth)?,
        };
        let node = Node { at, content };
        if let Some(anchor) = anchor {
            self.anchors
                .insert(anchor, (node.clone(), self.size - size_before));
        }
        Ok(Some(node))
    }

    fn map(&mut self, depth: usize) -> Result<Content<'a>, Box<Finding>> {
        let mut entries = Vec::new();
        while let Some(key) = self.node(depth + 1)? {
            // `{{ .Values.name }}` is good YAML: a map whose key is a map.
            if key.text().is_none() {
                return Err(self.malformed(key.at, "a key is a list or a map"));
            }
            let Some(value) = self.node(depth + 1)? else {
                break;
            };
            if matches!(&key.content, Content::Plain(text) if text == "<<") {
                let maps = value.items().iter().rev().chain([&value]);
                entries.extend(maps.flat_map(Node::entries).cloned());
            } else {
                entries.push((key, value));
            }
        }
        Ok(Content::Map(entries.into()))
    }

    fn expand(&mut self, anchor: usize, at: LineColumn) -> Result<Content<'a>, Box<Finding>> {
        let Some((node, size)) = self.anchors.get(&anchor) else {
            return Err(self.malformed(at, "an alias stands inside its own anchor"));
        };
        self.size += size;
        if self.size > 10 * self.text.len() + FREE_EXPANSION {
            let message = "Its aliases expand it past the limit of ten times its size plus 4 MiB.";
            return Err(Finding::unreadable(at, message, "Use fewer aliases.").into());
        }
        Ok(node.content.clone())
    }

    /// JSON objects may follow each other with no `---` between them, as jq prints them.
    fn resume(&mut self, error: &ScanError) -> Option<()> {
        let offset = self.origin.1 + error.marker().byte_offset()?;
        let rest = self.text.get(offset..)?;
        (*error.kind() == ErrorKind::ExpectedDocumentStart && rest.starts_with('{')).then(|| {
            self.origin = (self.locate(error.marker()), offset);
            self.parser = Parser::new_from_str(rest);
        })
    }

    fn locate(&self, marker: &Marker) -> LineColumn {
        let (LineColumn { line, column }, lines) = (self.origin.0, marker.line() as u32 - 1);
        LineColumn {
            line: line + lines,
            column: marker.col() as u32 + if lines == 0 { column } else { 1 },
        }
    }

    fn refusal(&self, error: &ScanError) -> Box<Finding> {
        let at = self.locate(error.marker());
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => too_deep(at),
            // Its own message has the character, which may be a secret's first.
            ErrorKind::UnexpectedCharacter { .. } => {
                self.malformed(at, "no value can begin with this character")
            }
            kind => self.malformed(at, &kind.to_string()),
        }
    }

    fn malformed(&self, at: LineColumn, why: &str) -> Box<Finding> {
        // The parser can stumble a line or two after the cause.
        let near = (1..)
            .zip(self.text.lines())
            .skip((at.line as usize).saturating_sub(3))
            .take_while(|it| it.0 <= at.line);
        let mut remedy = "Correct the syntax.";
        for (line, text) in near {
            if let Some(offset) = text.find("{{").or(text.find("{%")) {
                let before = &text[..offset];
                let column = before.chars().count() as u32 + 1;
                // A rendered manifest can have braces too, in a string.
                let is_cause = if line == at.line {
                    column <= at.column
                } else {
                    !before.contains(['"', '\''])
                };
                if is_cause {
                    return Finding::template(LineColumn { line, column }).into();
                }
            }
            let value = text.trim().strip_prefix("schedule:").unwrap_or_default();
            if value.trim().starts_with(['*', '@', '?']) {
                remedy = "Put the schedule in quotes.";
            }
        }
        Finding::unreadable(at, format!("This is neither YAML nor JSON: {why}."), remedy).into()
    }
}

fn too_deep(at: LineColumn) -> Box<Finding> {
    let message = format!("It is nested past the limit of {DEEPEST} levels.");
    Finding::unreadable(at, message, "Flatten it.").into()
}
