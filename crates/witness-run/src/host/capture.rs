//! Keeps what a test prints, up to a limit.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

/// How much of each stream is kept for one test: its first half, and its last.
const MAX_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Printed {
    pub bytes: Vec<u8>,
    /// How many bytes are missing from the middle.
    pub dropped: usize,
}

impl Printed {
    fn trim(&mut self) {
        let excess = self.bytes.len().saturating_sub(MAX_BYTES);
        if excess > 0 {
            self.bytes.drain(MAX_BYTES / 2..MAX_BYTES / 2 + excess);
            self.dropped += excess;
        }
    }

    pub fn text(&self) -> String {
        if self.dropped == 0 {
            return String::from_utf8_lossy(&self.bytes).into_owned();
        }
        let (start, end) = self.bytes.split_at(MAX_BYTES / 2);
        let (start, end) = (String::from_utf8_lossy(start), String::from_utf8_lossy(end));
        format!("{start}\n[{} bytes of output left out]\n{end}", self.dropped)
    }
}

/// A write never fails, so that the limit does not change what a test does.
#[derive(Clone, Default)]
pub struct Capture {
    printed: Arc<Mutex<Printed>>,
    /// Gets every write too.
    copy: Option<Box<Capture>>,
}

impl Capture {
    pub fn copying_to(copy: &Capture) -> Self {
        Self { printed: Arc::default(), copy: Some(Box::new(copy.clone())) }
    }

    fn printed(&self) -> MutexGuard<'_, Printed> {
        self.printed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, bytes: &[u8]) {
        if let Some(copy) = &self.copy {
            copy.push(bytes);
        }
        let mut printed = self.printed();
        printed.bytes.extend_from_slice(bytes);
        if printed.bytes.len() > 2 * MAX_BYTES {
            printed.trim();
        }
    }

    /// What was printed since the last call.
    pub fn take(&self) -> Printed {
        let mut printed = std::mem::take(&mut *self.printed());
        printed.trim();
        printed
    }
}

impl IsTerminal for Capture {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Capture {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Capture {
    async fn ready(&mut self) {}
}

impl OutputStream for Capture {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 20)
    }
}

impl AsyncWrite for Capture {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
