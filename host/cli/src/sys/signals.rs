//! The signals that ask a program to stop.

use std::io;
use std::process::Command;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Who asks the process to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopSignal {
    /// SIGINT: a person.
    CtrlC,
    /// SIGTERM or SIGHUP: a supervisor, or a terminal that has closed.
    Terminate,
}

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    /// `None` under `nohup`.
    hangup: Option<Signal>,
}

impl Signals {
    /// From here on, for the life of the process, they no longer end it by themselves.
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: if hangup_is_ignored() { None } else { Some(signal(SignalKind::hangup())?) },
        })
    }

    /// Waits for the next one.
    pub async fn next(&mut self) -> StopSignal {
        let hangup = async { self.hangup.as_mut()?.recv().await };
        tokio::select! {
            _ = self.interrupt.recv() => StopSignal::CtrlC,
            _ = self.terminate.recv() => StopSignal::Terminate,
            Some(()) = hangup => StopSignal::Terminate,
        }
    }
}

/// Asking `sigaction` would take unsafe code. Linux lists the ignored signals; elsewhere a shell,
/// which inherits them, shows whether it survives one.
fn hangup_is_ignored() -> bool {
    match ignored_signals() {
        Some(mask) => mask & (1 << (SignalKind::hangup().as_raw_value() - 1)) != 0,
        None => Command::new("/bin/sh")
            .args(["-c", "kill -s HUP $$"])
            .status()
            .is_ok_and(|status| status.success()),
    }
}

fn ignored_signals() -> Option<u128> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u128::from_str_radix(mask.trim(), 16).ok()
}
