//! The real binary, held at a chosen point and then killed or let go.

use std::io::{BufReader, Read, Write};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Desk, Finished};

pub struct Process {
    child: Child,
    stderr: BufReader<ChildStderr>,
    said: Vec<u8>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { stderr: BufReader::new(child.stderr.take().unwrap()), child, said: Vec::new() }
    }

    /// As [`start`](Self::start), and allows all writes if it asks.
    pub fn unattended(command: &mut Command) -> Self {
        let process = Self::start(command);
        writeln!(process.child.stdin.as_ref().unwrap(), "all").ok();
        process
    }

    /// Starts a run with `--confirm`, gives it one answer for each letter, and waits for its next
    /// question: it is then between two steps.
    pub fn paused(desk: &Desk, args: &[&str], answers: &str) -> Self {
        let mut process = Self::start(desk.command(args).arg("--confirm"));
        for answer in answers.chars() {
            process.await_question();
            writeln!(process.child.stdin.as_ref().unwrap(), "{answer}").unwrap();
        }
        process.await_question();
        process
    }

    /// As [`paused`](Self::paused), then kills it once the journal has the outcome of every call.
    pub fn die_after(desk: &Desk, args: &[&str], answers: &str) {
        let mut process = Self::paused(desk, args, answers);
        let journal = planhost::journal::Journal::open(desk.state_dir()).unwrap();
        process.wait_until(|| {
            let calls = super::last_run(&journal).unwrap().calls;
            let answered =
                calls.iter().filter(|call| !call.task && call.effect == planhost::Effect::Write);
            answered.count() == answers.len()
                && calls.iter().all(|call| call.task || call.ended_us.is_some())
        });
        assert!(process.kill());
    }

    fn await_question(&mut self) {
        let before = self.said.len();
        while !self.said[before..].ends_with(b"[a]ll: ") {
            let mut byte = [0];
            assert!(
                self.stderr.read_exact(&mut byte).is_ok(),
                "no question: {}",
                String::from_utf8_lossy(&self.said)
            );
            self.said.push(byte[0]);
        }
    }

    /// Whether `condition` came to hold before the process ended.
    pub fn wait_until(&mut self, mut condition: impl FnMut() -> bool) -> bool {
        let deadline = Instant::now() + Duration::from_secs(300);
        while !condition() {
            assert!(Instant::now() < deadline, "the process hangs");
            if self.child.try_wait().unwrap().is_some() {
                return false;
            }
            std::thread::sleep(Duration::from_micros(500));
        }
        true
    }

    /// `kill -9`. Whether that is what ended it.
    pub fn kill(mut self) -> bool {
        self.child.kill().unwrap();
        self.child.wait().unwrap().code().is_none()
    }

    /// Allows all that is left, and waits for the end.
    pub fn finish(mut self) -> Finished {
        // It may be gone already.
        writeln!(self.child.stdin.as_ref().unwrap(), "all").ok();
        let pipe = self.child.stdout.take().unwrap();
        let reading = std::thread::spawn(|| std::io::read_to_string(pipe).unwrap());
        self.stderr.read_to_end(&mut self.said).unwrap();
        let stdout = reading.join().unwrap();
        let stderr = String::from_utf8_lossy(&self.said).into_owned();
        Finished { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

/// A test that fails leaves no process waiting.
impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
