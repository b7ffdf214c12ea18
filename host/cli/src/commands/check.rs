//! `planhost check`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use planhost::{ActionList, CallSources, Catalog, Diagnostic, Flow, Guard, Host, Rejected};
use planhost_config::Config;
use serde::Serialize;

use crate::commands::syntax::SyntaxFlag;
use crate::exit::Exit;
use crate::input::files;
use crate::options::Shared;
use crate::render::{self, BAD, GOOD, paint};
use crate::setup::{Journaled, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// The files of the plans or scripts; - is standard input
    #[arg(required = true, value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// Check against these tools in place of plugins: an MCP tools/list result, or OpenAI or Anthropic tools
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// Show which sources reach each write and each request, and what a flow rule would ask about
    #[arg(long)]
    flows: bool,
    #[command(flatten)]
    syntax: SyntaxFlag,
}

/// One line of `check --json`.
#[derive(Serialize)]
struct Verdict<'a> {
    file: &'a str,
    status: &'a str,
    diagnostics: &'a [Diagnostic],
    /// Under `--flows`, unless the plan has other faults than its flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    flows: Option<&'a [CallSources]>,
    /// The flows that `confirm` rules will ask about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    approvals: Vec<&'a Flow>,
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    // A file that cannot be read does not keep the others from being checked.
    let mut plans = Vec::new();
    let mut names = Vec::new();
    for path in &args.plans {
        match files::plan(path) {
            Ok(plan) => {
                plans.push(plan);
                names.push(path.to_string_lossy());
            }
            Err(unreadable) => render::error(&unreadable),
        }
    }
    let check_all = |catalog: &Catalog| {
        let mut exit = Exit::Success;
        for (name, plan) in names.iter().zip(&plans) {
            let checked = args.syntax.check(catalog, plan.clone(), shared.check_options());
            let flows = args.flows.then(|| flows_of(&checked, catalog, args.syntax, shared));
            show(name, &checked, flows.flatten().as_deref(), shared)?;
            if checked.is_err() {
                exit = Exit::Rejected;
            }
        }
        anyhow::Ok(if plans.len() < args.plans.len() { Exit::Usage } else { exit })
    };
    if let Some(path) = &args.catalog {
        return check_all(&read_catalog(path, shared)?);
    }
    let work = async |host: &Host| check_all(&host.catalog());
    Setup::load(shared)?.with_host(Journaled::No, args.syntax.calls(&plans), work).await
}

fn read_catalog(path: &Path, shared: &Shared) -> anyhow::Result<Catalog> {
    ensure!(
        shared.plugins.is_empty(),
        "--catalog stands in place of plugins: leave out either it or --plugin"
    );
    let name = format!("catalog {}", files::name(path));
    let catalog = Catalog::from_json(files::bytes(path)?).with_context(|| name.clone())?;
    for warning in catalog.warnings() {
        render::warning(format_args!("{name}: {warning}"));
    }
    // Only the flag counts, since the rules of `PLANHOST_CONFIG` are likely written for other actions.
    let config = shared.config.as_ref().map(Config::read).transpose()?.unwrap_or_default();
    let mut rules = config.flow_rules_for(&catalog)?;
    rules.extend(shared.guard_or(Guard::Off).rules(|| false));
    Ok(catalog.with_flow_rules(rules))
}

/// A plan that only the rules reject has its flows shown too, since they help to repair it.
fn flows_of(
    checked: &Result<ActionList, Rejected>,
    catalog: &Catalog,
    syntax: SyntaxFlag,
    shared: &Shared,
) -> Option<Vec<CallSources>> {
    let plan = match checked {
        Ok(list) => return Some(catalog.flows(list)),
        Err(rejected) => rejected.plan().clone(),
    };
    let without_rules = catalog.clone().with_flow_rules([]);
    Some(catalog.flows(&syntax.check(&without_rules, plan, shared.check_options()).ok()?))
}

fn show(
    file: &str,
    checked: &Result<ActionList, Rejected>,
    flows: Option<&[CallSources]>,
    shared: &Shared,
) -> io::Result<()> {
    let (style, status, diagnostics, source) = match checked {
        Ok(list) => (GOOD, "ok", list.warnings(), list.source()),
        Err(rejected) => (BAD, "rejected", rejected.diagnostics(), rejected.plan()),
    };
    let guards = checked.iter().flat_map(|list| list.program().guards.iter());
    let approvals: Vec<&Flow> = guards.flat_map(|(_, _, guard)| guard.all_flows()).collect();
    if shared.json {
        return render::json_line(&Verdict { file, status, diagnostics, flows, approvals });
    }
    render::diagnostics(diagnostics, source);
    if let Some(calls) = flows {
        render::print(render::describe_flows(calls, &approvals).trim_end())?;
    } else if !approvals.is_empty() {
        let flows = render::count(approvals.len(), "flow");
        render::note(format_args!("A run will ask for approval of {flows}; see --flows."));
    }
    let file = render::one_line(source.name());
    render::print(format_args!("{file}: {}{}", paint(style, status), render::tally(diagnostics)))
}
