//! Plans written in Python: finds the script in a text, checks it, and rewrites it for the interpreter.
//!
//! [`find`] parses it, [`resolve`] says what each name means, [`steps`] and [`infer`] check the calls
//! and what is done with their results, [`mistakes`] finds code that cannot do what it is meant to,
//! and [`library`] and [`lower`] refuse what cannot be run. [`flows`] follows data for flow rules.

mod analysis;
mod find;
mod flows;
mod hints;
mod infer;
mod inputs;
mod library;
mod literal;
mod lower;
mod mistakes;
mod report;
mod resolve;
mod steps;
mod text;

use std::sync::{Arc, OnceLock};

use ruff_text_size::Ranged;

pub(crate) use self::find::{Found, find, may_call_outside};
use self::report::Report;
pub(crate) use self::resolve::spelling;
use crate::diagnostic::{Code, Log};
use crate::flow::Guards;
use crate::flow::graph::Graph;
use crate::ir::{Program, Script, Site};
use crate::source::Span;
use crate::{Catalog, CatalogEntry, CheckOptions, PlanSyntax, Source};

/// The program, unless an error was logged, and whether the script may call any of the catalog.
pub(crate) fn check(
    catalog: &Catalog,
    source: &Source,
    found: &Found,
    options: CheckOptions,
    log: &mut Log,
) -> (Option<Program>, bool) {
    let parsed = match &found.parsed {
        Ok(parsed) => parsed,
        Err(fault) => {
            log.error(fault.code, fault.span, &fault.message);
            return (None, true);
        }
    };
    if parsed.body.is_empty() {
        log.error(Code::NoPlan, Span::default(), "the script is empty");
        return (None, false);
    }
    let report = &mut Report::new(&parsed.text, log);
    let resolved = resolve::resolve(catalog, &parsed.text, &parsed.body, report);
    let analysis = &resolved.analysis;
    let inputs = inputs::of_main(analysis, report);
    let steps = steps::check(analysis, options, report);
    library::check(analysis, report);
    mistakes::check(analysis, report);
    let output_ports = infer::check(analysis, &inputs, report);
    let lowered = lower::lower(analysis, &inputs, report);
    if report.errors() > 0 {
        return (None, resolved.names_the_catalog);
    }
    let sites = analysis.sites.iter();
    let sites =
        sites.map(|site| Site { line: parsed.text.line(site.call.start()), hook: site.hook });
    let script = Script { sites: sites.collect(), ..lowered };
    let program = Program {
        source: source.clone(),
        options: options.as_used(PlanSyntax::Python),
        name: None,
        description: inputs::description(analysis),
        actions: steps.actions,
        inputs,
        first_finally: steps.steps.len(),
        steps: steps.steps,
        outputs: None,
        output_ports,
        warnings: Vec::new(),
        flow_rules: Arc::clone(catalog.flow_rules()),
        guards: Guards::default(),
        script: Some(Arc::new(script)),
        flow_graph: OnceLock::new(),
    };
    if !catalog.flow_rules().is_empty() {
        program.flow_graph.get_or_init(|| Box::new(flows::graph(analysis, &program)));
    }
    (Some(program), resolved.names_the_catalog)
}

/// What depends on what in a script that was checked earlier.
pub(crate) fn flow_graph(program: &Program) -> Graph {
    let Some(Found { parsed: Ok(parsed), .. }) = find(&program.source, true) else {
        return flows::unread(program);
    };
    let catalog = program.actions.iter().cloned().map(CatalogEntry::new).collect();
    let mut log = Log::default();
    let report = &mut Report::new(&parsed.text, &mut log);
    let analysis = resolve::resolve(&catalog, &parsed.text, &parsed.body, report).analysis;
    // Among fewer actions, a name that was spelt loosely could mean another.
    let found = analysis.sites.iter().map(|site| site.action.map(|entry| &entry.def.name));
    let checked = program.steps.iter().map(|step| Some(&program.actions[step.action].name));
    if report.errors() > 0 || !found.eq(checked) {
        return flows::unread(program);
    }
    flows::graph(&analysis, program)
}

/// Whatever the script in `source` calls that is neither its own nor Python's.
pub(crate) fn called_names(source: &Source) -> Vec<String> {
    let Some(Found { parsed: Ok(parsed), .. }) = find(source, false) else { return Vec::new() };
    let (catalog, mut log) = (Catalog::default(), Log::default());
    let report = &mut Report::new(&parsed.text, &mut log);
    resolve::resolve(&catalog, &parsed.text, &parsed.body, report).unknown_callees
}

/// The code of the script in `source`, unless it only spells out data.
pub(crate) fn code(source: &Source) -> Option<String> {
    let parsed = find(source, false)?.parsed.ok()?;
    (!find::is_data(&parsed.body)).then(|| parsed.text.code().to_owned())
}

/// Whether a script has a module of this name.
pub(crate) fn is_module(name: &str) -> bool {
    library::find_name(name) == library::Found::Module
}

/// Whether this name or dotted path is Python's own, and so cannot mean an action.
pub(crate) fn is_library_value(path: &str) -> bool {
    library::find_name(path) == library::Found::Value
}
