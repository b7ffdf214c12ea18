//! A plan as the checker receives it, whichever spellings it used. Every part keeps its place in
//! the text.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::ids::{Name, StepIds, StepName};
use super::json::Json;
use crate::ir::{PlanInput, Retry};
use crate::source::Span;

pub(crate) struct Plan<'a> {
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
    /// Each with whether its declaration is valid.
    pub inputs: Vec<(PlanInput, bool)>,
    /// `steps`, then `finally`.
    pub steps: Vec<Step<'a>>,
    pub first_finally: usize,
    /// An object.
    pub outputs: Option<Json<'a>>,
    pub ids: StepIds<'a>,
}

pub(crate) struct Step<'a> {
    pub id: Arc<str>,
    /// `None` where that is a fault, already reported.
    pub callee: Option<Callee<'a>>,
    pub args: Arguments<'a>,
    pub control: Option<Box<Control<'a>>>,
}

impl<'a> Step<'a> {
    pub fn undo(&self) -> Option<&Self> {
        self.control.as_ref()?.undo.as_ref()
    }
}

/// The action that a step names.
#[derive(Clone, Copy)]
pub(crate) enum Callee<'a> {
    Action(Name<'a>),
    /// A full action name, or a plugin that has one action.
    Plugin(Name<'a>),
    /// With `may_be_label`, the action came from `name` or `type`, which is only a label if
    /// `plugin` alone identifies an action.
    Both {
        plugin: &'a str,
        action: Name<'a>,
        may_be_label: bool,
    },
}

impl<'a> Callee<'a> {
    pub fn span(self) -> Span {
        let (Self::Action(name) | Self::Plugin(name) | Self::Both { action: name, .. }) = self;
        name.span
    }

    pub fn written(self) -> Cow<'a, str> {
        match self {
            Self::Both { plugin, action, .. }
                if !action.text.strip_prefix(plugin).is_some_and(|it| it.starts_with('.')) =>
            {
                format!("{plugin}.{}", action.text).into()
            }
            Self::Action(name) | Self::Plugin(name) | Self::Both { action: name, .. } => {
                name.text.into()
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Arguments<'a> {
    pub object: Option<Json<'a>>,
    /// A reported fault hid some arguments, so missing inputs are not reported.
    pub incomplete: bool,
    /// Whether `{"value": V}` stands for V.
    pub wraps_literals: bool,
}

/// The keys that most steps lack.
#[derive(Default)]
pub(crate) struct Control<'a> {
    pub expected_outputs: Vec<Name<'a>>,
    pub when: Vec<Guard<'a>>,
    pub after: Vec<StepName<'a>>,
    /// The step that gives each output which `{"outputKey": O}` may name, sorted by O.
    pub sources: Vec<(&'a str, StepName<'a>)>,
    pub for_each: Option<Json<'a>>,
    pub concurrency: Option<u32>,
    pub retry: Option<Retry>,
    pub timeout_ms: Option<u64>,
    pub fuel: Option<u64>,
    pub background: bool,
    /// Where `input: "previous"` stands.
    pub previous: Option<Span>,
    pub continue_on_error: bool,
    /// Read as a step that has only an action and arguments.
    pub undo: Option<Step<'a>>,
}

#[derive(Clone)]
pub(crate) enum Guard<'a> {
    Succeeded(StepName<'a>),
    Failed(StepName<'a>),
    Holds(Json<'a>),
    Not(Box<Guard<'a>>),
    All(Vec<Guard<'a>>),
}

/// One level of a value in a plan. The levels below are read as the checker descends.
pub(crate) enum Term<'a> {
    Scalar(Json<'a>),
    /// Data that is not searched for references.
    Verbatim(Json<'a>),
    Reference(Reference<'a>),
    Template(Vec<Part<'a>>),
    Array(Json<'a>),
    Object(Json<'a>),
    /// An array of alternatives.
    First(Json<'a>),
    /// A fault that is already reported.
    Faulty,
}

pub(crate) enum Part<'a> {
    /// Plain text, and its offset in the template.
    Text(&'a str, usize),
    Reference(Reference<'a>),
}

pub(crate) struct Reference<'a> {
    pub span: Span,
    pub origin: Origin<'a>,
    pub path: SmallVec<[(Selector<'a>, Span); 1]>,
    /// Written as `steps.ID`, which must go on to name an output.
    pub needs_output: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Step(StepName<'a>),
    Inputs,
    Item,
    Index,
}

pub(crate) enum Selector<'a> {
    /// `.name`.
    Name(&'a str),
    /// `["name"]`, which is never `$error` or an index.
    Quoted(Cow<'a, str>),
    Index(usize),
    CurrentIndex,
}

impl Selector<'_> {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Quoted(name) => Some(name),
            _ => None,
        }
    }
}
