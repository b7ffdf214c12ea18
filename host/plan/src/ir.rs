//! The inside of an [`ActionList`](crate::ActionList), for planhost's own crates.
//!
//! Not part of the public API: it may change in any release. Every index in here was proved in
//! range by the checker, and a step refers only to steps before it.

use std::sync::Arc;

pub use crate::text::is_harmful;
use crate::{ActionDef, CheckOptions, Diagnostic, Port, Source, Value};

/// A checked plan.
#[derive(Debug)]
pub struct Program {
    pub source: Source,
    pub options: CheckOptions,
    pub name: Option<String>,
    pub description: Option<String>,
    /// The actions that the steps call, each once, as they were when checked.
    pub actions: Vec<Arc<ActionDef>>,
    pub inputs: Vec<PlanInput>,
    /// `steps`, then `finally`. `conditional` entries have become `when`.
    pub steps: Vec<Step>,
    /// Where `finally` begins in `steps`.
    pub first_finally: usize,
    /// `None` where the plan has no `outputs`.
    pub outputs: Option<Vec<(Arc<str>, Expr)>>,
    /// What the plan gives when called as a task: one port for each of `outputs`, in order; without
    /// `outputs`, those of the last step that is neither async nor in `finally`. A port whose step
    /// may not succeed allows `null` (with `outputs`) or is optional (without).
    pub output_ports: Vec<Port>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlanInput {
    pub port: Port,
    pub default: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub id: Arc<str>,
    /// Index into [`Program::actions`].
    pub action: usize,
    /// Sorted by port. `input: "previous"` has become arguments.
    pub args: Vec<Arg>,
    /// All must hold.
    pub when: Vec<Condition>,
    pub after: Vec<usize>,
    pub for_each: Option<Box<Expr>>,
    pub concurrency: Option<u32>,
    pub retry: Option<Retry>,
    pub timeout_ms: Option<u64>,
    pub fuel: Option<u64>,
    /// The plan's `async`.
    pub background: bool,
    pub continue_on_error: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arg {
    /// Index into the action's inputs.
    pub port: usize,
    pub value: Expr,
    /// Leave the input out where there is no value: set for optional inputs that `previous` fills.
    pub if_present: bool,
}

/// The checker fills in what the plan leaves out: 3 attempts, 100 ms and 10 s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retry {
    pub attempts: u32,
    pub initial_ms: u32,
    pub max_ms: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Succeeded(usize),
    Failed(usize),
    /// The expression is `true`.
    Holds(Expr),
    Not(Box<Condition>),
    /// An array inside `not`; the checker flattens any other into [`Step::when`].
    All(Vec<Condition>),
}

/// A value to compute. Whatever holds no reference is folded into one `Literal`.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Value),
    Ref(Root, Box<[Segment]>),
    /// Text: each part as [`Value`] displays it.
    Template(Vec<Expr>),
    Array(Vec<Expr>),
    Object(Vec<(Arc<str>, Expr)>),
    First(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Root {
    /// Index into [`Program::inputs`].
    Input(usize),
    /// `$item`; only in the arguments of a `for_each` step, as is `$index`.
    Item,
    Index,
    /// One output, by its index in the action's outputs. An array after a `for_each`.
    Output {
        step: usize,
        port: usize,
    },
    /// Every output that has a value, as an object.
    Result(usize),
    /// `$error`.
    Error(usize),
    /// `$failed`.
    Failed(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Field(Arc<str>),
    Index(usize),
    /// `[$index]`.
    CurrentIndex,
}

/// The action names that a plan's steps call, as written; empty if it does not parse.
/// The host orders tasks by it, and finds their cycles.
pub fn called_actions(source: &Source) -> Vec<String> {
    let mut log = crate::diagnostic::Log::default();
    let document = crate::parse::extract(source, &mut log);
    let plan = document.as_ref().and_then(|document| crate::parse::read(document, &mut log));
    plan.iter()
        .flat_map(|plan| &plan.steps)
        .filter_map(|step| Some(step.callee?.written().into_owned()))
        .collect()
}

/// Every whole JSON object or array in a reply, read as leniently as a plan is. Reasoning is
/// skipped, and so is a value with a duplicate key.
pub fn json_values(source: &Source) -> Vec<serde_json::Value> {
    crate::parse::values(source)
}

impl Program {
    /// A reference as a plan would write it.
    pub fn spell(&self, root: Root, path: &[Segment]) -> String {
        let Self { steps, actions, inputs, .. } = self;
        let start = match root {
            Root::Input(input) => format!("$inputs.{}", inputs[input].port.name),
            Root::Item => "$item".to_owned(),
            Root::Index => "$index".to_owned(),
            Root::Output { step, port } => {
                format!("{}.{}", steps[step].id, actions[steps[step].action].outputs[port].name)
            }
            Root::Result(step) => steps[step].id.to_string(),
            Root::Error(step) => format!("{}.$error", steps[step].id),
            Root::Failed(step) => format!("{}.$failed", steps[step].id),
        };
        path.iter().fold(format!("ref:{start}"), |text, segment| match segment {
            Segment::Field(name) => format!("{text}.{name}"),
            Segment::Index(index) => format!("{text}[{index}]"),
            Segment::CurrentIndex => text + "[$index]",
        })
    }
}
