//! `planhost check`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use planhost::{ActionList, Catalog, Diagnostic, Host, Rejected};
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
    #[command(flatten)]
    syntax: SyntaxFlag,
}

/// One line of `check --json`.
#[derive(Serialize)]
struct Verdict<'a> {
    file: &'a str,
    status: &'a str,
    diagnostics: &'a [Diagnostic],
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
            show(name, &checked, shared)?;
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
    Ok(catalog)
}

fn show(file: &str, checked: &Result<ActionList, Rejected>, shared: &Shared) -> io::Result<()> {
    let (style, status, diagnostics, source) = match checked {
        Ok(list) => (GOOD, "ok", list.warnings(), list.source()),
        Err(rejected) => (BAD, "rejected", rejected.diagnostics(), rejected.plan()),
    };
    if shared.json {
        return render::json_line(&Verdict { file, status, diagnostics });
    }
    render::diagnostics(diagnostics, source);
    let file = render::one_line(source.name());
    render::print(format_args!("{file}: {}{}", paint(style, status), render::tally(diagnostics)))
}
