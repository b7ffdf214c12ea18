//! Who may see the pages, and from where.

pub mod cross_site;
pub mod headers;
mod sessions;
pub mod sign_in;

pub use self::sessions::Sessions;
