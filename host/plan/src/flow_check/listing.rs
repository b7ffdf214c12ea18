//! Which sources reach each write and each request, whatever the rules are.

use std::collections::BTreeMap;

use super::explain::{Explainer, Origin, Spread};
use super::linked::Linked;
use super::patterns::{Named, touches, writes};
use super::search::Adjacency;
use super::spread::CallPath;
use crate::flow::CallSources;
use crate::flow::graph::Node;
use crate::{CatalogEntry, Effect, Runs};

pub(super) fn list<'a>(linked: &'a Linked<'a>) -> Vec<CallSources> {
    let mut explainer = Explainer::new(linked);
    let mut listed = BTreeMap::<CallPath, CallSources>::new();
    let mut sinks = Vec::new();
    for (position, call) in linked.calls.iter().enumerate() {
        if is_sink(&linked.actions[call.action]) {
            let path = linked.path(position);
            listed.entry(path.clone()).or_insert_with(|| heading(linked, position, &mut explainer));
            sinks.push((position, path));
        }
    }
    let (adjacency, all) = (Adjacency::new(&linked.net), Named::all());
    for sources in sources_by_action(linked).into_iter().filter(|it| !it.is_empty()) {
        let reach = adjacency.reach(sources.iter().map(|(node, _)| *node), std::iter::empty());
        let spread = Spread::new(reach, sources);
        for (position, path) in &sinks {
            let is_reached = |node| spread.reach.has(node);
            let mut arrivals = linked.arrivals(*position, &all, is_reached);
            // That an input may not fit its schema says nothing new.
            let inside = linked.calls[*position].inside;
            arrivals.extend(linked.decision(*position, |node| node != inside && is_reached(node)));
            let Some(CallSources { flows, .. }) = listed.get_mut(path) else { continue };
            for arrival in arrivals {
                let flow = explainer.flow(&spread, *position, &arrival);
                if !flows.iter().any(|it| it.source == flow.source && it.input == flow.input) {
                    flows.push(flow);
                }
            }
        }
    }
    listed.into_values().collect()
}

pub(super) fn is_sink(entry: &CatalogEntry) -> bool {
    let touches = touches(entry);
    let is_request = touches.network || touches.mcp || touches.model;
    writes(entry) || is_request || matches!(entry.runs, Runs::NestedPlan)
}

/// The plan's inputs, and then the outputs of each action that brings data in.
fn sources_by_action<'a>(linked: &'a Linked<'a>) -> Vec<Vec<(Node, Origin<'a>)>> {
    let (mut sources, all) = (vec![Vec::new(); linked.actions.len() + 1], Named::all());
    linked.add_inputs(&mut sources[0]);
    for (position, call) in linked.calls.iter().enumerate() {
        let entry = &linked.actions[call.action];
        if entry.def.effect != Effect::Pure && !matches!(entry.runs, Runs::Task(_)) {
            linked.add_outputs(position, &all, &mut sources[call.action + 1]);
        }
    }
    sources
}

fn heading(linked: &Linked<'_>, position: usize, explainer: &mut Explainer<'_>) -> CallSources {
    let id = |position: usize| {
        let call = &linked.calls[position];
        linked.instances[call.instance].program.steps[call.call.step].id.to_string()
    };
    let mut callers: Vec<usize> = linked.callers(position).collect();
    let outermost = callers.pop().unwrap_or(position);
    CallSources {
        step: id(outermost),
        line: explainer.at_call(outermost, String::new()).line,
        undo: linked.calls[outermost].call.is_undo,
        inner_steps: callers.into_iter().rev().map(id).collect(),
        action: linked.actions[linked.calls[position].action].def.name.to_string(),
        flows: Vec::new(),
    }
}
