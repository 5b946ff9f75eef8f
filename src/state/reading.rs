//! Reads the parts of a saved state.

use bytes::Bytes;

use super::fault::StateFault;
use super::format::{self, SHARDS, Saved};
use super::home::{Head, Home, off_thread};

pub(super) async fn decode(part: Bytes, head: &Head) -> Result<Saved, StateFault> {
    if part.is_empty() {
        return Ok(Saved::default());
    }
    let saved = off_thread(move || format::decode(&part)).await??;
    match head.cluster.as_ref() == Some(&saved.stamp.cluster) {
        true => Ok(saved),
        false => Err(StateFault::OtherCluster),
    }
}

/// Reads it all once, for a command. The head comes last. Returns whether anything is saved there.
pub async fn load(home: &Home, mut take: impl FnMut(Saved)) -> Result<bool, StateFault> {
    let mut head = home.head().await?;
    let saved = decode(head.part.clone().into(), &head).await?;
    for nth in (0..SHARDS).filter(|_| saved.stamp.shards.is_some()) {
        take(decode(home.shard(&mut head, nth).await?, &head).await?);
    }
    take(saved);
    Ok(!head.part.is_empty())
}
