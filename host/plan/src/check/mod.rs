//! Turns a [`Plan`] into a [`Program`]: resolves every name, matches every type, and reports
//! all faults in one pass.

mod containers;
mod failures;
mod guards;
mod inputs;
mod literals;
mod lookalike;
pub(crate) mod names;
mod outputs;
mod paths;
mod references;
mod skipping;
mod undo;
mod values;

use std::cell::OnceCell;
use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use self::failures::BadLiteral;
use self::names::Callable;
use self::skipping::Use;
use crate::diagnostic::Log;
use crate::flow::Guards;
use crate::ir::{self, Expr, Program};
use crate::parse::{Control, Document, Plan, Step};
use crate::schema::{Kinds, Type, Types};
use crate::syntax::Syntax;
use crate::text::Quoted;
use crate::{Catalog, CheckOptions, PlanSyntax, Schema, Source, parse};

/// The result may be run only if no error was logged.
pub(crate) fn build_program(
    catalog: &Catalog,
    source: &Source,
    document: &Document,
    options: CheckOptions,
    log: &mut Log,
) -> Option<Program> {
    let plan = parse::read(document, log)?;
    let given_schemas = vec![OnceCell::new(); plan.steps.len()];
    let mut checker = Checker::new(catalog, &plan, &given_schemas, options, log);
    for step in &plan.steps {
        checker.log.enter_step(&step.id);
        let mut checked = checker.step(step);
        // Nothing reads the arguments of a plan that is already refused.
        if checker.log.errors() > 0 {
            checked.args = Vec::new();
        }
        checker.steps.push(checked);
        checker.undo(step);
        checker.item = None;
    }
    checker.log.leave_step();
    let outputs = plan.outputs.map(|outputs| checker.plan_outputs(outputs));
    let may_lack_outputs = checker.check_skipping();
    Some(Program {
        source: source.clone(),
        options: options.as_used(PlanSyntax::Json),
        name: plan.name.map(Into::into),
        description: plan.description.map(Into::into),
        inputs: plan.inputs.iter().map(|(input, _)| input.clone()).collect(),
        first_finally: plan.first_finally,
        output_ports: checker.output_ports(outputs.as_deref(), &may_lack_outputs),
        outputs: outputs
            .map(|outputs| outputs.into_iter().map(|(name, typed)| (name, typed.expr)).collect()),
        actions: checker.callables.iter().map(|callable| Arc::clone(callable.def)).collect(),
        steps: checker.steps,
        warnings: Vec::new(),
        flow_rules: Arc::clone(catalog.flow_rules()),
        guards: Guards::default(),
        script: None,
        flow_graph: OnceLock::new(),
    })
}

/// The action of a step whose action is unknown. Faults that follow from that are not reported.
const NO_ACTION: usize = usize::MAX;

struct Checker<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan<'a>,
    options: CheckOptions,
    log: &'a mut Log,
    types: Types<'a>,
    /// The actions called so far, and their places by their index in the catalog.
    callables: Vec<Callable<'a>>,
    callable_places: HashMap<usize, usize>,
    input_places: HashMap<&'a str, usize>,
    /// The steps checked so far. Within its `undo`, the current one is among them.
    steps: Vec<ir::Step>,
    /// For each step, the literal schema that types one of its outputs.
    given_schemas: &'a [OnceCell<Schema>],
    in_undo: bool,
    /// The last of them that is not async.
    previous: Option<usize>,
    /// The type of `$item`, within the arguments of a `for_each` step.
    item: Option<Type>,
    /// Whether the current value is an alternative of a `$first`, and so may be absent.
    in_first: bool,
    /// Whether the current value's type must list its fields, because references will look inside it.
    keeps_shape: bool,
    /// The syntax of the input that the current value is for.
    syntax: Option<Syntax>,
    uses: Vec<Use>,
    bad_literals: Vec<BadLiteral>,
    /// What is wrong with each text that was checked, if anything is.
    syntax_faults: HashMap<(Syntax, Arc<String>), Option<String>>,
}

/// An expression and its type.
struct Typed {
    expr: Expr,
    ty: Type,
}

impl Typed {
    /// Replaces a value whose fault was reported. It fits every type, so it causes no second report.
    fn faulty() -> Self {
        Self { expr: Expr::First(Vec::new()), ty: Type::ANY }
    }
}

/// What a place in the plan takes.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    ty: Type,
    place: Place<'a>,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Input(&'a str),
    Field(&'a str),
    /// An element of the input or field with this name.
    Element(&'a str),
    /// A key of a step or a plan.
    Key(&'static str),
}

impl<'a> Place<'a> {
    fn name(self) -> &'a str {
        let (Self::Input(name) | Self::Field(name) | Self::Element(name) | Self::Key(name)) = self;
        name
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Input(_) => "input ",
            Self::Field(_) => "field ",
            Self::Element(_) => "an element of ",
            Self::Key(_) => "",
        })?;
        Quoted(self.name()).fmt(f)
    }
}

impl<'a> Checker<'a> {
    fn new(
        catalog: &'a Catalog,
        plan: &'a Plan<'a>,
        given_schemas: &'a [OnceCell<Schema>],
        options: CheckOptions,
        log: &'a mut Log,
    ) -> Self {
        Self {
            catalog,
            plan,
            options,
            log,
            types: Types::default(),
            callables: Vec::new(),
            callable_places: HashMap::default(),
            input_places: plan
                .inputs
                .iter()
                .enumerate()
                .map(|(index, (input, _))| (&*input.port.name, index))
                .collect(),
            steps: Vec::with_capacity(plan.steps.len()),
            given_schemas,
            in_undo: false,
            previous: None,
            item: None,
            in_first: false,
            keeps_shape: false,
            syntax: None,
            uses: Vec::new(),
            bad_literals: Vec::new(),
            syntax_faults: HashMap::default(),
        }
    }

    /// The index of the step being checked, or the number of steps for the plan's outputs.
    fn current(&self) -> usize {
        self.steps.len() - usize::from(self.in_undo)
    }

    fn step(&mut self, step: &'a Step<'a>) -> ir::Step {
        let action = step.callee.and_then(|callee| self.action(callee));
        let mut checked = ir::Step {
            id: Arc::clone(&step.id),
            action: action.unwrap_or(NO_ACTION),
            ..ir::Step::default()
        };
        if let Some(control) = &step.control {
            self.control(control, &mut checked);
            if let Some(action) = action {
                self.expected_outputs(action, &control.expected_outputs);
            }
        }
        checked.args = self.arguments(step, action);
        if !checked.background {
            self.previous = Some(self.steps.len());
        }
        checked
    }

    fn control(&mut self, control: &Control<'a>, checked: &mut ir::Step) {
        checked.when.reserve_exact(control.when.len());
        for guard in &control.when {
            self.push_conditions(guard, &mut checked.when);
        }
        checked.after = control.after.iter().filter_map(|step| self.earlier_step(*step)).collect();
        checked.after.sort_unstable();
        checked.after.dedup();
        if let Some(json) = control.for_each {
            let list = self.shaped_value(
                json,
                Wanted { ty: Type::of(Kinds::ARRAY), place: Place::Key("for_each") },
            );
            let item = self.types.element(list.ty, None);
            self.item = Some(if item == Type::NEVER { Type::ANY } else { item });
            checked.for_each = Some(Box::new(list.expr));
        }
        checked.concurrency = control.concurrency;
        checked.retry = control.retry;
        checked.timeout_ms = control.timeout_ms;
        checked.fuel = control.fuel;
        checked.background = control.background;
        checked.continue_on_error = control.continue_on_error;
    }
}
