//! Warns of what happens when a step fails or is skipped.

use super::Checker;
use crate::Effect;
use crate::diagnostic::Code;
use crate::ir::{Condition, Step};
use crate::source::Span;
use crate::text::Quoted;

/// How many conditions or sources are compared; a step with more gets no warning.
const MAX_COMPARED: usize = 16;

/// A value that cannot be had unless the `source` step succeeds.
#[derive(Clone, Copy)]
pub(super) struct Use {
    /// The index of a step, or the number of steps for a plan output.
    user: usize,
    source: usize,
    span: Span,
}

impl Checker<'_> {
    pub(super) fn note_use(&mut self, source: usize, span: Span) {
        if !self.in_first && !self.is_being_undone(source) {
            self.uses.push(Use { user: self.current(), source, span });
        }
    }

    /// Gives the warnings about skipped steps and fallbacks, and tells for each step whether a run that
    /// succeeds may lack its outputs.
    pub(super) fn check_skipping(&mut self) -> Vec<bool> {
        let mut fallbacks = vec![None; self.steps.len()];
        for (index, step) in self.steps[..self.plan.first_finally].iter().enumerate() {
            for condition in &step.when {
                if let Condition::Failed(source) = condition {
                    fallbacks[*source].get_or_insert(index);
                }
            }
        }
        let may_fail = |(step, fallback): (&Step, &Option<usize>)| {
            fallback.is_some() || step.continue_on_error && step.for_each.is_none()
        };
        let may_fail: Vec<bool> = self.steps.iter().zip(&fallbacks).map(may_fail).collect();
        self.report_failures(&fallbacks, &may_fail);
        // A guard that was refused would make its step look unguarded.
        if self.log.errors() == 0 {
            self.report_skips(&may_fail);
            self.report_writes_before_fallbacks(&fallbacks);
            self.log.leave_step();
        }
        let mut may_lack_outputs = may_fail;
        for (index, step) in self.steps.iter().enumerate() {
            may_lack_outputs[index] |= !step.when.is_empty() || step.background;
        }
        for &Use { user, source, .. } in self.uses.iter().filter(|it| it.user < self.steps.len()) {
            may_lack_outputs[user] |= may_lack_outputs[source];
        }
        may_lack_outputs
    }

    pub(super) fn sources_of(&self, user: usize) -> impl Iterator<Item = usize> {
        let first = self.uses.partition_point(|it| it.user < user);
        self.uses[first..].iter().take_while(move |it| it.user == user).map(|it| it.source)
    }

    fn report_skips(&mut self, may_fail: &[bool]) {
        let mut last_warned = None;
        for &Use { user, source, span } in &self.uses {
            let may_lack = may_fail[source] || !self.steps[source].when.is_empty();
            let step = self.steps.get(user);
            if !may_lack
                || step.is_some_and(|step| {
                    last_warned == Some(user) || self.is_guarded(step, source, may_fail)
                })
            {
                continue;
            }
            last_warned = Some(user);
            self.log.enter_step(step.map_or("", |step| &step.id));
            let (id, cause) = (
                Quoted(&self.steps[source].id),
                if may_fail[source] { "fail" } else { "be skipped" },
            );
            let outcome = if step.is_some() {
                "this step is skipped; say so with `when`, or give an alternative with `$first`"
            } else {
                "this output is null; `$first` can give an alternative"
            };
            self.log.warning(
                Code::MayBeSkipped,
                span,
                format_args!("step {id} may {cause}, and then {outcome}"),
            );
        }
    }

    /// Whether `step`'s own `when` already keeps it from running without the outputs of `source`.
    fn is_guarded(&self, step: &Step, source: usize, may_fail: &[bool]) -> bool {
        let (own, theirs) = (&step.when, &self.steps[source].when);
        let implies_success = |condition: &Condition| match condition {
            Condition::Succeeded(other) => {
                *other == source
                    || self.sources_of(*other).take(MAX_COMPARED).any(|it| it == source)
            }
            Condition::Not(negated) => **negated == Condition::Failed(source) && theirs.is_empty(),
            _ => false,
        };
        own.len() > MAX_COMPARED
            || own.iter().any(implies_success)
            || !may_fail[source]
                && theirs.len() <= own.len()
                && theirs.iter().all(|condition| own.contains(condition))
    }

    fn report_writes_before_fallbacks(&mut self, fallbacks: &[Option<usize>]) {
        if fallbacks.iter().all(Option::is_none) {
            return;
        }
        // `open` holds the steps whose fallback is still to come. `needs` holds, for each step, the
        // latest step with a fallback that it cannot run without.
        let (mut open, mut needs) = (Vec::<(usize, usize)>::new(), Vec::<Option<usize>>::new());
        for (index, step) in self.steps[..self.plan.first_finally].iter().enumerate() {
            while open.pop_if(|(_, fallback)| *fallback <= index).is_some() {}
            let awaited = step.when.iter().filter_map(|it| {
                if let Condition::Succeeded(other) = it { Some(*other) } else { None }
            });
            let needed =
                self.sources_of(index).chain(awaited).filter_map(|source| needs[source]).max();
            if let Some(&(failed, fallback)) = open.last()
                && let Some(callee) = self.plan.steps[index].callee
                && self.callables[step.action].def.effect == Effect::Write
                && step.when.is_empty()
                && needed < Some(failed)
            {
                let (failed, fallback) =
                    (Quoted(&self.steps[failed].id), Quoted(&self.steps[fallback].id));
                let message = format_args!(
                    "this step writes even if step {failed} has failed, since {fallback} handles that later; give it a `when`"
                );
                self.log.enter_step(&step.id);
                self.log.warning(Code::RunsAfterFailure, callee.span(), message);
            }
            let fallback = fallbacks[index].filter(|_| !step.continue_on_error && !step.background);
            open.extend(fallback.map(|fallback| (index, fallback)));
            needs.push(fallback.map(|_| index).or(needed));
        }
    }
}
