//! The plans that are measured, as text.

use serde_json::{Value, json};

fn plan(steps: impl Iterator<Item = Value>) -> String {
    let steps: Vec<_> = steps.map(|step| step.to_string()).collect();
    format!(
        "{{\"inputs\": {{\"value\": {{\"default\": 1}}}}, \"steps\": [\n{}\n]}}",
        steps.join(",\n")
    )
}

fn echo(index: usize, value: &str) -> Value {
    json!({"id": format!("s{index}"), "action": "core.echo", "args": {"value": value}})
}

fn linked(steps: usize, output: &str) -> String {
    plan((0..steps).map(|index| match index.checked_sub(1) {
        Some(previous) => echo(index, &format!("ref:s{previous}.{output}")),
        None => echo(0, "ref:$inputs.value"),
    }))
}

/// Each step passes on the value of the one before.
pub fn chain(steps: usize) -> String {
    linked(steps, "value")
}

/// A chain in which every reference names an output that does not exist.
pub fn faulty_chain(steps: usize) -> String {
    linked(steps, "valeu")
}

/// Every step takes the value of the first.
pub fn fan_out(steps: usize) -> String {
    plan(
        (0..steps).map(|index| {
            echo(index, if index == 0 { "ref:$inputs.value" } else { "ref:s0.value" })
        }),
    )
}

pub fn for_each(elements: usize) -> String {
    plan([json!({"action": "core.echo", "for_each": (0..elements).collect::<Value>(), "args": {"value": "ref:$item"}})].into_iter())
}

/// Steps that have the misbehaving guest carry out `script`, with this effect.
pub fn scripted(steps: usize, effect: &str, script: &str) -> String {
    plan(
        (0..steps)
            .map(|_| json!({"action": format!("misbehaving.{effect}"), "args": {"do": script}})),
    )
}

pub type Shape = (&'static str, fn(usize) -> String);

pub const SHAPES: [Shape; 3] = [("chain", chain), ("fan-out", fan_out), ("`for_each`", for_each)];
