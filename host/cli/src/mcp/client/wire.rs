//! Messages over a server's pipes. rmcp's own reader skips noise in silence, which would leave a
//! call waiting for an answer that was garbled.

use std::io;

use futures::StreamExt as _;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::Empty;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::watch;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use crate::mcp::MAX_MESSAGE;
use crate::render::clip;

/// What the server last wrote that was no message, in words that follow its name.
pub type Noise = watch::Receiver<Option<String>>;

pub struct Wire {
    writer: AsyncRwTransport<RoleClient, Empty, ChildStdin>,
    lines: FramedRead<ChildStdout, AnyDelimiterCodec>,
    noise: watch::Sender<Option<String>>,
}

impl Wire {
    pub fn new(input: ChildStdin, output: ChildStdout) -> (Self, Noise) {
        let codec = AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), MAX_MESSAGE);
        let (noise, heard) = watch::channel(None);
        let writer = AsyncRwTransport::new_client(tokio::io::empty(), input);
        (Self { writer, lines: FramedRead::new(output, codec), noise }, heard)
    }
}

impl Transport<RoleClient> for Wire {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let noise = match self.lines.next().await? {
                Ok(line) if line.trim_ascii().is_empty() => continue,
                Ok(line) => match serde_json::from_slice(&line) {
                    Ok(message) => return Some(message),
                    Err(_) => format!(
                        "wrote noise to its standard output: {}",
                        clip(String::from_utf8_lossy(&line).trim(), 200)
                    ),
                },
                Err(error) => format!(
                    "wrote what cannot be read as a message of up to {} MiB: {error}",
                    MAX_MESSAGE >> 20
                ),
            };
            self.noise.send_replace(Some(noise));
            // A flood must not keep timers and other tasks from running.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.close().await
    }
}
