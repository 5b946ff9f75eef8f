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
    let mut writer = Writer::default();
    let cronjobs = records.iter().map(|kept| writer.cronjob(kept)).collect();
    let outlook = outlook.as_ref().map(|it| writer.outlook(it));
    let part = v1::Part {
        stamp: stamp.clone(),
        words: writer.words,
        cronjobs,
    };
    let head = format!("{MAGIC}{VERSION}\n").into_bytes();
    let mut packer = ZlibEncoder::new(head, Compression::default());
    let packed = postcard::to_stdvec(&(part, outlook)).map_err(std::io::Error::other);
    (packed
        .and_then(|plain| packer.write_all(&plain))
        .and_then(|()| packer.finish()))
    .expect("memory takes any write")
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
    let (part, rest) = postcard::take_from_bytes::<v1::Part>(&plain)
        .ok()
        .filter(|_| (size as u64) < LARGEST_PART)?;
    let outlook = match version {
        1 => None,
        _ => postcard::from_bytes(rest).ok()?,
    };
    let reader = Reader { words: &part.words };
    let records = part.cronjobs.into_iter().map(|it| reader.cronjob(it));
    Some(Saved {
        stamp: part.stamp,
        records: records.collect::<Option<_>>()?,
        outlook: if_any(outlook, |it| reader.outlook(it))?,
    })
}
