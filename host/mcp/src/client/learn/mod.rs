//! Writes a server's `outputs` file from the results that the journal holds.

mod keys;
mod shape;

use std::collections::BTreeMap;
use std::path::Path;

use planhost::Value;
use planhost::journal::{CallRecord, Journal, JournalError, RunRecord};
use planhost_plan::call::size;
use serde::Serialize;

use super::outputs::OutputsFile;
use super::tool::VALUE;

/// How many of a tool's latest results are looked at, and how large they may be together.
const MAX_RESULTS: usize = 1000;
const MAX_BYTES: u64 = 32 << 20;

/// What [`learn`] did.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Learnt {
    /// The tools whose schemas were written, each with the number of results behind it.
    pub learnt: BTreeMap<String, usize>,
    /// The tools with results whose schemas were left alone, because they are not marked as learnt.
    pub kept: Vec<String>,
}

/// Why nothing was learnt. The file is then as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LearnError {
    /// The journal cannot be read.
    #[error(transparent)]
    Journal(#[from] JournalError),
    /// The file cannot be read or written, or is not a JSON object.
    #[error("{0}")]
    File(String),
}

#[derive(Default)]
struct Examples {
    results: Vec<Value>,
    /// The inputs of their calls, which show what is data.
    inputs: Vec<Value>,
    bytes: u64,
}

/// Describes in `file` the `value` of each tool of `server` that the journal has results of. It writes
/// kinds and the names of fields, and no values. Other entries stay. It calls no server, and blocks.
pub fn learn(journal: &Journal, server: &str, file: &Path) -> Result<Learnt, LearnError> {
    let outputs = OutputsFile::read(file).map_err(LearnError::File)?;
    let mut outputs = outputs.unwrap_or_else(|| OutputsFile::empty(file));
    let mut done = Learnt::default();
    for (tool, Examples { results, inputs, .. }) in examples(journal, server)? {
        if outputs.is_binding(&tool) {
            done.kept.push(tool);
        } else {
            outputs.set_learnt(&tool, shape::of(&results, &inputs));
            done.learnt.insert(tool, results.len());
        }
    }
    if !done.learnt.is_empty() {
        outputs.write().map_err(LearnError::File)?;
    }
    Ok(done)
}

fn examples(journal: &Journal, server: &str) -> Result<BTreeMap<String, Examples>, JournalError> {
    let mut by_tool = BTreeMap::<String, Examples>::new();
    for run in journal.runs(usize::MAX)? {
        let run = match journal.show(&run.run_id) {
            // It was pruned since it was listed.
            Err(JournalError::UnknownRun(_)) => continue,
            other => other?,
        };
        for call in run.calls.iter().rev() {
            let Some((tool, result)) = tool_and_result(&run, call, server) else { continue };
            let examples = by_tool.entry(tool.to_owned()).or_default();
            if examples.results.len() < MAX_RESULTS
                && let Ok(bytes) = size::of([result], MAX_BYTES - examples.bytes)
            {
                examples.bytes += bytes;
                examples.results.push(result.clone());
                examples.inputs.extend(call.inputs.kept.iter().map(|(_, input)| input.clone()));
            }
        }
    }
    by_tool.retain(|_, examples| !examples.results.is_empty());
    Ok(by_tool)
}

fn tool_and_result<'a>(
    run: &RunRecord,
    call: &'a CallRecord,
    server: &str,
) -> Option<(&'a str, &'a Value)> {
    let tool = call.action.strip_prefix(server)?.strip_prefix('.')?;
    let outputs = &call.outputs;
    let has = |name: &str| {
        outputs.kept.get(name).is_some() || outputs.too_large.iter().any(|it| &*it.name == name)
    };
    // A plugin may have had the server's name, and a tool may declare an output `value` of its own.
    let is_tool = run.native_actions.iter().any(|action| **action == *call.action);
    (is_tool && has("text") && has("content")).then_some((tool, outputs.kept.get(VALUE)?))
}
