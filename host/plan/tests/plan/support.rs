//! A catalog like the standard plugins', and short ways to ask the checker.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use planhost_plan::flow::FlowRule;
use planhost_plan::ir::{Expr, Program, Root, Step};
use planhost_plan::{ActionList, Catalog, Diagnostic, Rejected, Severity, Source};
use serde_json::{Value as Json, json};

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let rule = FlowRule::new(["agent.verify"], ["fs.write_text:path"]);
    Catalog::from_json(include_str!("../tools.json")).unwrap().with_flow_rules([rule])
});

pub const CLEAN: [&str; 0] = [];

pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn diagnostics_of(outcome: Result<ActionList, Rejected>) -> Vec<Diagnostic> {
    outcome.map_or_else(|rejected| rejected.diagnostics().to_vec(), |list| list.warnings().to_vec())
}

pub fn codes_of(outcome: Result<ActionList, Rejected>) -> Vec<String> {
    diagnostics_of(outcome).into_iter().map(|diagnostic| diagnostic.code.into_owned()).collect()
}

pub fn diagnostics(plan: impl Into<Source>) -> Vec<Diagnostic> {
    diagnostics_of(CATALOG.check(plan))
}

pub fn codes(plan: impl Into<Source>) -> Vec<String> {
    codes_of(CATALOG.check(plan))
}

/// Each diagnostic as `error CODE` or `warning CODE`.
pub fn verdicts(outcome: Result<ActionList, Rejected>) -> Vec<String> {
    let verdict = |found: Diagnostic| {
        let severity = if found.severity == Severity::Error { "error" } else { "warning" };
        format!("{severity} {}", found.code)
    };
    diagnostics_of(outcome).into_iter().map(verdict).collect()
}

#[track_caller]
pub fn program(plan: impl Into<Source>) -> Arc<Program> {
    Arc::clone(
        CATALOG
            .check(plan)
            .unwrap_or_else(|rejected| panic!("{rejected}{}", rejected.plan().text()))
            .program(),
    )
}

/// What a plan does, whatever its steps are called.
#[track_caller]
pub fn meaning(plan: impl Into<Source>) -> Vec<(Arc<str>, Step)> {
    let program = program(plan);
    let unnamed = |step: &Step| {
        (Arc::clone(&program.actions[step.action].name), Step { id: "".into(), ..step.clone() })
    };
    program.steps.iter().map(unnamed).collect()
}

/// `read` (`text`), `count` (`words`, `lines`, `chars`), `list` (`paths`), and then `step`.
pub fn after_three_steps(step: Json) -> Json {
    json!([
        {"id": "read", "action": "fs.read_text", "args": {"path": "a.md"}},
        {"id": "count", "action": "text.stats", "args": {"text": "a b"}},
        {"id": "list", "action": "fs.list", "args": {"dir": "."}},
        step,
    ])
}

pub fn echo(value: Json) -> Json {
    json!({"action": "core.echo", "args": {"value": value}})
}

/// The first argument of the last step.
#[track_caller]
pub fn last_argument(plan: impl Into<Source>) -> Expr {
    program(plan).steps.last().unwrap().args[0].value.clone()
}

pub fn output(step: usize, port: usize) -> Expr {
    Expr::Ref(Root::Output { step, port }, Box::default())
}

pub fn literal(value: Json) -> Expr {
    Expr::Literal(value.into())
}
