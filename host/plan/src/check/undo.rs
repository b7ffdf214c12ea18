//! A step's `undo`, which sees the step's own outputs.

use super::Checker;
use crate::diagnostic::Code;
use crate::ir::Undo;
use crate::parse::Step;
use crate::source::Span;

impl<'a> Checker<'a> {
    /// Checks the `undo` of `step`, which has just joined the checked steps.
    pub(super) fn undo(&mut self, step: &'a Step<'a>) {
        let Some(undo) = step.undo() else { return };
        self.in_undo = true;
        let action = undo.callee.and_then(|callee| self.action(callee));
        let args = self.arguments(undo, action);
        let own = self.current();
        self.steps[own].undo = action.map(|action| Box::new(Undo { action, args }));
        self.in_undo = false;
    }

    /// Whether `step` is the one whose `undo` is being checked. It then stands for one call that
    /// succeeded, even if it has `for_each`.
    pub(super) fn is_being_undone(&self, step: usize) -> bool {
        self.in_undo && step == self.current()
    }

    pub(super) fn report_failure_in_undo(&mut self, word: &str, span: Span) {
        let message =
            format_args!("`undo` takes back a call that succeeded, so its step has no `{word}`");
        self.log.error(Code::UnknownOutput, span, message);
    }
}
