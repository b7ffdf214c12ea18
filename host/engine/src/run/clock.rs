//! The run's time limit, which stands still while someone is asked for approval.

use planhost_plan::call::{Failure, code};

use super::Engine;
use crate::protocol::{Command, Timer};

/// Times are microseconds into the run.
#[derive(Default)]
pub(super) struct Clock {
    deadline: u64,
    open_questions: usize,
    /// When the first of the open questions was asked.
    paused_at: u64,
    /// The timer fired during a question, so a new one is needed after it.
    needs_timer: bool,
    /// The steps have had their time, so the next deadline is that of cleanup.
    steps_timed_out: bool,
}

impl Engine {
    /// Gives the run its whole `run_timeout_ms` from now.
    pub(super) fn restart_clock(&mut self) {
        let limit = self.limits.run_timeout().as_micros() as u64;
        self.clock.deadline = self.now.saturating_add(limit);
        self.clock.paused_at = self.now;
        self.wait_for_deadline();
    }

    pub(super) fn question_asked(&mut self) {
        if self.clock.open_questions == 0 {
            self.clock.paused_at = self.now;
        }
        self.clock.open_questions += 1;
    }

    pub(super) fn question_answered(&mut self) {
        self.clock.open_questions -= 1;
        if self.clock.open_questions == 0 {
            let pause = self.now.saturating_sub(self.clock.paused_at);
            self.clock.deadline = self.clock.deadline.saturating_add(pause);
            if self.clock.needs_timer {
                self.wait_for_deadline();
            }
        }
    }

    pub(super) fn deadline_reached(&mut self) {
        if self.clock.open_questions > 0 {
            self.clock.needs_timer = true;
        } else if self.now < self.clock.deadline {
            self.wait_for_deadline();
        } else if self.outcome.is_some() || self.clock.steps_timed_out {
            self.stop_cleanup("run_timeout_ms");
        } else {
            self.clock.steps_timed_out = true;
            let ms = self.limits.run_timeout_ms;
            let message = format!(
                "the run was not done after {ms} ms; raise `run_timeout_ms` under [limits] to allow more"
            );
            self.stop_steps(Some(Failure::host(code::TIMEOUT, message)));
            self.restart_clock();
        }
    }

    fn wait_for_deadline(&mut self) {
        self.clock.needs_timer = false;
        let ms = self.clock.deadline.saturating_sub(self.now).div_ceil(1000);
        self.commands.push_back(Command::Wait { timer: Timer::Deadline, ms, jitter_ms: 0 });
    }
}
