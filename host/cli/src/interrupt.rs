//! Ctrl-C and SIGTERM: the first cancels the run, which then cleans up; any other ends the process.

use std::io;

use parking_lot::Mutex;
use planhost::{Canceller, Run, RunHandle};

use crate::exit::Exit;
use crate::render;

/// What the next signal meets. A handler, once installed, stays for the life of the process.
enum State {
    NotListening,
    Idle,
    Running(Canceller),
    CleaningUp,
}

static STATE: Mutex<State> = Mutex::new(State::NotListening);

/// While it lives, a signal cancels the run that it was made with.
pub struct Guard(());

/// Starts `run` so that a signal cancels it.
pub fn start(run: Run, journaled: bool) -> io::Result<(RunHandle, Guard)> {
    // Held until the run can be cancelled, so that no signal falls in between.
    let mut state = STATE.lock();
    if matches!(*state, State::NotListening) {
        let mut signals = Signals::listen()?;
        tokio::spawn(async move {
            loop {
                signals.next().await;
                on_signal(journaled);
            }
        });
    }
    let handle = run.start();
    *state = State::Running(handle.canceller());
    Ok((handle, Guard(())))
}

impl Drop for Guard {
    fn drop(&mut self) {
        *STATE.lock() = State::Idle;
    }
}

fn on_signal(journaled: bool) {
    let before = std::mem::replace(&mut *STATE.lock(), State::CleaningUp);
    let last_words = match before {
        State::Running(canceller) => {
            canceller.cancel();
            return render::note("\nInterrupted: cleaning up. Interrupt again to leave at once.");
        }
        State::CleaningUp if journaled => "\nLeft during cleanup: `planhost recover` finishes it.",
        State::CleaningUp => "\nLeft during cleanup: without a journal, the rest stays undone.",
        State::Idle | State::NotListening => Exit::Interrupted.now(),
    };
    let _screen = render::reserve_screen();
    render::prompt(&format!("{last_words}\n"));
    Exit::Interrupted.now()
}

/// The signals that ask a program to stop.
pub struct Signals {
    #[cfg(unix)]
    streams: (tokio::signal::unix::Signal, tokio::signal::unix::Signal),
    #[cfg(windows)]
    streams: (tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak),
}

impl Signals {
    /// From here on they no longer end the process by themselves.
    pub fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        let streams = {
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        #[cfg(windows)]
        let streams = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
        Ok(Self { streams })
    }

    /// Waits for the next one.
    pub async fn next(&mut self) {
        let (first, second) = &mut self.streams;
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    }
}
