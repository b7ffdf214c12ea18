//! Faults of a server that are tolerated, and reported.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

/// A fault of a server that planhost worked around. It displays as one sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Warning {
    /// The server's name.
    pub server: String,
    /// What the server did, in words that follow its name.
    pub fault: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the MCP server `{}` {}", self.server, self.fault)
    }
}

pub type Listener = Arc<dyn Fn(&Warning) + Send + Sync>;

/// Faults that a server may repeat with every message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quirk {
    LogLine,
    NullBesideAnswer,
    HalfSurrogate,
    NamelessTool,
    MissingSchema,
    RepeatedTool,
    EchoedSecret,
    LostSession,
}

/// Where one server's warnings go.
#[derive(Clone)]
pub struct Warnings {
    server: String,
    listener: Listener,
    reported: Arc<Mutex<HashSet<Quirk>>>,
}

impl Warnings {
    pub fn new(server: &str, listener: Listener) -> Self {
        Self { server: server.to_owned(), listener, reported: Arc::default() }
    }

    pub fn send(&self, fault: impl fmt::Display) {
        (self.listener)(&Warning { server: self.server.clone(), fault: fault.to_string() });
    }

    /// Sends only the first warning of this kind.
    pub fn send_once(&self, kind: Quirk, fault: impl fmt::Display) {
        let is_first = self.reported.lock().insert(kind);
        if is_first {
            self.send(fault);
        }
    }
}
