//! The turns that an interpreter has taken, for a fresh one to take again.

use planhost_plan::call::interpreter::{Answer, Turn};

#[derive(Default)]
pub(super) struct Transcript(Vec<Taken>);

struct Taken {
    turn: Turn,
    checkpoints: u64,
    /// How much the script had printed before it.
    printed_bytes: usize,
}

/// The way to a checkpoint.
pub(super) struct Replay {
    pub earlier: Vec<Turn>,
    /// The turn that raises the stop.
    pub turn: Turn,
    /// How much the script had printed before that turn.
    pub printed_bytes: usize,
}

impl Transcript {
    pub fn add(&mut self, turn: Turn, checkpoints: u64, printed_bytes: usize) {
        self.0.push(Taken { turn, checkpoints, printed_bytes });
    }

    /// Takes back the turns since the last checkpoint at which the stop has not been raised yet.
    /// `None` if there is no such checkpoint.
    pub fn up_to_last_checkpoint(&mut self) -> Option<Replay> {
        loop {
            let Taken { mut turn, checkpoints, printed_bytes } = self.0.pop()?;
            if checkpoints > turn.stop_at.last().copied().unwrap_or_default() {
                turn.stop_at.push(checkpoints);
            } else {
                match turn.answer {
                    // Nothing outside has changed since the turn before.
                    Answer::Reading(_) if turn.stop_at.is_empty() => continue,
                    Answer::Results(_) | Answer::Slept if turn.stop_at.is_empty() => {
                        turn.answer = Answer::Stop;
                    }
                    _ => return None,
                }
            }
            let earlier = self.0.iter().map(|taken| taken.turn.clone()).collect();
            return Some(Replay { earlier, turn, printed_bytes });
        }
    }
}
