//! Where a reference starts: a step's output, a plan input or the current element.

use super::names::{listing, names};
use super::{Checker, Typed, Wanted};
use crate::ActionDef;
use crate::diagnostic::Code;
use crate::ir::{Expr, Root, Segment};
use crate::parse::{Origin, Reference, Selector, StepName, Target};
use crate::schema::{Kinds, Type};
use crate::source::Span;
use crate::text::{Clipped, Quoted};

/// The outputs that `steps.ID` may stand for, besides an only one.
const IMPLICIT_OUTPUTS: [&str; 2] = ["output", "result"];

pub(super) fn reference_to(root: Root, ty: Type) -> Typed {
    Typed { expr: Expr::Ref(root, Box::default()), ty }
}

impl<'a> Checker<'a> {
    pub(super) fn matched_reference(
        &mut self,
        reference: &Reference<'a>,
        wanted: Wanted<'a>,
    ) -> Typed {
        let typed = self.reference(reference, wanted);
        if self.match_types(typed.ty, wanted, reference.span, "the reference") {
            typed
        } else {
            Typed::faulty()
        }
    }

    /// Resolves a reference; `wanted` only decides what a step without an output means.
    pub(super) fn reference(&mut self, reference: &Reference<'a>, wanted: Wanted<'a>) -> Typed {
        let (path, span) = (&reference.path[..], reference.span);
        let below_first = path.get(1..).unwrap_or_default();
        let (start, path) = match reference.origin {
            Origin::Step(step) => (self.step_reference(step, reference, wanted), below_first),
            Origin::Inputs => (self.plan_input(path.first(), span), below_first),
            Origin::Item => {
                (self.current_item("$item", span).map(|item| reference_to(Root::Item, item)), path)
            }
            Origin::Index => (
                self.current_item("$index", span)
                    .map(|_| reference_to(Root::Index, Type::of(Kinds::INTEGER))),
                path,
            ),
        };
        start.and_then(|start| self.follow(start, path)).unwrap_or_else(Typed::faulty)
    }

    /// The type of `$item`, or a report that the `word` has no meaning here.
    pub(super) fn current_item(&mut self, word: &str, span: Span) -> Option<Type> {
        if self.item.is_none() {
            let message =
                format_args!("`{word}` has a value only in the `args` of a step with `for_each`");
            self.log.error(Code::InvalidPlan, span, message);
        }
        self.item
    }

    fn plan_input(&mut self, selector: Option<&(Selector<'a>, Span)>, span: Span) -> Option<Typed> {
        let inputs = &self.plan.inputs;
        let declared = || inputs.iter().take(2048).map(|(input, _)| &*input.port.name);
        let Some((name, span)) =
            selector.and_then(|(selector, span)| Some((selector.name()?, *span)))
        else {
            let message = "name one of the plan's inputs, as in `ref:$inputs.NAME`";
            self.log.error(Code::AmbiguousReference, span, message).candidates("", declared);
            return None;
        };
        let Some(&index) = self.input_places.get(name) else {
            let message = format_args!("the plan's `inputs` declare no {}", Quoted(name));
            self.log.error(Code::UnknownInput, span, message).candidates(name, declared);
            return None;
        };
        let (input, is_sound) = &inputs[index];
        is_sound.then(|| reference_to(Root::Input(index), self.types.of(&input.port.schema)))
    }

    fn step_reference(
        &mut self,
        name: StepName<'a>,
        reference: &Reference<'a>,
        wanted: Wanted<'a>,
    ) -> Option<Typed> {
        let step = self.earlier_step(name)?;
        let first = reference.path.first();
        match first {
            Some((Selector::Name(word @ ("$error" | "$failed")), span))
                if self.is_being_undone(step) =>
            {
                self.report_failure_in_undo(word, *span);
                return None;
            }
            Some((Selector::Name("$error"), _)) => return Some(self.error_of(step)),
            Some((Selector::Name("$failed"), span)) => return self.failed_elements(step, *span),
            _ => {}
        }
        let callable = self.callables.get(self.steps[step].action)?;
        let def: &'a ActionDef = callable.def;
        let output = first.map(|(selector, span)| (selector.name().unwrap_or_default(), *span));
        if let Target::Duplicate(earliest, _) = name.target {
            // The duplicate id is the fault, unless neither step has the output.
            let declares = |step: usize| {
                Some(self.callables.get(self.steps[step].action)?.outputs.find(output?.0).is_some())
            };
            if declares(earliest) != Some(false) || declares(step) != Some(false) {
                return None;
            }
        }
        let typed = match output {
            Some((output, span)) => match callable.outputs.find(output) {
                Some(port) => Some(self.output(step, port)),
                None => self.undeclared_output(step, def, output, span),
            },
            None if reference.needs_output => self.implicit_output(step, def, reference.span),
            None => self.whole_or_narrowed(step, def, reference.span, wanted),
        };
        typed.inspect(|_| self.note_use(step, reference.span))
    }

    fn undeclared_output(
        &mut self,
        step: usize,
        def: &'a ActionDef,
        output: &str,
        span: Span,
    ) -> Option<Typed> {
        if def.open_outputs {
            self.report_unverified(def, span);
            return Some(Typed {
                expr: Expr::Ref(Root::Result(step), [Segment::Field(output.into())].into()),
                ty: Type::ANY,
            });
        }
        let id = Quoted(&self.plan.steps[step].id);
        let entry = match output {
            "" => self.log.error(
                Code::UnknownOutput,
                span,
                format_args!("name an output of step {id} first"),
            ),
            _ => self.log.error(
                Code::UnknownOutput,
                span,
                format_args!("step {id} has no output {}", Quoted(output)),
            ),
        };
        entry
            .candidates(output, || names(&def.outputs))
            .note(|| listing(def, "declares", &def.outputs, &mut self.types));
        None
    }

    pub(super) fn report_unverified(&mut self, def: &ActionDef, span: Span) {
        let which = if def.outputs.is_empty() { "its outputs" } else { "all of its outputs" };
        let message = format_args!(
            "action {} does not declare {which}, so this cannot be checked",
            Quoted(&def.name)
        );
        self.log.warning(Code::UnverifiedOutput, span, message);
    }

    fn implicit_output(&mut self, step: usize, def: &'a ActionDef, span: Span) -> Option<Typed> {
        let id = Clipped(&self.plan.steps[step].id, 100);
        let outputs = &self.callables[self.steps[step].action].outputs;
        let guess = IMPLICIT_OUTPUTS.iter().find_map(|name| outputs.find(name)).or((def
            .outputs
            .len()
            == 1)
            .then_some(0));
        if let Some(port) = guess.filter(|_| self.options.allow_implicit_outputs) {
            let output = Clipped(&def.outputs[port].name, 100);
            let message = format_args!(
                "GUESSED: `steps.{id}` names no output, and is taken to mean `steps.{id}.{output}`"
            );
            self.log
                .warning(Code::ImplicitOutput, span, message)
                .candidates("", || [&*def.outputs[port].name]);
            return Some(self.output(step, port));
        }
        self.log
            .error(
                Code::ImplicitOutput,
                span,
                format_args!("`steps.{id}` names no output; write `steps.{id}.OUTPUT`"),
            )
            .candidates("", || names(&def.outputs))
            .note(|| listing(def, "declares", &def.outputs, &mut self.types));
        None
    }

    fn whole_or_narrowed(
        &mut self,
        step: usize,
        def: &'a ActionDef,
        span: Span,
        wanted: Wanted<'a>,
    ) -> Option<Typed> {
        if def.open_outputs && def.outputs.is_empty() {
            self.report_unverified(def, span);
            return Some(reference_to(Root::Result(step), Type::ANY));
        }
        if self.types.kinds(wanted.ty).meets(Kinds::OBJECT) {
            return Some(self.whole_result(step));
        }
        let (id, place) = (Clipped(&self.plan.steps[step].id, 100), wanted.place);
        let named = self.callables[self.steps[step].action].outputs.find(place.name());
        let Some(port) = named.or((def.outputs.len() == 1).then_some(0)) else {
            let message = format_args!(
                "{place} takes no object, so `ref:{id}` must name one output: `ref:{id}.OUTPUT`"
            );
            self.log
                .error(Code::AmbiguousReference, span, message)
                .candidates("", || names(&def.outputs))
                .note(|| listing(def, "declares", &def.outputs, &mut self.types));
            return None;
        };
        let (typed, output) = (self.output(step, port), &*def.outputs[port].name);
        // If the types differ, the mismatch is reported instead.
        if self.types.can_satisfy(typed.ty, wanted.ty) {
            let message = format_args!(
                "{place} takes no object, so `ref:{id}` is taken to mean `ref:{id}.{}`",
                Clipped(output, 100)
            );
            self.log.warning(Code::NarrowedReference, span, message).candidates("", || [output]);
        }
        Some(typed)
    }
}
