//! The actions and steps that a plan names.

use std::sync::Arc;

use foldhash::HashMap;

use super::Checker;
use crate::call::TypedOutput;
use crate::diagnostic::Code;
use crate::parse::{Callee, Name, StepName, Target};
use crate::schema::{Type, Types};
use crate::source::Span;
use crate::syntax::Declared;
use crate::text::Quoted;
use crate::{ActionDef, CatalogEntry, Port};

/// An action that the plan calls.
pub(super) struct Callable<'a> {
    pub def: &'a Arc<ActionDef>,
    pub inputs: Ports<'a>,
    pub outputs: Ports<'a>,
    /// The type of the whole result: of one call, of a loop, and of a loop with `continue_on_error`.
    pub results: [Option<Type>; 3],
    pub missing_grants: &'a [String],
    /// The first step that calls it, and where that names it.
    pub first_use: (usize, Span),
    pub typed_output: Option<TypedOutput>,
    /// The syntax of each input that declares one.
    syntaxes: Vec<Option<Declared<'a>>>,
}

impl<'a> Callable<'a> {
    fn new(entry: &'a CatalogEntry, first_use: (usize, Span)) -> Self {
        let def = &entry.def;
        Self {
            def,
            inputs: Ports::new(&def.inputs),
            outputs: Ports::new(&def.outputs),
            results: [None; 3],
            missing_grants: &entry.missing_grants,
            first_use,
            typed_output: TypedOutput::of(def),
            syntaxes: def.inputs.iter().map(|input| Declared::of(&input.schema)).collect(),
        }
    }

    pub fn syntax_of(&self, input: usize) -> Option<Declared<'a>> {
        self.syntaxes[input]
    }
}

/// An action's inputs or outputs.
pub(crate) struct Ports<'a> {
    pub all: &'a [Port],
    /// An index by name; empty where a linear search is faster.
    places: HashMap<&'a str, usize>,
    pub required: Vec<usize>,
    /// The port that collects the names which no other has.
    pub others: Option<usize>,
}

impl<'a> Ports<'a> {
    pub fn new(all: &'a [Port]) -> Self {
        let indexed = all.iter().enumerate();
        let places = indexed
            .clone()
            .filter(|_| all.len() > 8)
            .map(|(index, port)| (&*port.name, index))
            .collect();
        Self {
            all,
            places,
            others: all.iter().position(|port| port.collects_others),
            required: indexed.filter(|(_, port)| port.required).map(|(index, _)| index).collect(),
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let found = if self.places.is_empty() {
            self.all.iter().position(|port| &*port.name == name)
        } else {
            self.places.get(name).copied()
        };
        found.filter(|_| found != self.others)
    }
}

pub(crate) fn names(ports: &[Port]) -> impl Iterator<Item = &str> {
    ports.iter().filter(|port| !port.collects_others).map(|port| &*port.name)
}

/// A note such as `text.split takes: text (string), separator? (string)`.
pub(crate) fn listing<'a>(
    def: &ActionDef,
    verb: &str,
    ports: &'a [Port],
    types: &mut Types<'a>,
) -> String {
    let describe = |port: &'a Port| {
        let ty = types.of(&port.schema);
        format!("{}{} ({})", port.name, if port.required { "" } else { "?" }, types.describe(ty))
    };
    let listed: Vec<String> = ports.iter().take(40).map(describe).collect();
    format!(
        "{} {verb}: {}",
        def.name,
        if listed.is_empty() { "nothing".into() } else { listed.join(", ") }
    )
}

impl<'a> Checker<'a> {
    /// The place in `callables` of the action that a step names.
    pub(super) fn action(&mut self, callee: Callee<'a>) -> Option<usize> {
        let index = self.find_action(callee)?;
        let entry = self.catalog.entry(index);
        let name = Quoted(&entry.def.name);
        if entry.disabled {
            self.log.error(
                Code::DisabledAction,
                callee.span(),
                format_args!("action {name} is disabled"),
            );
        }
        let first_use = (self.current(), callee.span());
        Some(*self.callable_places.entry(index).or_insert_with(|| {
            self.callables.push(Callable::new(entry, first_use));
            self.callables.len() - 1
        }))
    }

    fn find_action(&mut self, callee: Callee<'a>) -> Option<usize> {
        let (catalog, written) = (self.catalog, callee.written());
        let exact =
            |name: &str| catalog.position(name).or_else(|| catalog.aliases().by_tool_name(name));
        let plugin = match callee {
            Callee::Plugin(Name { text: plugin, .. })
            | Callee::Both { plugin, may_be_label: true, .. } => Some(plugin),
            _ => None,
        };
        let of_plugin = plugin.map_or(&[][..], |plugin| catalog.aliases().of_plugin(plugin));
        let only_one = if let [only] = *of_plugin { Some(only) } else { None };
        if let Some(index) = exact(&written).or_else(|| exact(plugin?)).or(only_one) {
            return Some(index);
        }
        let (span, quoted) = (callee.span(), Quoted(&written));
        let name_of = |index: &usize| &*catalog.entry(*index).def.name;
        let matches = if matches!(callee, Callee::Plugin(_)) {
            of_plugin
        } else {
            catalog.aliases().loosely_named(&written)
        };
        match matches {
            [] => {
                self.log
                    .error(Code::UnknownAction, span, format_args!("there is no action {quoted}"))
                    .candidates(&written, || {
                        catalog
                            .entries()
                            .filter(|entry| !entry.disabled)
                            .map(|entry| &*entry.def.name)
                    });
            }
            [only] => {
                let message = format_args!("{quoted} is taken to mean {}", Quoted(name_of(only)));
                self.log
                    .warning(Code::InexactAction, span, message)
                    .candidates("", || [name_of(only)]);
                return Some(*only);
            }
            several => {
                let message = format_args!(
                    "{quoted} could mean {} actions; write the full name",
                    several.len()
                );
                self.log
                    .error(Code::UnknownAction, span, message)
                    .candidates("", || several.iter().map(name_of));
            }
        }
        None
    }

    /// The index of a step that the current one may name.
    pub(super) fn earlier_step(&mut self, step: StepName<'a>) -> Option<usize> {
        let current = self.steps.len();
        match step.target {
            Target::Step(index) | Target::Duplicate(_, index) if index < current => {
                return Some(index);
            }
            Target::Duplicate(first, _) if first < current => return Some(first),
            _ if step.is_repeat => {}
            Target::Step(index) => self.report_forward(step.name.span, index),
            Target::Unknown => {
                let earlier = self.plan.steps[..current].iter().map(|step| &*step.id);
                step.report_unknown(earlier, self.log);
            }
            Target::Duplicate(..) | Target::Reported => {}
        }
        None
    }

    fn report_forward(&mut self, span: Span, index: usize) {
        let id = Quoted(&self.plan.steps[index].id);
        let fault = if index == self.current() { "is this step itself" } else { "comes later" };
        self.log.error(
            Code::ForwardReference,
            span,
            format_args!("step {id} {fault}; a step can depend only on earlier ones"),
        );
    }

    pub(super) fn expected_outputs(&mut self, action: usize, expected: &[Name<'a>]) {
        let Callable { def, outputs, .. } = &self.callables[action];
        for name in
            expected.iter().filter(|name| !def.open_outputs && outputs.find(name.text).is_none())
        {
            let message = format_args!(
                "action {} declares no output {}",
                Quoted(&def.name),
                Quoted(name.text)
            );
            self.log
                .warning(Code::UndeclaredOutput, name.span, message)
                .candidates(name.text, || names(&def.outputs))
                .note(|| listing(def, "declares", &def.outputs, &mut self.types));
        }
    }
}
