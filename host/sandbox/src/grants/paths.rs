//! Absolute paths without `.`, `..` or links. Neither function needs the path to exist.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Resolves `..` by the text alone.
pub(crate) fn lexical(path: &Path) -> PathBuf {
    physical(path, false, |_| true).unwrap_or_default()
}

/// Resolves as the operating system would, or gives `None` for links that go in circles.
///
/// `follow` says whether a link at the very end is followed. `is_real` spares the look at a path that
/// is known to be no link.
pub(crate) fn physical(
    path: &Path,
    follow: bool,
    is_real: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    let backwards = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let (mut resolved, mut ahead, mut links) = (PathBuf::from("/"), backwards(path), 0);
    while let Some(step) = ahead.pop() {
        match Path::new(&step).components().next() {
            Some(Component::ParentDir) => _ = resolved.pop(),
            Some(Component::CurDir) | None => {}
            Some(step) => resolved.push(step),
        }
        if (follow || !ahead.is_empty())
            && !is_real(&resolved)
            && let Ok(target) = std::fs::read_link(&resolved)
        {
            links += 1;
            if links > MAX_LINKS {
                return None;
            }
            resolved.pop();
            ahead.extend(backwards(&target));
        }
    }
    Some(resolved)
}
