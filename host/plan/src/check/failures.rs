//! Steps that will fail if they run: a literal breaks its input's syntax, or a grant is missing.
//!
//! Whether that refuses the plan depends on whether the step surely runs and ends the run, so these
//! are reported last.

use std::sync::Arc;

use super::Checker;
use crate::diagnostic::Code;
use crate::ir::{Arg, Expr};
use crate::parse::{Json, Step};
use crate::source::Span;
use crate::syntax::Declared;
use crate::text::{Clipped, Quoted};
use crate::{Effect, Value};

/// A literal that breaks the syntax of its input.
pub(super) struct BadLiteral {
    step: usize,
    span: Span,
    message: String,
    /// Whether it is an alternative of a `$first`, and so may go unused.
    is_alternative: bool,
}

/// A step's call, or its `undo`, that lacks a grant.
#[derive(Clone, Copy)]
struct Denied {
    action: usize,
    step: usize,
    span: Span,
}

impl<'a> Checker<'a> {
    /// Notes the current step's literals that break the syntax of their inputs.
    pub(super) fn check_syntaxes(&mut self, step: &Step<'a>, action: usize, args: &[Arg]) {
        for arg in args {
            let Some(declared) = self.callables[action].syntax_of(arg.port) else { continue };
            if self.may_be_plain_text(declared, action, args) {
                continue;
            }
            let mut texts = Vec::new();
            literal_texts(&arg.value, &mut texts);
            let fault = texts.into_iter().find_map(|text| {
                let known = self.syntax_faults.entry((declared.syntax, Arc::clone(text)));
                known.or_insert_with(|| declared.syntax.fault(text)).clone()
            });
            let Some(fault) = fault else { continue };
            let name = &*self.callables[action].inputs.all[arg.port].name;
            let mut members = step.args.object.into_iter().flat_map(Json::members);
            let Some(member) = members.find(|member| member.name == name) else { continue };
            self.bad_literals.push(BadLiteral {
                step: self.current(),
                span: member.value.span(),
                message: format!("input {} {}", Quoted(name), Clipped(&fault, 200)),
                is_alternative: matches!(arg.value, Expr::First(_)),
            });
        }
    }

    /// Whether the input that turns the syntax off is, or may turn out, true.
    fn may_be_plain_text(&self, declared: Declared<'_>, action: usize, args: &[Arg]) -> bool {
        let inputs = &self.callables[action].inputs;
        let Some(port) = declared.unless.and_then(|name| inputs.find(name)) else { return false };
        match args.iter().find(|arg| arg.port == port) {
            Some(arg) => arg.value != Expr::Literal(false.into()),
            None => inputs.all[port].schema.json()["default"] == true,
        }
    }

    /// `fallbacks` and `may_fail` tell for each step which one handles its failure, and whether a
    /// run may go on without its outputs.
    pub(super) fn report_failures(&mut self, fallbacks: &[Option<usize>], may_fail: &[bool]) {
        let lacks_grants = self.callables.iter().any(|action| !action.missing_grants.is_empty());
        if self.bad_literals.is_empty() && !lacks_grants {
            return;
        }
        let mut may_be_skipped = Vec::<bool>::with_capacity(self.steps.len());
        // Whether the step surely makes a call, and nothing handles its failure.
        let mut must_succeed = Vec::with_capacity(self.steps.len());
        for (index, step) in self.steps.iter().enumerate() {
            let skippable = !step.when.is_empty()
                || self.sources_of(index).any(|source| may_be_skipped[source] || may_fail[source]);
            let is_handled = step.continue_on_error || fallbacks[index].is_some();
            may_be_skipped.push(skippable);
            must_succeed.push(!skippable && !is_handled && step.for_each.is_none());
        }
        self.report_bad_literals(&must_succeed);
        let denied = self.denied_after_write(&may_be_skipped, &must_succeed);
        self.report_missing_grants(denied);
        self.log.leave_step();
    }

    fn report_bad_literals(&mut self, must_succeed: &[bool]) {
        for BadLiteral { step, span, message, is_alternative } in
            std::mem::take(&mut self.bad_literals)
        {
            let is_in_order = step < self.plan.first_finally && !self.steps[step].background;
            self.log.enter_step(&self.steps[step].id);
            if must_succeed[step] && is_in_order && !is_alternative {
                self.log.error_unless_started(Code::InvalidValue, span, message);
            } else {
                self.log.warning(Code::InvalidValue, span, message);
            }
        }
    }

    /// The call that would be denied, if a granted write comes before it.
    fn denied_after_write(&self, may_be_skipped: &[bool], must_succeed: &[bool]) -> Option<Denied> {
        if !self.options.require_grants_after_writes {
            return None;
        }
        let mut has_written = false;
        for (index, step) in self.steps.iter().enumerate() {
            let Some(action) = self.callables.get(step.action) else { continue };
            if action.missing_grants.is_empty() {
                has_written |= action.def.effect == Effect::Write && !may_be_skipped[index];
                if let Some(undo) = &step.undo
                    && !self.callables[undo.action].missing_grants.is_empty()
                    && has_written
                    && !may_be_skipped[index]
                {
                    let span = self.plan.steps[index].undo()?.callee?.span();
                    return Some(Denied { action: undo.action, step: index, span });
                }
            } else if must_succeed[index] && has_written {
                let span = self.plan.steps[index].callee?.span();
                return Some(Denied { action: step.action, step: index, span });
            } else if must_succeed[index] && !step.background {
                // The run ends here, before any write.
                return None;
            }
        }
        None
    }

    /// Reports each action once: at the `denied` step, or else at its first.
    fn report_missing_grants(&mut self, denied: Option<Denied>) {
        for (place, action) in self.callables.iter().enumerate() {
            if action.missing_grants.is_empty() {
                continue;
            }
            let denied = denied.filter(|denied| denied.action == place);
            let (step, span) = denied.map_or(action.first_use, |denied| (denied.step, denied.span));
            let grants = action.missing_grants.join(", ");
            let (name, grants) = (Quoted(&action.def.name), Clipped(&grants, 400));
            self.log.enter_step(&self.plan.steps[step].id);
            if denied.is_some() {
                let message = format_args!(
                    "action {name} would be denied after the plan has written; it needs {grants}"
                );
                self.log.error_unless_started(Code::MissingGrant, span, message);
            } else {
                let message =
                    format_args!("action {name} needs access that is not granted: {grants}");
                self.log.warning(Code::MissingGrant, span, message);
            }
        }
    }
}

/// Collects the texts that an argument spells out: itself, its elements or its alternatives.
fn literal_texts<'e>(expr: &'e Expr, texts: &mut Vec<&'e Arc<String>>) {
    match expr {
        Expr::Literal(value) => {
            for element in value.as_array().unwrap_or(std::slice::from_ref(value)) {
                if let Value::Text(text) = element {
                    texts.push(text);
                }
            }
        }
        Expr::Array(parts) | Expr::First(parts) => {
            for part in parts {
                literal_texts(part, texts);
            }
        }
        Expr::Ref(..) | Expr::Template(_) | Expr::Object(_) => {}
    }
}
