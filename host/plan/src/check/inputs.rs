//! A step's arguments against its action's inputs.

use smallvec::SmallVec;

use super::names::{listing, names};
use super::{Checker, Place, Typed, Wanted};
use crate::diagnostic::{Code, is_typo_of};
use crate::ir::{Arg, Expr, Root, Segment};
use crate::parse::{Json, Member, Step};
use crate::schema::Type;
use crate::source::Span;
use crate::text::Quoted;
use crate::{ActionDef, Port};

/// The input that `input: "previous"` gives the whole result to.
const WHOLE_RESULT: &str = "_input";
/// How many unknown names of one step are taken for typos of a missing one.
const MAX_TYPOS: usize = 8;

impl<'a> Checker<'a> {
    pub(super) fn arguments(&mut self, step: &'a Step<'a>, action: Option<usize>) -> Vec<Arg> {
        let members = step.args.object.into_iter().flat_map(Json::members);
        let mut args = Vec::with_capacity(members.clone().count());
        let mut unknown = SmallVec::<[&str; MAX_TYPOS]>::new();
        for member in members {
            let port = action.and_then(|action| self.input_port(action, member));
            let value = self.argument(step, member, port.map(|(_, port)| port));
            match port {
                Some((port, _)) => args.push(Arg { port, value, if_present: false }),
                None if unknown.len() < MAX_TYPOS => unknown.push(member.name),
                None => {}
            }
        }
        let (Some(action), Some(callee)) = (action, step.callee) else { return args };
        args.sort_by_key(|arg| arg.port);
        let previous = step.control.as_ref().and_then(|control| control.previous);
        let complete = previous.is_none_or(|span| self.fill_from_previous(action, span, &mut args));
        if complete && !step.args.incomplete {
            self.report_missing(action, callee.span(), &args, &unknown);
        }
        args
    }

    fn input_port(&mut self, action: usize, member: Member<'a>) -> Option<(usize, &'a Port)> {
        let callable = &self.callables[action];
        let def: &'a ActionDef = callable.def;
        let port = callable.inputs.find(member.name);
        if port.is_none() && !def.open_inputs {
            let message =
                format_args!("action {} has no input {}", Quoted(&def.name), Quoted(member.name));
            self.log
                .error(Code::UnknownInput, member.key.span(), message)
                .candidates(member.name, || names(&def.inputs))
                .note(|| listing(def, "takes", &def.inputs, &mut self.types));
        }
        port.map(|index| (index, &def.inputs[index]))
    }

    fn argument(&mut self, step: &Step<'a>, member: Member<'a>, port: Option<&'a Port>) -> Expr {
        let errors = self.log.errors();
        let place = Place::Input(member.name);
        let ty = port.map_or(Type::ANY, |port| self.types.of(&port.schema));
        let (term, json) = self.plan.argument(step, member.value, self.log);
        let mut expr = self.term(term, json, Wanted { ty, place }).expr;
        let Some(port) = port.filter(|_| self.log.errors() == errors) else { return expr };
        let candidates = match &mut expr {
            Expr::First(alternatives) => alternatives.as_mut_slice(),
            whole => std::slice::from_mut(whole),
        };
        for candidate in candidates {
            if let Expr::Literal(value) = candidate
                && let Err(error) = port.schema.admit(value)
            {
                self.log.error(Code::InvalidValue, json.span(), format_args!("{place}: {error}"));
            }
        }
        expr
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
            if args[..given].binary_search_by_key(&port, |arg| arg.port).is_ok() {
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
            if def.open_inputs || !unknown.iter().any(|written| is_typo_of(written, &input.name)) {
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
