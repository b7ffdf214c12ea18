//! A call's logs, progress and printed text, within `log_mb`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use super::permit::Permit;
use crate::{Failure, Level};
use planhost_plan::call::mib;

/// The least that a line counts, since even an empty one makes an event and a row in the journal.
const MIN_LINE: usize = 16;

/// After this many reports, progress is passed on only once per [`PROGRESS_PAUSE`].
const PROGRESS_BURST: u32 = 256;
const PROGRESS_PAUSE: Duration = Duration::from_millis(20);

/// How much of the end of standard error is kept to explain a trap.
const LAST_WORDS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Channel {
    Stdout,
    Stderr,
}

#[derive(Default)]
pub(super) struct Console {
    spent: u64,
    /// By channel: the line that has not ended yet.
    unfinished: [Vec<u8>; 2],
    last_words: Vec<u8>,
    progress_reports: u32,
    last_progress: Option<Instant>,
}

impl Permit {
    pub fn log(&self, level: Level, message: &str) -> Result<(), Failure> {
        self.spend_on_logs(&mut self.console.lock(), message.len().max(MIN_LINE))?;
        self.pass_on(level, message);
        Ok(())
    }

    /// Only the latest progress matters, so a flood is thinned out and is no fault.
    pub fn progress(&self, fraction: f64, message: &str) {
        let (mut console, now) = (self.console.lock(), Instant::now());
        let rested = console.last_progress.is_none_or(|last| now - last >= PROGRESS_PAUSE);
        if let Some(link) =
            self.link.as_ref().filter(|_| rested || console.progress_reports < PROGRESS_BURST)
        {
            console.progress_reports = console.progress_reports.saturating_add(1);
            console.last_progress = Some(now);
            link.progress(fraction, message);
        }
    }

    fn print(&self, channel: Channel, bytes: &[u8]) -> Result<(), Failure> {
        let console = &mut *self.console.lock();
        self.spend_on_logs(console, bytes.len())?;
        if channel == Channel::Stderr {
            console.last_words.extend(bytes);
            console.last_words.drain(..console.last_words.len().saturating_sub(LAST_WORDS));
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let line = &mut console.unfinished[channel as usize];
            line.extend(piece);
            if line.pop_if(|byte| *byte == b'\n').is_some() {
                let line = std::mem::take(line);
                self.spend_on_logs(console, MIN_LINE.saturating_sub(line.len() + 1))?;
                self.pass_on(channel.level(), &String::from_utf8_lossy(&line));
            }
        }
        Ok(())
    }

    /// Logs the lines that never ended, and returns the end of standard error.
    pub fn close_console(&self) -> Vec<u8> {
        let console = &mut *self.console.lock();
        for (channel, line) in
            [Channel::Stdout, Channel::Stderr].into_iter().zip(&console.unfinished)
        {
            if !line.is_empty() {
                self.pass_on(channel.level(), &String::from_utf8_lossy(line));
            }
        }
        std::mem::take(&mut console.last_words)
    }

    fn pass_on(&self, level: Level, message: &str) {
        if let Some(link) = &self.link {
            link.log(level, message);
        }
    }

    fn spend_on_logs(&self, console: &mut Console, bytes: usize) -> Result<(), Failure> {
        let limit = self.quotas.log_mb;
        console.spent += bytes as u64;
        if console.spent > mib(limit) {
            return Err(Failure::over_limit(
                format_args!("the call logged or printed more than {limit} MiB"),
                "log_mb",
            ));
        }
        Ok(())
    }
}

impl Channel {
    fn level(self) -> Level {
        match self {
            Self::Stdout => Level::Info,
            Self::Stderr => Level::Warn,
        }
    }
}

/// Standard output or error. Each line becomes a log line.
pub(super) struct Printer(pub Arc<Permit>, pub Channel);

impl OutputStream for Printer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.0.print(self.1, &bytes).map_err(|failure| StreamError::Trap(failure.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(16 << 10)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Printer {
    async fn ready(&mut self) {}
}
