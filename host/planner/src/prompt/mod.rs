//! Filling the templates in `templates/`.

pub(crate) mod relevance;
pub(crate) mod reply_schema;

use askama::Template;
use planhost_plan::flow::Then;
use planhost_plan::text::one_line;
use planhost_plan::{ActionDef, ActionList, Catalog, Diagnostic, Port, Severity, stubs};

use self::relevance::FAIL;
use crate::Error;
use crate::reply::phases::Outline;

/// More faults than this crowd out the plan, and the later ones often follow from the first.
const MAX_FAULTS: usize = 20;

/// What a reply is to hold.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Plan,
    Phase,
    Script,
}

/// What the user wants, and has said about it.
#[derive(Debug, Default)]
pub(crate) struct Goal {
    text: String,
    pub dialogue: Vec<(String, String)>,
    pub answers_ahead: Vec<String>,
}

impl Goal {
    pub fn new(text: &str) -> Self {
        Self { text: text.trim().into(), ..Self::default() }
    }

    pub fn whole_text(&self) -> String {
        let answers = self.dialogue.iter().map(|(_, answer)| answer).chain(&self.answers_ahead);
        answers.fold(self.text.clone(), |text, answer| text + " " + answer)
    }
}

#[derive(Template)]
#[template(path = "system.md", escape = "none")]
struct System {
    actions: Vec<String>,
    can_fail: bool,
}

#[derive(Template)]
#[template(path = "script.md", escape = "none")]
struct ScriptSystem {
    stubs: String,
}

#[derive(Template)]
#[template(path = "flow_rules.md", escape = "none")]
struct FlowRules {
    rules: Vec<String>,
}

#[derive(Template)]
#[template(path = "task.md", escape = "none")]
struct Task<'a> {
    goal: &'a Goal,
    outline: Option<&'a Outline>,
    earlier_steps: Vec<String>,
}

#[derive(Template)]
#[template(path = "repair.md", escape = "none")]
struct Repair<'a> {
    problem: &'a str,
    diagnostics: Vec<&'a Diagnostic>,
    wanted: Wanted,
    task: &'a str,
}

#[derive(Template)]
#[template(path = "reminder.md", escape = "none")]
struct Reminder<'a> {
    answers: &'a [String],
    task: &'a str,
}

pub(crate) fn system(actions: &[&ActionDef]) -> String {
    let can_fail = actions.iter().any(|action| &*action.name == FAIL);
    System { actions: actions.iter().copied().map(signature).collect(), can_fail }.to_string()
}

pub(crate) fn script_system(actions: &[&ActionDef], catalog: &Catalog) -> String {
    ScriptSystem { stubs: stubs::for_prompt(actions.iter().copied(), catalog) }.to_string()
}

/// To follow either system prompt. Empty unless a rule can reject a plan.
pub(crate) fn flow_rules(catalog: &Catalog) -> String {
    let denying = catalog.flow_rules().iter().filter(|rule| rule.then == Then::Deny);
    let rules: Vec<_> = denying.map(|rule| one_line(&rule.to_string(), usize::MAX)).collect();
    if rules.is_empty() { String::new() } else { FlowRules { rules }.to_string() }
}

pub(crate) fn task(goal: &Goal, outline: Option<&Outline>) -> String {
    let earlier_steps =
        outline.and_then(|outline| outline.checked.as_ref()).map(steps).unwrap_or_default();
    Task { goal, outline, earlier_steps }.to_string()
}

/// It repeats `task`, since a server with a small context drops the earlier messages in silence.
pub(crate) fn repair(fault: &Error, wanted: Wanted, task: &str) -> String {
    let mut diagnostics: Vec<_> = fault.diagnostics().iter().collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
    diagnostics.truncate(MAX_FAULTS);
    Repair { problem: &fault.message, diagnostics, wanted, task }.to_string()
}

/// It repeats `task`, as [`repair`] does.
pub(crate) fn reminder(goal: &Goal, task: &str) -> String {
    Reminder { answers: &goal.answers_ahead, task }.to_string()
}

/// One line, so that a plugin's description cannot pose as a rule or as another action.
fn signature(action: &ActionDef) -> String {
    let ports = |ports: &[Port]| ports.iter().map(port).collect::<Vec<_>>().join(", ");
    let (inputs, outputs) = (ports(&action.inputs), ports(&action.outputs));
    let description = one_line(&action.description, 400);
    one_line(&format!("{}({inputs}) -> ({outputs}) {description}", action.name), usize::MAX)
}

fn port(port: &Port) -> String {
    if port.collects_others {
        return "any other inputs".into();
    }
    let mut text =
        format!("{}{}: {:#}", port.name, if port.required { "" } else { "?" }, port.schema);
    if !port.description.is_empty() {
        text += &format!(" /* {} */", one_line(&port.description, 200));
    }
    text
}

/// Each step of a plan, with the references that later steps may make to it.
fn steps(list: &ActionList) -> Vec<String> {
    let program = list.program();
    let lines = program.steps.iter().enumerate().map(|(index, step)| {
        let action = &program.actions[step.action];
        if index >= program.first_finally {
            return format!("{} ({}): already in `finally`", step.id, action.name);
        }
        let each = if step.for_each.is_some() { "array of " } else { "" };
        let output =
            |port: &Port| format!("steps.{}.{} ({each}{:#})", step.id, port.name, port.schema);
        let outputs: Vec<_> = action.outputs.iter().map(output).collect();
        format!("{} ({}): {}", step.id, action.name, outputs.join(", "))
    });
    lines.map(|line| one_line(&line, usize::MAX)).collect()
}
