//! The sources that reach a write or a request, as the run page and the terminal list them.

use planhost::{CallSources, Flow};

/// Stands in the place of an input for the sources that decide whether a call is made.
const DECISION: &str = "(whether it is called)";

/// One input of a call, and what reaches it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reached<'a> {
    /// The input's name, or words in brackets for the decision to make the call.
    pub input: &'a str,
    /// Never empty.
    pub sources: Vec<Origin<'a>>,
}

/// A source, and its way to an input.
#[derive(Debug)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// Such as `http.get (line 2)`.
    pub name: String,
    /// The way.
    pub flow: &'a Flow,
}

/// Such as `step send`, or `undo of step book/pay` for a call inside a task.
pub fn call_name(call: &CallSources) -> String {
    let steps: Vec<&str> =
        [&call.step].into_iter().chain(&call.inner_steps).map(String::as_str).collect();
    format!("{}step {}", if call.undo { "undo of " } else { "" }, steps.join("/"))
}

/// The inputs that some source reaches, and last the decision to make the call.
pub fn sources_by_input(call: &CallSources) -> Vec<Reached<'_>> {
    let mut flows: Vec<&Flow> = call.flows.iter().collect();
    flows.sort_by_key(|flow| (flow.input.is_none(), flow.input.as_deref()));
    let by_input = flows.chunk_by(|one, other| one.input == other.input);
    by_input
        .map(|flows| Reached {
            input: flows.first().and_then(|flow| flow.input.as_deref()).unwrap_or(DECISION),
            sources: flows.iter().map(|flow| Origin { name: source_name(flow), flow }).collect(),
        })
        .collect()
}

fn source_name(flow: &Flow) -> String {
    let Some(start) = flow.hops.first() else { return flow.source.clone() };
    let within = start.within.as_ref().map(|task| format!(" of {task}")).unwrap_or_default();
    format!("{} (line {}{within})", flow.source, start.line)
}
