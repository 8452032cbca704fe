//! MCP on standard input and output, where each line is a message or a batch.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};

use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::jsonrpc::{Incoming, request_id};

/// As for a request's body over HTTP.
const MAX_LINE_BYTES: usize = 2 << 20;

pub struct Stdio {
    lines: mpsc::Receiver<Vec<u8>>,
    /// Read, and not yet handed to the server.
    queue: VecDeque<Value>,
    batches: Vec<Batch>,
}

/// A batch is answered in one line, once all of its requests are.
struct Batch {
    awaited: Vec<Value>,
    replies: Vec<Value>,
}

impl Stdio {
    pub fn open() -> Self {
        let (sender, lines) = mpsc::channel(1);
        std::thread::spawn(move || {
            while let Ok(Some(line)) = read_line(&mut io::stdin().lock()) {
                if !line.trim_ascii().is_empty() && sender.blocking_send(line).is_err() {
                    break;
                }
            }
        });
        Self { lines, queue: VecDeque::new(), batches: Vec::new() }
    }

    fn accept(&mut self, line: &[u8]) -> io::Result<()> {
        let Incoming { is_batch, messages, errors } = Incoming::parse(line);
        if is_batch {
            let awaited = messages.iter().filter_map(request_id).cloned().collect();
            self.batches.push(Batch { awaited, replies: errors });
        } else {
            errors.iter().try_for_each(write_line)?;
        }
        for message in messages {
            // A request that was cancelled gets no reply.
            if message["method"] == "notifications/cancelled" {
                self.stop_awaiting(&message["params"]["requestId"]);
            }
            self.queue.push_back(message);
        }
        self.write_finished_batches()
    }

    /// The batch that awaited a reply with this id.
    fn stop_awaiting(&mut self, id: &Value) -> Option<&mut Batch> {
        let batch = self.batches.iter_mut().find(|batch| batch.awaited.contains(id))?;
        batch.awaited.retain(|awaited| awaited != id);
        Some(batch)
    }

    fn write_finished_batches(&mut self) -> io::Result<()> {
        for batch in self.batches.extract_if(.., |batch| batch.awaited.is_empty()) {
            if !batch.replies.is_empty() {
                write_line(&Value::Array(batch.replies))?;
            }
        }
        Ok(())
    }

    fn reply(&mut self, reply: Value) -> io::Result<()> {
        match self.stop_awaiting(&reply["id"]) {
            Some(batch) => batch.replies.push(reply),
            None => write_line(&reply)?,
        }
        self.write_finished_batches()
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, item: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.reply(json!(item)))
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        while self.queue.is_empty() {
            let line = self.lines.recv().await?;
            self.accept(&line).ok()?;
        }
        serde_json::from_value(self.queue.pop_front()?).ok()
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A line that is too long is cut, and so gets a parse error.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if input.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() == MAX_LINE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(Some(line))
}

fn write_line(message: &Value) -> io::Result<()> {
    io::stdout().write_all(format!("{message}\n").as_bytes())
}
