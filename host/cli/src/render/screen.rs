//! The two output streams, and the spinners that share standard error with its lines.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

use super::terminal::draw_target;
use super::{one_line, plain};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();

/// Hidden where standard error is no terminal.
static SPINNERS: LazyLock<MultiProgress> =
    LazyLock::new(|| MultiProgress::with_draw_target(draw_target()));

/// The lines that wait while a question is open.
static HELD_LINES: Mutex<Option<String>> = Mutex::new(None);
const MOST_HELD_BYTES: usize = 16 << 20;

/// `text` in a style, which [`print`] and [`note`] drop where colour is not wanted. It takes a width.
pub fn paint(style: Style, text: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{style}")?;
        text.fmt(f)?;
        write!(f, "{style:#}")
    })
}

/// For the status of a run, step, call or hook in the journal.
pub fn status_style(status: &str) -> Style {
    match status {
        "succeeded" => GOOD,
        "failed" | "rejected" => BAD,
        "skipped" | "not_run" | "dismissed" | "not_needed" => DIM,
        _ => WARN,
    }
}

/// A line on standard output.
pub fn print(line: impl Display) -> io::Result<()> {
    deliver(anstream::stdout().lock(), format!("{line}\n").as_bytes())
}

/// Exactly these bytes on standard output.
pub fn write_exact(bytes: &[u8]) -> io::Result<()> {
    deliver(io::stdout().lock(), bytes)
}

/// A reader that has gone, as `head` does, wants no more: that is no fault.
fn deliver(mut out: impl Write, bytes: &[u8]) -> io::Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::new(error.kind(), format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// A line on standard error, above the spinners. It waits for an open question's answer.
pub fn note(line: impl Display) {
    let line = format!("{line}\n");
    match HELD_LINES.lock().as_mut() {
        Some(held) if held.len() < MOST_HELD_BYTES => held.push_str(&line),
        Some(held) => prompt(&(std::mem::take(held) + &line)),
        None => prompt(&line),
    }
}

/// Text on standard error, at once and without a line break.
pub fn prompt(text: &str) {
    // Colours are dropped first, as standard error has no buffer and each piece would be a write.
    let text = if wants_colour() {
        text.to_owned()
    } else {
        anstream::adapter::strip_str(text).to_string()
    };
    // If standard error fails, there is nowhere left to say so.
    SPINNERS.suspend(|| io::stderr().write_all(text.as_bytes()).ok());
}

/// Whether standard error shows colours.
pub(super) fn wants_colour() -> bool {
    static CHOICE: LazyLock<anstream::ColorChoice> =
        LazyLock::new(|| anstream::stderr().current_choice());
    *CHOICE != anstream::ColorChoice::Never
}

/// An error with its causes.
pub fn error(error: &anyhow::Error) {
    note(format_args!("{}: {}", paint(BAD, "error"), plain(format!("{error:#}").trim_end())));
}

/// A warning, on one line.
pub fn warning(text: impl Display) {
    note(format_args!("{}: {}", paint(WARN, "warning"), one_line(&text.to_string())));
}

/// A line that shows work in progress on a terminal, until it is dropped.
pub fn spinner(message: impl Into<String>) -> ProgressBar {
    if SPINNERS.is_hidden() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>6.dim} {wide_msg}");
    let spinner = SPINNERS.add(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
    spinner.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    spinner.set_message(message.into());
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// Keeps the screen for [`prompt`] while the result lives: no spinner draws over a question, and no
/// plugin's log pushes it out of sight.
pub fn reserve_screen() -> impl Drop + Send {
    struct Reserved;
    impl Drop for Reserved {
        fn drop(&mut self) {
            prompt(&HELD_LINES.lock().take().unwrap_or_default());
            SPINNERS.set_draw_target(draw_target());
        }
    }
    HELD_LINES.lock().get_or_insert_default();
    SPINNERS.clear().ok();
    SPINNERS.set_draw_target(ProgressDrawTarget::hidden());
    Reserved
}
