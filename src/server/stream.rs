//! Carries text from a blocking renderer to its clients in chunks, at their pace.

use std::{
    fmt,
    io::{self, BufWriter, ErrorKind, Write},
    time::Duration,
};

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use futures_util::stream::poll_fn;
use http_body_util::{BodyExt, StreamBody, combinators::BoxBody};
use hyper::body::Frame;
use tokio::{
    runtime::Handle,
    sync::mpsc,
    time::{Instant, timeout},
};

use super::{clients::Client, permits::Permit};

/// Large enough to make the hand-over cheap, small enough to stay in the CPU's cache.
const CHUNK: usize = 64 * 1024;
const CHUNKS_IN_FLIGHT: usize = 4;
/// How long a client may keep its render waiting, in total, so that dribbling gains nothing.
const PATIENCE: Duration = Duration::from_secs(60);
/// The same, while that holds up another client.
const PATIENCE_WHEN_WANTED: Duration = Duration::from_secs(1);
/// Waiting is counted in whole steps. A client that takes a chunk within one keeps pace, at 6 MB/s.
const STEP: Duration = Duration::from_millis(10);

pub type Chunks = BoxBody<Bytes, io::Error>;

/// A client that takes a render.
pub struct Recipient {
    /// `None` marks the end. Without it the client sees a broken answer, never a short one.
    chunks: mpsc::Sender<Option<Bytes>>,
    client: Client,
    waited_for: Duration,
}

impl Recipient {
    pub fn with_body(client: &Client) -> (Self, Chunks) {
        let (chunks, mut receiver) = mpsc::channel(CHUNKS_IN_FLIGHT);
        let recipient = Self {
            chunks,
            client: client.clone(),
            waited_for: Duration::ZERO,
        };
        let frames = poll_fn(move |context| {
            receiver.poll_recv(context).map(|message| match message {
                Some(chunk) => chunk.map(|bytes| Ok(Frame::data(bytes))),
                None => Some(Err(io::Error::other("the render did not finish"))),
            })
        });
        (recipient, StreamBody::new(frames).boxed())
    }

    pub fn is_connected(&self) -> bool {
        !self.chunks.is_closed()
    }
}

impl Drop for Recipient {
    /// The answer's end is still in buffers, and would be lost if the client were the next to be pushed out.
    fn drop(&mut self) {
        self.client.last_active.send_replace(Instant::now());
    }
}

/// Runs `render` on a blocking thread, which holds `permit` until the recipients have taken the last chunk.
pub fn start(
    permit: Permit,
    recipients: Vec<Recipient>,
    gzip: bool,
    render: impl FnOnce(&mut dyn fmt::Write) -> fmt::Result + Send + 'static,
) {
    tokio::task::spawn_blocking(move || {
        let mut outlet = Outlet { permit, recipients };
        if gzip {
            let chunks = BufWriter::with_capacity(CHUNK, &mut outlet);
            let mut encoder = GzEncoder::new(chunks, Compression::fast());
            write_text(&mut encoder, render)?;
            encoder.finish()?.flush()?;
        } else {
            write_text(&mut outlet, render)?;
        }
        // Draining first keeps clients that do not read from each holding a full channel.
        outlet.send(None, CHUNKS_IN_FLIGHT)
    });
}

fn write_text(
    sink: &mut dyn Write,
    render: impl FnOnce(&mut dyn fmt::Write) -> fmt::Result,
) -> io::Result<()> {
    let mut text = Text(BufWriter::with_capacity(CHUNK, sink));
    render(&mut text).map_err(io::Error::other)?;
    text.0.into_inner()?;
    Ok(())
}

/// Gathers a renderer's pieces into chunks.
struct Text<'a>(BufWriter<&'a mut dyn Write>);

impl fmt::Write for Text<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0.write_all(piece.as_bytes()).map_err(|_| fmt::Error)
    }
}

struct Outlet {
    permit: Permit,
    recipients: Vec<Recipient>,
}

impl Outlet {
    /// Waits until each recipient has `room` for so many chunks, or is dismissed. Fails when none is left.
    fn send(&mut self, chunk: Option<Bytes>, room: usize) -> io::Result<()> {
        while let Some(slow) = self
            .recipients
            .iter()
            .find(|it| it.chunks.capacity() < room)
        {
            let wait = async { timeout(STEP, slow.chunks.reserve_many(room)).await.is_err() };
            if Handle::current().block_on(wait) {
                self.charge_step();
            }
            self.recipients.retain(Recipient::is_connected);
        }
        (self.recipients).retain(|recipient| recipient.chunks.try_send(chunk.clone()).is_ok());
        match self.recipients.is_empty() {
            true => Err(ErrorKind::BrokenPipe.into()),
            false => Ok(()),
        }
    }

    /// All who are behind pay for the wait, so that they run out of time together.
    fn charge_step(&mut self) {
        let patience = match self.recipients.len() > 1 || self.permit.is_wanted() {
            true => PATIENCE_WHEN_WANTED,
            false => PATIENCE,
        };
        let is_overdue = |recipient: &mut Recipient| {
            if recipient.chunks.capacity() < CHUNKS_IN_FLIGHT {
                recipient.waited_for += STEP;
            }
            recipient.waited_for > patience
        };
        for recipient in self.recipients.extract_if(.., is_overdue) {
            recipient.client.dismissal.notify_one();
        }
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK)];
        self.send(Some(Bytes::copy_from_slice(chunk)), 1)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
