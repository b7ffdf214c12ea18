//! A step's arguments against its action's inputs.

use smallvec::SmallVec;

use super::containers::folded;
use super::names::{listing, names};
use super::{Checker, Place, Typed, Wanted};
use crate::call::TypedOutput;
use crate::diagnostic::{Code, is_typo_of};
use crate::ir::{Arg, Expr, Root, Segment};
use crate::parse::{Json, Kind, Member, Step, Term};
use crate::schema::{Field, Type};
use crate::source::Span;
use crate::syntax::Syntax;
use crate::text::Quoted;
use crate::{ActionDef, Port, Value};

/// The input that `input: "previous"` gives the whole result to.
const WHOLE_RESULT: &str = "_input";
/// How many unknown names of one step are taken for typos of a missing one.
const MAX_TYPOS: usize = 8;
/// How many listed inputs an unlisted name is compared with.
const MAX_COMPARED: usize = 64;

impl<'a> Checker<'a> {
    pub(super) fn arguments(&mut self, step: &'a Step<'a>, action: Option<usize>) -> Vec<Arg> {
        let members = step.args.object.into_iter().flat_map(Json::members);
        let (Some(action), Some(callee)) = (action, step.callee) else {
            // Nothing says whether the inputs of an unknown action have a syntax of their own.
            self.syntax = Some(Syntax::Other);
            for member in members {
                self.unlisted_argument(step, member, Type::ANY);
            }
            self.syntax = None;
            return Vec::new();
        };
        let mut args = Vec::with_capacity(members.clone().count());
        let mut unknown = SmallVec::<[&str; MAX_TYPOS]>::new();
        let mut others = Vec::new();
        for member in members {
            let inputs = &self.callables[action].inputs;
            if let Some(port) = inputs.find(member.name) {
                let value = self.argument(step, member, action, port);
                args.extend(value.map(|value| Arg { port, value, if_present: false }));
            } else if let Some(port) = inputs.others {
                others.push((member.name.into(), self.other_argument(step, member, action, port)));
            } else {
                self.report_unknown_input(action, member);
                self.unlisted_argument(step, member, Type::ANY);
                if unknown.len() < MAX_TYPOS {
                    unknown.push(member.name);
                }
            }
        }
        let inputs = &self.callables[action].inputs;
        if let Some(port) = inputs.others.filter(|_| !others.is_empty()) {
            let (schema, mut value) = (&inputs.all[port].schema, folded(others));
            if let Expr::Literal(fields) = &mut value
                && let Err(error) = schema.admit(fields)
            {
                self.log.error(
                    Code::InvalidValue,
                    callee.span(),
                    format_args!("the inputs: {error}"),
                );
            }
            args.push(Arg { port, value, if_present: false });
        }
        args.sort_by_key(|arg| arg.port);
        let previous = step.control.as_ref().and_then(|control| control.previous);
        let complete = previous.is_none_or(|span| self.fill_from_previous(action, span, &mut args));
        if complete && !step.args.incomplete {
            self.report_missing(action, callee.span(), &args, &unknown);
        }
        self.check_syntaxes(step, action, &args);
        args
    }

    fn report_unknown_input(&mut self, action: usize, member: Member<'a>) {
        let def: &'a ActionDef = self.callables[action].def;
        let message =
            format_args!("action {} has no input {}", Quoted(&def.name), Quoted(member.name));
        self.log
            .error(Code::UnknownInput, member.key.span(), message)
            .candidates(member.name, || names(&def.inputs))
            .note(|| listing(def, "takes", &def.inputs, &mut self.types));
    }

    /// The value for a listed input, or `None` where it is a `null` that means absent.
    fn argument(
        &mut self,
        step: &Step<'a>,
        member: Member<'a>,
        action: usize,
        port: usize,
    ) -> Option<Expr> {
        let errors = self.log.errors();
        let input: &'a Port = &self.callables[action].inputs.all[port];
        let place = Place::Input(member.name);
        let mut ty = self.types.of(&input.schema);
        let (term, json) = self.plan.argument(step, member.value, self.log);
        match &term {
            Term::Scalar(data) | Term::Verbatim(data)
                if data.kind() == Kind::Null && input.reads_null_as_absent() =>
            {
                return None;
            }
            Term::First(_) if !input.required => ty = self.types.or_null(ty),
            _ => {}
        }
        self.syntax = self.callables[action].syntax_of(port).map(|declared| declared.syntax);
        let is_schema = self.callables[action].typed_output.is_some_and(|it| it.input == port);
        if is_schema {
            // Its patterns and descriptions are not mistaken references.
            self.syntax = Some(Syntax::Other);
        }
        let mut expr = self.term(term, json, Wanted { ty, place }).expr;
        self.syntax = None;
        if self.log.errors() > errors {
            return Some(expr);
        }
        let candidates = match &mut expr {
            Expr::First(alternatives) => alternatives.as_mut_slice(),
            whole => std::slice::from_mut(whole),
        };
        for candidate in candidates {
            if let Expr::Literal(value) = candidate
                && !(matches!(value, Value::Null) && input.reads_null_as_absent())
                && let Err(error) = input.schema.admit(value)
            {
                self.log.error(Code::InvalidValue, json.span(), format_args!("{place}: {error}"));
            }
        }
        if is_schema && self.log.errors() == errors {
            self.keep_given_schema(&expr, place, json.span());
        }
        Some(expr)
    }

    /// Vets a literal schema for an output, and keeps it to type the references to that output.
    fn keep_given_schema(&mut self, given: &Expr, place: Place<'a>, span: Span) {
        let Expr::Literal(given) = given else { return };
        match TypedOutput::schema(given) {
            // Nothing can refer to the outputs of an `undo`.
            Ok(_) if self.in_undo => {}
            Ok(schema) => {
                self.given_schemas[self.current()].get_or_init(|| schema);
            }
            Err(_) if *given == Value::Null => {}
            Err(error) => {
                self.log.error(Code::InvalidValue, span, format_args!("{place}: {error}"));
            }
        }
    }

    /// The value for an input that the action allows without listing it. `port` collects those.
    fn other_argument(
        &mut self,
        step: &Step<'a>,
        member: Member<'a>,
        action: usize,
        port: usize,
    ) -> Expr {
        let inputs: &'a [Port] = self.callables[action].inputs.all;
        // A typo of a required input is reported as a missing input.
        let mut optional = inputs.iter().take(MAX_COMPARED).filter(|input| !input.required);
        if let Some(near) = optional.find(|input| is_typo_of(member.name, &input.name)) {
            let (written, listed) = (Quoted(member.name), Quoted(&near.name));
            let message =
                format_args!("{written} is passed on as it is, and does not set {listed}");
            self.log
                .warning(Code::UnknownInput, member.key.span(), message)
                .candidates(member.name, || [&*near.name]);
        }
        let all = self.types.of(&inputs[port].schema);
        let ty = match self.types.field(all, member.name) {
            Field::Known(ty) => ty,
            Field::Unlisted | Field::Impossible => Type::ANY,
        };
        self.unlisted_argument(step, member, ty)
    }

    fn unlisted_argument(&mut self, step: &Step<'a>, member: Member<'a>, ty: Type) -> Expr {
        let (term, json) = self.plan.argument(step, member.value, self.log);
        self.term(term, json, Wanted { ty, place: Place::Input(member.name) }).expr
    }

    /// Adds the arguments that `input: "previous"` stands for, and tells whether it is known which they are.
    fn fill_from_previous(&mut self, action: usize, span: Span, args: &mut Vec<Arg>) -> bool {
        let Some(step) = self.previous else { return true };
        let Some(source) = self.callables.get(self.steps[step].action).map(|callable| callable.def)
        else {
            return false;
        };
        let (inputs, given) = (self.callables[action].inputs.all, args.len());
        let mut unverified = false;
        for (port, input) in inputs.iter().enumerate() {
            if input.collects_others
                || args[..given].binary_search_by_key(&port, |arg| arg.port).is_ok()
            {
                continue;
            }
            let typed = match self.callables[self.steps[step].action].outputs.find(&input.name) {
                _ if &*input.name == WHOLE_RESULT => self.whole_result(step),
                Some(output) => self.output(step, output),
                None if source.open_outputs => {
                    unverified = true;
                    Typed {
                        expr: Expr::Ref(
                            Root::Result(step),
                            [Segment::Field(input.name.clone())].into(),
                        ),
                        ty: Type::ANY,
                    }
                }
                None => continue,
            };
            let wanted =
                Wanted { ty: self.types.of(&input.schema), place: Place::Input(&input.name) };
            self.match_types(typed.ty, wanted, span, "the previous step's output");
            if input.required {
                self.note_use(step, span);
            }
            args.push(Arg { port, value: typed.expr, if_present: !input.required });
        }
        if unverified {
            self.report_unverified(source, span);
        }
        args.sort_by_key(|arg| arg.port);
        true
    }

    fn report_missing(&mut self, action: usize, span: Span, args: &[Arg], unknown: &[&str]) {
        let callable = &self.callables[action];
        let def: &'a ActionDef = callable.def;
        let absent = callable
            .inputs
            .required
            .iter()
            .filter(|port| args.binary_search_by_key(*port, |arg| arg.port).is_err());
        for input in absent.map(|port| &def.inputs[*port]) {
            // A mistyped name is one fault, and has been reported.
            if !unknown.iter().any(|written| is_typo_of(written, &input.name)) {
                let ty = self.types.of(&input.schema);
                let (name, kind) = (Quoted(&input.name), self.types.describe(ty));
                self.log
                    .error(
                        Code::MissingInput,
                        span,
                        format_args!("action {} needs input {name} ({kind})", Quoted(&def.name)),
                    )
                    .note(|| listing(def, "takes", &def.inputs, &mut self.types));
            }
        }
    }
}
