//! `planhost test --from RUN`: chooses a journaled call, and saves it as a case.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, bail};
use planhost::PluginInfo;
use planhost::journal::{CallRecord, Journal, RunRecord};
use planhost_harness::{RecordedCall, Suite};
use planhost_plan::call::code;
use planhost_web::facts;

use super::large_inputs;
use crate::render::{self, one_line};
use crate::{journal, setup};

/// How many calls a message lists.
const MOST_LISTED: usize = 12;

pub struct Recorded {
    journal: Journal,
    run: RunRecord,
}

impl Recorded {
    pub fn read(run: &str) -> anyhow::Result<Self> {
        let journal = setup::open_journal()?;
        let run = journal.show(&journal::named(&journal, run.into())?)?;
        Ok(Self { journal, run })
    }

    /// Writes a new file in `dir`, and returns its path.
    pub fn save(&self, suite: &Suite, which: Option<&str>, dir: &Path) -> anyhow::Result<PathBuf> {
        let (run, plugin) = (&self.run, suite.plugin_info()?);
        let calls = calls_to(run, &plugin)?;
        let call = choose(run, &calls, which)?;
        let (loaded_as, action) = call.action.split_once('.').unwrap_or_default();
        let id = &run.summary.run_id;

        let mut notes = Vec::new();
        let inputs = large_inputs::all_inputs(run, call, &mut notes);
        notes.extend(call.outputs.too_large.iter().map(|lost| {
            format!(
                "The output `{}` was too large for the journal, and is not compared.",
                lost.name
            )
        }));
        let outputs = || Ok(call.outputs.kept.clone());
        let draft = suite.draft_case(&RecordedCall {
            action: action.into(),
            inputs,
            result: call.ended_us.map(|_| call.error.clone().map_or_else(outputs, Err)),
            began: run.summary.started_at + Duration::from_micros(call.started_us),
            setup: self.journal.plugin_setup(id, loaded_as)?.unwrap_or_default(),
        })?;
        notes.extend(draft.notes);

        let origin = format!("step `{}` of run {id}", facts::call_name(call));
        let comments = [format!("From {origin}.")].into_iter().chain(notes.iter().cloned());
        let comments: String = comments.map(|line| format!("# {}\n", one_line(&line))).collect();
        let path = write_new(dir, &format!("{action}_from_run"), &(comments + &draft.text))
            .with_context(|| format!("cannot write a case in {}", dir.display()))?;

        let saved = format!("Saved {origin} as {}. It holds the run's data.", path.display());
        render::note(one_line(&saved));
        if which.is_none() && calls.len() > 1 {
            render::note(format_args!("--call chooses another:{}", listing(run, &calls)));
        }
        notes.iter().for_each(|note| render::warning(one_line(note)));
        Ok(path)
    }
}

/// A config may load the plugin under another name, so its actions' names are the next best sign.
fn calls_to<'a>(run: &'a RunRecord, plugin: &PluginInfo) -> anyhow::Result<Vec<&'a CallRecord>> {
    let under = |name: &str, call: &CallRecord| {
        let (_, action) = call.action.split_once('.').unwrap_or_default();
        let is_native = call.task || run.native_actions.iter().any(|it| **it == call.action);
        let is_its_action = plugin.actions.contains(&format!("{}.{action}", plugin.name));
        !is_native && is_its_action && call.action.starts_with(name)
    };
    let is_standard = |call: &CallRecord| {
        planhost::Plugin::standard().any(|(name, _)| call.action.starts_with(&format!("{name}.")))
    };
    let own_name = format!("{}.", plugin.name);
    let mut calls: Vec<_> = run.calls.iter().filter(|call| under(&own_name, call)).collect();
    if calls.is_empty() {
        calls.extend(run.calls.iter().filter(|call| under("", call) && !is_standard(call)));
    }
    if calls.is_empty() {
        let all: Vec<_> = run.calls.iter().collect();
        bail!(
            "run {} called no action of `{}`; it made {}{}",
            run.summary.run_id,
            plugin.name,
            render::count(all.len(), "call"),
            listing(run, &all)
        );
    }
    // The elements of a loop begin in any order.
    for step in calls.chunk_by_mut(|one, next| one.step == next.step) {
        step.sort_by_key(|call| (call.element, call.attempt));
    }
    Ok(calls)
}

/// Of the calls that `which` fits, the last that failed, or else the last.
fn choose<'a>(
    run: &RunRecord,
    calls: &[&'a CallRecord],
    which: Option<&str>,
) -> anyhow::Result<&'a CallRecord> {
    let fits = |number: usize, call: &CallRecord| {
        let element = call.element.map(|index| format!("{}[{index}]", call.step));
        let action = call.action.split_once('.').map(|(_, action)| action.to_owned());
        let mut names = [&call.step, &call.action].into_iter().chain(&element).chain(&action);
        which.is_none_or(|which| match which.parse::<usize>() {
            Ok(wanted) => wanted == number,
            Err(_) => names.any(|name| name == which),
        })
    };
    let numbered = calls.iter().zip(1..).filter(|(call, number)| fits(*number, call));
    // A call is cancelled because another has failed.
    let has_failed =
        |call: &&CallRecord| call.error.as_ref().is_some_and(|it| !it.is_host(code::CANCELLED));
    numbered
        .map(|(call, _)| *call)
        .max_by_key(|call| (has_failed(call), call.error.is_none()))
        .with_context(|| {
            format!(
                "`{}` is none of the plugin's calls in that run:{}",
                which.unwrap_or_default(),
                listing(run, calls)
            )
        })
}

fn listing(run: &RunRecord, calls: &[&CallRecord]) -> String {
    let line = |(call, number): (&&CallRecord, usize)| {
        let (name, status) = (facts::call_name(call), facts::call_status(run, call));
        format!("\n{number:4}  {}", one_line(&format!("{name} ({}, {status})", call.action)))
    };
    let more = calls.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    let more = more.map(|more| format!("\n      and {more} more"));
    calls.iter().zip(1..).take(MOST_LISTED).map(line).chain(more).collect()
}

/// Never replaces a file. One that has this very text is taken as it is.
fn write_new(dir: &Path, name: &str, text: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(dir)?;
    let (mut path, mut number) = (dir.join(format!("{name}.toml")), 1);
    loop {
        match File::create_new(&path) {
            Ok(mut file) => return file.write_all(text.as_bytes()).map(|()| path),
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            Err(_) if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) => return Ok(path),
            Err(_) => number += 1,
        }
        path = dir.join(format!("{name}_{number}.toml"));
    }
}
