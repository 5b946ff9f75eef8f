//! One part of the saved state: a line with the version, then postcard in zlib.

mod outlook;
mod reader;
mod span;
mod v1;
mod v2;
mod writer;

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde::Serialize;

use crate::core::fleet::{Outlook, Retained};
use reader::{Reader, if_any};
pub use v1::Stamp;
use writer::Writer;

/// Those of a large fleet, whatever its size.
pub const SHARDS: usize = 8;
const MAGIC: &str = "cronjob-exporter state ";
const VERSION: u32 = 2;
/// Unpacked. A part of 100,000 full records has under half of this.
const LARGEST_PART: u64 = 64 << 20;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged, cut short, or no saved state at all")]
    Damaged,
    #[error("it has format {0}, which only a newer release reads")]
    Newer(u32),
}

#[derive(Debug, Default, PartialEq)]
pub struct Saved {
    pub stamp: Stamp,
    pub records: Vec<Retained>,
    /// Only in the head.
    pub outlook: Option<Outlook>,
}

pub fn encode(
    Saved {
        stamp,
        records,
        outlook,
    }: &Saved,
) -> Vec<u8> {
    // One record at a time, since its saved form takes several times its memory.
    let (mut writer, mut rest) = (Writer::default(), Vec::new());
    for kept in records {
        rest = append(&writer.cronjob(kept), rest);
    }
    rest = append(&outlook.as_ref().map(|it| writer.outlook(it)), rest);
    let opening = v1::Opening {
        stamp: stamp.clone(),
        words: writer.words,
        cronjobs: records.len(),
    };
    let head = format!("{MAGIC}{VERSION}\n").into_bytes();
    let mut packer = ZlibEncoder::new(head, Compression::default());
    (packer.write_all(&append(&opening, Vec::new())))
        .and_then(|()| packer.write_all(&rest))
        .and_then(|()| packer.finish())
        .expect("memory takes any write")
}

fn append(value: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("memory takes any write")
}

pub fn decode(bytes: &[u8]) -> Result<Saved, Unreadable> {
    match split(bytes) {
        Some((version @ 1..=VERSION, packed)) => unpack(version, packed).ok_or(Unreadable::Damaged),
        Some((newer, _)) if newer > VERSION => Err(Unreadable::Newer(newer)),
        _ => Err(Unreadable::Damaged),
    }
}

fn split(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let rest = bytes.strip_prefix(MAGIC.as_bytes())?;
    let (version, packed) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')?);
    Some((str::from_utf8(version).ok()?.parse().ok()?, &packed[1..]))
}

fn unpack(version: u32, packed: &[u8]) -> Option<Saved> {
    let mut plain = Vec::new();
    let size = ZlibDecoder::new(packed)
        .take(LARGEST_PART)
        .read_to_end(&mut plain)
        .ok()?;
    let (opening, mut rest) = postcard::take_from_bytes::<v1::Opening>(&plain)
        .ok()
        .filter(|_| (size as u64) < LARGEST_PART)?;
    let (reader, mut records) = (
        Reader {
            words: &opening.words,
        },
        Vec::new(),
    );
    for _ in 0..opening.cronjobs {
        let saved;
        (saved, rest) = postcard::take_from_bytes(rest).ok()?;
        records.push(reader.cronjob(saved)?);
    }
    let outlook = match version {
        1 => None,
        _ => postcard::from_bytes(rest).ok()?,
    };
    Some(Saved {
        stamp: opening.stamp,
        records,
        outlook: if_any(outlook, |it| reader.outlook(it))?,
    })
}
