//! A call's logs, progress and printed text, within `log_mb`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planhost_plan::call::{Failure, Level, mib};

use crate::context::CallContext;

/// The least that a line counts, since even an empty one makes an event and a row in the journal.
const MIN_LINE: usize = 16;

/// After this many reports, progress is passed on only once per [`PROGRESS_PAUSE`].
const PROGRESS_BURST: u32 = 256;
const PROGRESS_PAUSE: Duration = Duration::from_millis(20);

/// How much of the end of standard error is kept to explain a trap.
const STDERR_TAIL: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    Stdout,
    Stderr,
}

pub(crate) struct Console {
    context: Option<Arc<dyn CallContext>>,
    log_mb: u64,
    output: Mutex<Output>,
}

#[derive(Default)]
struct Output {
    spent: u64,
    /// By channel: the line that has not ended yet.
    unfinished: [Vec<u8>; 2],
    stderr_tail: Vec<u8>,
    progress_reports: u32,
    last_progress: Option<Instant>,
}

impl Console {
    pub fn new(context: Option<Arc<dyn CallContext>>, log_mb: u64) -> Self {
        Self { context, log_mb, output: Mutex::default() }
    }

    pub fn log(&self, level: Level, message: &str) -> Result<(), Failure> {
        self.count_logged(&mut self.output.lock(), message.len().max(MIN_LINE))?;
        self.forward(level, message);
        Ok(())
    }

    /// Only the latest progress matters, so too many reports are dropped and cause no failure.
    pub fn progress(&self, fraction: f64, message: &str) {
        let (mut output, now) = (self.output.lock(), Instant::now());
        let pause_is_over = output.last_progress.is_none_or(|last| now - last >= PROGRESS_PAUSE);
        if let Some(context) = self
            .context
            .as_ref()
            .filter(|_| pause_is_over || output.progress_reports < PROGRESS_BURST)
        {
            output.progress_reports = output.progress_reports.saturating_add(1);
            context.progress(fraction, message);
            // Afterwards, so that a slow listener cannot keep the guest waiting all the time.
            output.last_progress = Some(Instant::now());
        }
    }

    pub fn print(&self, channel: Channel, bytes: &[u8]) -> Result<(), Failure> {
        let output = &mut *self.output.lock();
        self.count_logged(output, bytes.len())?;
        if channel == Channel::Stderr {
            output.stderr_tail.extend(bytes);
            output.stderr_tail.drain(..output.stderr_tail.len().saturating_sub(STDERR_TAIL));
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let line = &mut output.unfinished[channel as usize];
            line.extend(piece);
            if line.pop_if(|byte| *byte == b'\n').is_some() {
                let line = std::mem::take(line);
                self.count_logged(output, MIN_LINE.saturating_sub(line.len() + 1))?;
                self.forward(channel.level(), &String::from_utf8_lossy(&line));
            }
        }
        Ok(())
    }

    /// Logs the lines that never ended, and returns the end of standard error.
    pub fn close(&self) -> Vec<u8> {
        let output = &mut *self.output.lock();
        for (channel, line) in
            [Channel::Stdout, Channel::Stderr].into_iter().zip(&output.unfinished)
        {
            if !line.is_empty() {
                self.forward(channel.level(), &String::from_utf8_lossy(line));
            }
        }
        std::mem::take(&mut output.stderr_tail)
    }

    fn forward(&self, level: Level, message: &str) {
        if let Some(context) = &self.context {
            context.log(level, message);
        }
    }

    fn count_logged(&self, output: &mut Output, bytes: usize) -> Result<(), Failure> {
        let limit = self.log_mb;
        output.spent += bytes as u64;
        if output.spent > mib(limit) {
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
