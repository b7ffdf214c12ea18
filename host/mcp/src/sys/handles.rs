//! How many files and sockets the process may hold.

use rustix::process::{Resource, getrlimit};

/// The most handles that can be open at once; `None` if there is no limit.
pub fn limit() -> Option<usize> {
    getrlimit(Resource::Nofile).current.and_then(|limit| usize::try_from(limit).ok())
}
