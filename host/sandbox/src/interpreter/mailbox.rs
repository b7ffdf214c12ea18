//! What passes between a session and its instance, whose store is borrowed for as long as it lives.

use std::sync::Arc;

use parking_lot::Mutex;
use planhost_plan::call::ResolvedLimits;

pub(super) type SharedMailbox = Arc<Mutex<Mailbox>>;

/// Each turn has a new one.
pub(super) struct Mailbox {
    pub limits: ResolvedLimits,
    pub stop_at: Vec<u64>,
    /// Until the import that waits for it has taken it.
    pub reply: Option<Reply>,
    /// Set when the turn ends with a request.
    pub wanted: Option<Wanted>,
    /// Set when the turn ends, unless the instance is dropped in the middle of it.
    pub fuel_left: Option<u64>,
    pub checkpoints: u64,
    /// Whether the latest request or checkpoint came from a `finally` block.
    pub cleanup: bool,
    pub printed: String,
}

impl Mailbox {
    pub fn new(limits: ResolvedLimits, stop_at: Vec<u64>, cleanup: bool) -> Self {
        Self {
            limits,
            stop_at,
            reply: None,
            wanted: None,
            fuel_left: None,
            checkpoints: 0,
            cleanup,
            printed: String::new(),
        }
    }
}

/// A request, with its values still encoded.
pub(super) enum Wanted {
    Call { site: u32, inputs: Vec<u8>, cleanup: bool },
    Calls { calls: Vec<(u32, Vec<u8>)>, keep_going: bool, cleanup: bool },
    Sleep { ms: u64, cleanup: bool },
    Clock,
    Seed,
    Returned(Vec<u8>),
    Failed(u64),
    Raised { kind: String, message: String, lines: Vec<u32> },
    Stopped,
}

/// An answer, as the import that waits for it returns it.
#[derive(Default)]
pub(super) struct Reply {
    pub value: Vec<u8>,
    /// A reading, or 1 if a sleep ends with the stop.
    pub number: u64,
}

/// Which kind of answer an instance waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Awaited {
    Inputs,
    Result,
    Results,
    Waking,
    Reading,
    Nothing,
}

impl Wanted {
    pub fn awaits(&self) -> Awaited {
        match self {
            Self::Call { .. } => Awaited::Result,
            Self::Calls { .. } => Awaited::Results,
            Self::Sleep { .. } => Awaited::Waking,
            Self::Clock | Self::Seed => Awaited::Reading,
            Self::Returned(_) | Self::Failed(_) | Self::Raised { .. } | Self::Stopped => {
                Awaited::Nothing
            }
        }
    }
}
