//! `details.backtrace`: its shape, and how it reads as text.

use std::fmt;

use planhost_plan::call::Failure;
use planhost_plan::text::shorten;
use planhost_plan::{Object, Value};
use serde::{Deserialize, Serialize};

const KEY: &str = "backtrace";
const MOST_FRAMES: usize = 32;
/// With this many bytes for each name and file, a whole backtrace fits any failure's `details`.
pub(super) const MAX_NAME: usize = 200;

/// Where a plugin was when it failed.
///
/// It displays as one line for each frame. Its texts are as the plugin wrote them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backtrace(Vec<Frame>);

/// One function of a [`Backtrace`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub function: String,
    /// Its file, from the plugin's project or from a library's package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line that it had reached, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Backtrace {
    /// The backtrace in a failure's `details`, if it has one.
    pub fn of(failure: &Failure) -> Option<Self> {
        let frames = failure.details.as_ref()?.as_object()?.get(KEY)?;
        Self::new(serde_json::from_value(frames.to_json()).ok()?)
    }

    /// What a failure's `details` hold beside a backtrace.
    pub fn other_details(failure: &Failure) -> Option<Value> {
        let details = failure.details.as_ref()?;
        let Some(fields) = Self::of(failure).and(details.as_object()) else {
            return Some(details.clone());
        };
        let others = fields.iter().filter(|(key, _)| *key != KEY);
        let others: Object = others.map(|(key, value)| (key, value.clone())).collect();
        (!others.is_empty()).then(|| others.into())
    }

    /// The frames, innermost first.
    pub fn frames(&self) -> &[Frame] {
        &self.0
    }

    /// Folds a recursion into one frame, and keeps the innermost frames. `None` if there is no frame.
    pub(crate) fn new(mut frames: Vec<Frame>) -> Option<Self> {
        frames.dedup();
        frames.truncate(MOST_FRAMES);
        for frame in &mut frames {
            for text in frame.file.iter_mut().chain([&mut frame.function]) {
                *text = shorten(text, MAX_NAME);
            }
        }
        (!frames.is_empty()).then_some(Self(frames))
    }

    /// The `details` of a failure that has only this to tell.
    pub(crate) fn into_details(self) -> Value {
        serde_json::json!({ KEY: self.0 }).into()
    }
}

impl fmt::Display for Backtrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(Frame::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {}", self.function)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, " ({file}:{line})"),
            (Some(file), None) => write!(f, " ({file})"),
            (None, _) => Ok(()),
        }
    }
}
