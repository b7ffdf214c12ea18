//! No bytes make parsing, checking, lowering or rendering panic, and an accepted plan only looks back.
//! `make fuzz` runs it, with the golden plans and the tests' realistic scripts as seeds.
#![no_main]

use std::sync::LazyLock;

use planhost_plan::ir::{Condition, Expr, Program, Root};
use planhost_plan::{Catalog, CheckOptions, Source};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let files = [
        include_str!("../../../host/plan/tests/tools.json"),
        include_str!("../../../host/plan/tests/plan/scripts/tools.json"),
    ];
    let read = |file| Catalog::from_json(file).expect("a sound catalog");
    files.map(read).iter().flat_map(Catalog::entries).cloned().collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source =
        Source::from_bytes(if bytes.len().is_multiple_of(3) { "plan.py" } else { "plan" }, bytes);
    let mut options = CheckOptions::default();
    options.allow_implicit_outputs = bytes.len().is_multiple_of(2);
    let outcome = CATALOG.check_with(source.clone(), options);
    let diagnostics = match &outcome {
        Ok(list) => {
            assert_sound(list.program());
            list.warnings()
        }
        Err(rejected) => {
            assert!(!rejected.diagnostics().is_empty());
            rejected.diagnostics()
        }
    };
    for diagnostic in diagnostics.iter().take(2) {
        let shown = diagnostic.render(&source, false).replace('\n', "") + &diagnostic.to_string();
        assert!(!shown.contains(planhost_plan::text::is_harmful), "{shown:?}");
    }
});

/// The runtime indexes by what the checker gives it.
fn assert_sound(program: &Program) {
    if let Some(script) = &program.script {
        assert_eq!(script.sites.len(), program.steps.len());
        let lines = program.source.text().split('\n').count() as u32;
        assert!(script.sites.iter().all(|site| (1..=lines).contains(&site.line)));
        assert!(script.lines.iter().all(|line| *line <= lines));
        let mut ids = std::collections::HashSet::new();
        assert!(program.steps.iter().all(|step| ids.insert(&step.id)));
    }
    for (index, step) in program.steps.iter().enumerate() {
        let scope = Scope { program, before: index, in_loop: false };
        assert!(step.after.iter().all(|earlier| *earlier < index));
        step.when.iter().for_each(|condition| scope.condition(condition));
        step.for_each.iter().for_each(|list| scope.expr(list));
        assert!(step.args.is_sorted_by(|left, right| left.port < right.port));
        for arg in &step.args {
            assert!(arg.port < program.actions[step.action].inputs.len());
            Scope { in_loop: step.for_each.is_some(), ..scope }.expr(&arg.value);
        }
    }
    let scope = Scope { program, before: program.steps.len(), in_loop: false };
    program.outputs.iter().flatten().for_each(|(_, output)| scope.expr(output));
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    program: &'a Program,
    before: usize,
    in_loop: bool,
}

impl Scope<'_> {
    fn condition(self, condition: &Condition) {
        match condition {
            Condition::Succeeded(step) | Condition::Failed(step) => assert!(*step < self.before),
            Condition::Holds(expr) => self.expr(expr),
            Condition::Not(inner) => self.condition(inner),
            Condition::All(all) => all.iter().for_each(|inner| self.condition(inner)),
        }
    }

    fn expr(self, expr: &Expr) {
        match expr {
            Expr::Literal(_) => {}
            Expr::Ref(root, _) => assert!(self.has(*root), "{root:?}"),
            Expr::Template(parts) | Expr::Array(parts) | Expr::First(parts) => {
                assert!(!parts.is_empty());
                parts.iter().for_each(|part| self.expr(part));
            }
            Expr::Object(fields) => fields.iter().for_each(|(_, field)| self.expr(field)),
        }
    }

    fn has(self, root: Root) -> bool {
        let Program { actions, inputs, steps, .. } = self.program;
        match root {
            Root::Input(input) => input < inputs.len(),
            Root::Item | Root::Index => self.in_loop,
            Root::Output { step, port } => {
                step < self.before && port < actions[steps[step].action].outputs.len()
            }
            Root::Result(step) | Root::Error(step) | Root::Failed(step) => step < self.before,
        }
    }
}
