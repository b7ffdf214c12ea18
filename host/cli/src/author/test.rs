//! `planhost test`.

use std::path::{Path, PathBuf};

use anyhow::bail;
use planhost_harness::{Outcome, Plugin, Suite, Verdict};

use super::language::find_project;
use super::project;
use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, BAD, DIM, GOOD, WARN};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The plugin's folder, or a component that is already built [default: this folder, or the nearest above it]
    #[arg(value_name = "DIR|FILE.wasm")]
    target: Option<PathBuf>,
    /// A case file, or a folder of them [default: `tests` beside the plugin]
    #[arg(long, value_name = "PATH")]
    cases: Vec<PathBuf>,
    /// Run only the cases and checks that have this in their name
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Rewrite the cases' expectations to what happens
    #[arg(long)]
    update: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Fail on changes since this release that would break plans
    #[arg(long, value_name = "OLD.wasm")]
    against: Option<PathBuf>,
    /// Choose the inputs that the automatic checks generate
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Leave out the automatic checks
    #[arg(long)]
    no_checks: bool,
}

pub fn run(args: &Args, shared: &Shared) -> anyhow::Result<Exit> {
    refuse_host_flags(shared)?;
    // Before the build, which may replace this very file.
    let released = args.against.as_deref().map(read_now).transpose()?;
    let wasm = component(args.target.as_deref())?;
    let beside =
        Some(wasm.with_file_name("tests")).filter(|dir| args.cases.is_empty() && dir.is_dir());

    let suite = Suite::new(Plugin::file(wasm))
        .filter(args.filter.clone().unwrap_or_default())
        .update(args.update)
        .checks(!args.no_checks)
        .seed(args.seed)
        .on_compile(render::compile_progress());
    let suite = args.cases.iter().chain(&beside).fold(suite, Suite::cases);
    let suite = shared.plugins.iter().map(Plugin::file).fold(suite, Suite::plugin);
    let suite = released.into_iter().fold(suite, Suite::against);
    // The summary below reports a standard output that cannot be written.
    let suite = if shared.json {
        suite
    } else {
        suite.on_outcome(|outcome| drop(render::print(lines(outcome))))
    };
    let results = suite.run()?;

    if shared.json {
        render::json(&results)?;
    } else {
        render::print(format_args!(
            "\n{}",
            render::paint(if results.passed() { GOOD } else { BAD }, results.summary())
        ))?;
    }
    if let Some(path) = &args.junit {
        project::write(path, results.junit().as_bytes())?;
    }
    Ok(if results.passed() { Exit::Success } else { Exit::Failed })
}

/// Ignoring them would let a user believe that a test ran with them.
fn refuse_host_flags(shared: &Shared) -> anyhow::Result<()> {
    let has_dirs = !(shared.allow_read.is_empty() && shared.allow_write.is_empty());
    if has_dirs
        || !(shared.allow_http.is_empty() && shared.allow_env.is_empty())
        || shared.config.is_some()
    {
        bail!(
            "tests take no grants and no --config: a case brings its own `[files]`, `[[http]]` and `settings`"
        );
    }
    if shared.limits() != planhost::Limits::default() {
        bail!("tests take no limits from flags: a case sets its own `limits`");
    }
    Ok(())
}

fn read_now(path: &Path) -> anyhow::Result<Plugin> {
    Ok(Plugin::bytes(
        path.file_stem().unwrap_or_default().to_string_lossy(),
        crate::input::files::bytes(path)?,
    ))
}

/// The component to test, built first if `target` is a project.
fn component(target: Option<&Path>) -> anyhow::Result<PathBuf> {
    if let Some(file) = target.filter(|path| path.is_file()) {
        return Ok(file.to_owned());
    }
    let project = find_project(target)?;
    project.build()?;
    Ok(project::shown(&project.wasm()))
}

fn lines(Outcome { name, verdict, detail, .. }: &Outcome) -> String {
    let (style, word) = match verdict {
        Verdict::Passed => (GOOD, "ok     "),
        Verdict::Updated => (WARN, "updated"),
        Verdict::Skipped => (DIM, "skipped"),
        _ => (BAD, "FAILED "),
    };
    let heading = format!("{} {}", render::paint(style, word), render::one_line(name));
    if detail.is_empty() {
        return heading;
    }
    if matches!(verdict, Verdict::Passed | Verdict::Skipped) {
        return format!("{heading}  {}", render::paint(DIM, render::one_line(detail)));
    }
    let is_diff = detail.lines().any(|line| line.starts_with("@@"));
    render::plain(detail).lines().fold(heading, |text, line| {
        match line.bytes().next().filter(|_| is_diff) {
            Some(b'-') => format!("{text}\n    {}", render::paint(BAD, line)),
            Some(b'+') => format!("{text}\n    {}", render::paint(GOOD, line)),
            _ => format!("{text}\n    {line}"),
        }
    })
}
