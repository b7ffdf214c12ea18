//! Scripts in the built-in interpreter, one turn at a time.
//!
//! ```text
//! Session::take_turn ──answer──► Mailbox ──► import returns ──► the script computes
//!        TurnEnd ◄────request─── Mailbox ◄── import waits ◄──────────┘
//! ```
//!
//! One call into the guest lasts for the whole script. Between turns it is a future that nobody polls.

mod decode;
mod encode;
mod failure;
mod imports;
mod instance;
mod load;
mod mailbox;
mod session;
mod supervise;
#[path = "../../../../interpreter/src/wire.rs"]
mod wire;

pub use self::load::Interpreter;
pub use self::session::Session;
pub use self::supervise::TurnControl;
