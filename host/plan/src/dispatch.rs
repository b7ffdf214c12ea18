//! Decides whether a text is a JSON plan or a script, and has it checked as that.
//!
//! A text can hold both: a script may spell out a nested plan or data that looks like steps, and a
//! reply may show some Python beside its plan. The JSON is the plan if it passes, unless it lies
//! inside a script that calls an action.

use std::sync::Arc;

use crate::diagnostic::{Code, Log};
use crate::flow::Guard;
use crate::ir::Program;
use crate::source::Span;
use crate::{
    ActionList, Catalog, CheckOptions, PlanSyntax, Rejected, Source, check, flow_check, parse,
    script,
};

impl Catalog {
    /// Checks a plan with the default options.
    pub fn check(&self, plan: impl Into<Source>) -> Result<ActionList, Rejected> {
        self.check_with(plan, CheckOptions::default())
    }

    /// Checks a plan, and reports all of its faults in one pass.
    pub fn check_with(
        &self,
        plan: impl Into<Source>,
        options: CheckOptions,
    ) -> Result<ActionList, Rejected> {
        self.check_called_by(plan.into(), options, None)
    }

    /// Checks the plan that a running plan gives to an action that [runs one](crate::Runs::NestedPlan).
    /// `caller` is that call's guard, which knows what has reached the text, the inputs and the
    /// stores. Without one, all that the rules name is taken to have reached them.
    pub fn check_nested(
        &self,
        plan: impl Into<Source>,
        options: CheckOptions,
        caller: Option<&Guard>,
    ) -> Result<ActionList, Rejected> {
        self.check_called_by(plan.into(), options, Some(caller.unwrap_or(&Guard::default())))
    }

    fn check_called_by(
        &self,
        source: Source,
        options: CheckOptions,
        caller: Option<&Guard>,
    ) -> Result<ActionList, Rejected> {
        let Reading { mut program, mut log } = read(self, &source, options);
        if let Some(program) = program.as_mut().filter(|_| log.errors() == 0) {
            flow_check::check(self, program, caller, &mut log);
        }
        let program = program.filter(|_| log.errors() == 0);
        let diagnostics = log.finish(source.text());
        match program {
            Some(program)
                if diagnostics.is_empty() || !options.deny_warnings || options.already_started =>
            {
                Ok(ActionList(Arc::new(Program { warnings: diagnostics, ..program })))
            }
            _ => Err(Rejected::new(source, diagnostics)),
        }
    }
}

/// What a text comes to in one syntax. The program may be run only if no error was logged.
struct Reading {
    program: Option<Program>,
    log: Log,
}

fn read(catalog: &Catalog, source: &Source, options: CheckOptions) -> Reading {
    let syntax = options.fixed_syntax();
    let as_script = |found: &script::Found| {
        let mut log = Log::new(options.already_started);
        let (program, calls_actions) = script::check(catalog, source, found, options, &mut log);
        (Reading { program, log }, calls_actions)
    };
    if syntax == Some(PlanSyntax::Python)
        && let Some(found) = script::find(source, true)
    {
        return as_script(&found).0;
    }

    let (json, place) = as_json(catalog, source, options);
    let passes = json.log.errors() == 0;
    let is_plainly_json = |place: Span| {
        place.end() - place.start() == source.text().trim().len()
            || passes && !script::may_call_outside(source, place)
    };
    // Brackets that are too many for JSON are too many for Python.
    let is_too_large = json.log.first().is_some_and(|(code, _)| code == Code::TooLarge.name())
        && source.text().starts_with(['[', '{']);
    if syntax.is_some() || is_too_large || place.is_some_and(is_plainly_json) {
        return json;
    }
    let Some(found) = script::find(source, false) else { return json };
    let Some(place) = place else { return as_script(&found).0 };
    let is_inside = found.contains(place);
    let matters = |callee: &str| !passes || may_be_action(catalog, callee);
    if passes && !is_inside || is_inside && found.is_only_data(source, place, matters) {
        return json;
    }
    let (script, calls_actions) = as_script(&found);
    // Broken JSON in a script is only Python. Beside a script that does nothing, it is the plan.
    if !calls_actions && (passes || !is_inside && !found.defines_main()) { json } else { script }
}

/// Whether a call in a script that does not parse may be meant for the catalog.
fn may_be_action(catalog: &Catalog, callee: &str) -> bool {
    let (aliases, plugin) = (catalog.aliases(), callee.split('.').next().unwrap_or_default());
    matches!(callee, "main" | "call" | "defer" | "undo")
        || !aliases.of_plugin(plugin).is_empty()
        || catalog.position(callee).or_else(|| aliases.by_tool_name(callee)).is_some()
}

/// Also says where the JSON is, if the text has any that may be a plan.
fn as_json(catalog: &Catalog, source: &Source, options: CheckOptions) -> (Reading, Option<Span>) {
    let mut log = Log::new(options.already_started);
    let Some(document) = parse::extract(source, options.reply_rules(), &mut log) else {
        let fault = log.first().filter(|(code, _)| *code != Code::NoPlan.name());
        let place = fault.map(|(_, offset)| Span::new(offset, offset));
        return (Reading { program: None, log }, place);
    };
    let program = check::build_program(catalog, source, &document, options, &mut log);
    (Reading { program, log }, Some(document.root().span()))
}
