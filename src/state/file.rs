//! The state in one file: the head, any shards, and then any newer heads, each after its length.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use bytes::Bytes;

use super::fault::StateFault;
use super::format::{SHARDS, Unreadable};

const LARGEST_FILE: u64 = 256 << 20;

#[derive(Default)]
pub struct Contents {
    pub head: Vec<u8>,
    pub shards: Vec<Bytes>,
    /// Without what a crash has left of a last head.
    pub length: u64,
}

pub fn read(path: &Path) -> Result<Contents, StateFault> {
    let mut bytes = Vec::new();
    match fs::metadata(path).map(|it| it.is_file()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Contents::default()),
        // A device would be replaced, and a pipe would never end.
        Ok(false) => return Err(io::Error::other("it is no plain file").into()),
        _ => File::open(path)?
            .take(LARGEST_FILE)
            .read_to_end(&mut bytes)?,
    };
    let bytes = Bytes::from(bytes);
    let (mut rest, mut parts) = (&bytes[..], Vec::new());
    while let Some((length, after)) = rest.split_first_chunk()
        && let Some((part, after)) = after.split_at_checked(u32::from_be_bytes(*length) as usize)
        && !part.is_empty()
    {
        parts.push(part);
        rest = after;
    }
    let (head, shards) = match parts[..] {
        [] if rest.is_empty() => return Ok(Contents::default()),
        [head] if rest.is_empty() => (head, &[][..]),
        [first, ref others @ ..] if others.len() >= SHARDS => {
            let (shards, newer) = others.split_at(SHARDS);
            (*newer.last().unwrap_or(&first), shards)
        }
        _ => return Err(Unreadable::Damaged.into()),
    };
    Ok(Contents {
        head: head.to_vec(),
        shards: shards.iter().map(|shard| bytes.slice_ref(shard)).collect(),
        length: (bytes.len() - rest.len()) as u64,
    })
}

fn put(mut file: &File, parts: &[&[u8]]) -> io::Result<()> {
    for part in parts {
        file.write_all(&(part.len() as u32).to_be_bytes())?;
        file.write_all(part)?;
    }
    file.sync_data()
}

/// A reader finds the old file or the new one, whatever happens meanwhile.
pub fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let draft = tempfile::Builder::new()
        .prefix(".cronjob-exporter")
        .tempfile_in(folder)?;
    put(draft.as_file(), parts)?;
    Ok(draft.persist(path).map(drop)?)
}

/// Spares a large state from being written whole for each failure.
pub fn append(path: &Path, length: u64, head: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    file.set_len(length)?;
    file.seek(SeekFrom::End(0))?;
    put(&file, &[head])
}
