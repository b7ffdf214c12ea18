//! `planhost check`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use planhost::{ActionList, Catalog, Diagnostic, Rejected, Source};
use serde::Serialize;

use crate::exit::Exit;
use crate::files;
use crate::options::Shared;
use crate::render::{self, BAD, GOOD, paint};
use crate::setup::{Journaled, with_host};

#[derive(clap::Args)]
pub struct Args {
    /// The plans' files; - is standard input
    #[arg(required = true, value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// Check against these tools in place of plugins: an MCP tools/list result, or OpenAI or Anthropic tools
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
}

/// One line of `check --json`.
#[derive(Serialize)]
struct Verdict<'a> {
    file: &'a str,
    status: &'a str,
    diagnostics: &'a [Diagnostic],
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    let Some(path) = &args.catalog else {
        return with_host(shared, Journaled::No, async |host| {
            check_all(&args.plans, shared, |plan| host.check(plan))
        })
        .await;
    };
    ensure!(
        shared.plugins.is_empty(),
        "--catalog stands in place of plugins: leave out either it or --plugin"
    );
    let catalog = Catalog::from_json(files::bytes(path)?)
        .with_context(|| format!("catalog {}", files::name(path)))?;
    check_all(&args.plans, shared, |plan| catalog.check_with(plan, shared.check_options()))
}

/// A file that cannot be read does not keep the others from being checked.
fn check_all(
    paths: &[PathBuf],
    shared: &Shared,
    check: impl Fn(Source) -> Result<ActionList, Rejected>,
) -> anyhow::Result<Exit> {
    let mut exit = Exit::Success;
    for path in paths {
        match files::plan(path).map(&check) {
            Ok(checked) => {
                show(path, &checked, shared)?;
                if checked.is_err() && exit == Exit::Success {
                    exit = Exit::Rejected;
                }
            }
            Err(unreadable) => {
                render::error(&unreadable);
                exit = Exit::Usage;
            }
        }
    }
    Ok(exit)
}

fn show(path: &Path, checked: &Result<ActionList, Rejected>, shared: &Shared) -> io::Result<()> {
    let (style, status, diagnostics, source) = match checked {
        Ok(list) => (GOOD, "ok", list.warnings(), list.source()),
        Err(rejected) => (BAD, "rejected", rejected.diagnostics(), rejected.plan()),
    };
    if shared.json {
        return render::json_line(&Verdict { file: &path.to_string_lossy(), status, diagnostics });
    }
    render::diagnostics(diagnostics, source);
    let file = render::one_line(source.name());
    render::print(format_args!("{file}: {}{}", paint(style, status), render::tally(diagnostics)))
}
