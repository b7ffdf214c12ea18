//! The terminal that spinners are drawn on.

use std::io;

use console::Term;
use indicatif::{ProgressDrawTarget, TermLike};

const DRAWS_PER_SECOND: u8 = 20;

/// Standard error, if that is a terminal which can move its cursor.
pub fn draw_target() -> ProgressDrawTarget {
    if ProgressDrawTarget::stderr().is_hidden() {
        return ProgressDrawTarget::hidden();
    }
    // indicatif colours a target of this kind as it would standard output.
    console::set_colors_enabled(console::colors_enabled_stderr());
    ProgressDrawTarget::term_like_with_hz(
        Box::new(Unfailing(Term::buffered_stderr())),
        DRAWS_PER_SECOND,
    )
}

/// indicatif panics if drawing fails, as it does once the terminal has closed. Cleanup must go on then.
#[derive(Debug)]
struct Unfailing(Term);

/// All but `flush` only fill a buffer.
impl TermLike for Unfailing {
    fn width(&self) -> u16 {
        self.0.width()
    }

    fn height(&self) -> u16 {
        self.0.height()
    }

    fn move_cursor_up(&self, n: usize) -> io::Result<()> {
        self.0.move_cursor_up(n)
    }

    fn move_cursor_down(&self, n: usize) -> io::Result<()> {
        self.0.move_cursor_down(n)
    }

    fn move_cursor_right(&self, n: usize) -> io::Result<()> {
        self.0.move_cursor_right(n)
    }

    fn move_cursor_left(&self, n: usize) -> io::Result<()> {
        self.0.move_cursor_left(n)
    }

    fn write_line(&self, line: &str) -> io::Result<()> {
        self.0.write_line(line)
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.0.write_str(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.0.clear_line()
    }

    fn flush(&self) -> io::Result<()> {
        self.0.flush().or(Ok(()))
    }
}
