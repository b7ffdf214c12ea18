//! Why a text is not JSON.

use std::fmt;

use crate::diagnostic::Code;

pub(super) const MAX_NESTING: usize = 128;

/// Where and why a text is not JSON.
#[derive(Clone, Copy, Debug)]
pub(super) struct SyntaxError {
    pub offset: usize,
    /// What should have come; `None` where the nesting is too deep.
    expected: Option<&'static str>,
}

impl SyntaxError {
    pub fn new(offset: usize, expected: &'static str) -> Self {
        Self { offset, expected: Some(expected) }
    }

    pub fn too_deep(offset: usize) -> Self {
        Self { offset, expected: None }
    }

    pub fn code(&self) -> Code {
        if self.expected.is_some() { Code::Syntax } else { Code::TooLarge }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.expected {
            Some(expected) => write!(f, "expected {expected}"),
            None => write!(f, "the plan nests deeper than {MAX_NESTING} levels"),
        }
    }
}
