//! Logs a script's diagnostics at their places in the plan's text.

use std::fmt::Display;

use ruff_text_size::TextRange;

use super::text::ScriptText;
use crate::diagnostic::{Code, Entry, Log};

pub(super) struct Report<'r> {
    text: &'r ScriptText,
    log: &'r mut Log,
}

impl<'r> Report<'r> {
    pub fn new(text: &'r ScriptText, log: &'r mut Log) -> Self {
        Self { text, log }
    }

    pub fn errors(&self) -> usize {
        self.log.errors()
    }

    /// Whether the next error gets candidates, and so is worth a search.
    pub fn is_detailed(&self) -> bool {
        self.log.is_detailed()
    }

    pub fn error(&mut self, code: Code, range: TextRange, message: impl Display) -> Entry<'_> {
        self.log.error(code, self.text.span(range), message)
    }

    pub fn warning(&mut self, code: Code, range: TextRange, message: impl Display) -> Entry<'_> {
        self.log.warning(code, self.text.span(range), message)
    }

    /// See [`Log::error_unless_started`].
    pub fn error_unless_started(
        &mut self,
        code: Code,
        range: TextRange,
        message: impl Display,
    ) -> Entry<'_> {
        self.log.error_unless_started(code, self.text.span(range), message)
    }

    /// The message says what to write instead.
    pub fn unsupported(&mut self, range: TextRange, message: impl Display) {
        self.error(Code::Unsupported, range, message);
    }

    /// Names the step that the next diagnostics are about, if there is one.
    pub fn set_step(&mut self, id: Option<&str>) {
        self.log.enter_step(id.unwrap_or_default());
    }
}
