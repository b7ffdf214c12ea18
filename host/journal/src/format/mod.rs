//! The stored format. Once it is released, a change that an older version could not read needs a migration.

mod digest;
mod header;
mod line;
mod values;

pub(crate) use self::digest::request_digest;
pub use self::header::{Header, Outline, StoredPlugin, Text};
pub(crate) use self::line::{CallStart, Line, StepEnd};
pub(crate) use self::values::Packed;
pub use self::values::{TooLarge, Values};
