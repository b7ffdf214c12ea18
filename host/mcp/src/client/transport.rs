//! Messages over a server's pipes. rmcp's own reader skips in silence what it cannot parse, which
//! would leave a call waiting for an answer that was garbled.

use std::io;

use futures::StreamExt as _;
use planhost_plan::text::Clipped;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::Empty;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::watch;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use super::message::{self, Line};
use super::warning::{Quirk, Warnings};
use crate::protocol::MAX_MESSAGE_BYTES;

/// What the server last wrote that was no message, in words that follow its name.
/// Receivers are woken only for a garbled answer, not for a log line.
pub type Noise = watch::Receiver<Option<String>>;

pub struct Pipes {
    writer: AsyncRwTransport<RoleClient, Empty, ChildStdin>,
    lines: FramedRead<ChildStdout, AnyDelimiterCodec>,
    noise: watch::Sender<Option<String>>,
    warnings: Warnings,
}

impl Pipes {
    pub fn new(input: ChildStdin, output: ChildStdout, warnings: Warnings) -> (Self, Noise) {
        let codec =
            AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), MAX_MESSAGE_BYTES);
        let (noise, receiver) = watch::channel(None);
        let writer = AsyncRwTransport::new_client(tokio::io::empty(), input);
        (Self { writer, lines: FramedRead::new(output, codec), noise, warnings }, receiver)
    }

    fn read(&self, line: &[u8]) -> Option<ServerJsonRpcMessage> {
        let quoted = || Clipped(String::from_utf8_lossy(line).trim(), 200).to_string();
        match message::read(line, &self.warnings) {
            Line::Message(message) => return Some(*message),
            Line::Log if line.trim_ascii().is_empty() => {}
            Line::Log => {
                let fault = format!("wrote a log line to its standard output: {}", quoted());
                tracing::debug!("an MCP server {fault}");
                self.warnings.send_once(Quirk::LogLine, &fault);
                self.noise.send_if_modified(|last| {
                    *last = Some(fault);
                    false
                });
            }
            Line::Garbled => {
                self.noise.send_replace(Some(format!("sent an unreadable answer: {}", quoted())));
            }
        }
        None
    }
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            match self.lines.next().await? {
                Ok(line) => {
                    if let Some(message) = self.read(&line) {
                        return Some(message);
                    }
                }
                Err(error) => {
                    self.noise.send_replace(Some(format!(
                        "wrote what cannot be read as a message of up to {} MiB: {error}",
                        MAX_MESSAGE_BYTES >> 20
                    )));
                }
            }
            // A flood must not keep timers and other tasks from running.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.close().await
    }
}
