//! Works out, from the names that plans call, which MCP servers a host can do without.

use std::collections::{BTreeMap, BTreeSet};

use planhost::{Catalog, Source};
use planhost_plan::reply::called_actions;

use crate::planner::PLANNER_ACTION;

/// These check plans that are not known before the run, against the whole catalog.
const USE_WHOLE_CATALOG: [&str; 2] = ["planhost.run", PLANNER_ACTION];

/// A part of the config file that should be enough for some plans.
pub struct Needs<'a> {
    pub servers: Vec<&'a str>,
    /// The tasks that call no other server, and so can be checked.
    pub tasks: Vec<&'a str>,
    /// What the plans call, directly or through tasks, as written.
    called: BTreeSet<String>,
}

impl<'a> Needs<'a> {
    /// `None` if calling `actions` needs every one of `servers`. A server that the flow rules' `patterns`
    /// name is needed too, since only its tools can show that a pattern is misspelt.
    pub fn of(
        actions: &[String],
        patterns: &BTreeSet<String>,
        tasks: &BTreeMap<&'a str, Source>,
        servers: &[&'a str],
    ) -> Option<Self> {
        let calls_of_task: BTreeMap<String, Vec<String>> =
            tasks.iter().map(|(name, plan)| (folded(name), called_actions(plan))).collect();
        let called = with_callees(actions, &calls_of_task);
        if called
            .iter()
            .any(|name| USE_WHOLE_CATALOG.iter().any(|other| folded(other) == folded(name)))
        {
            return None;
        }
        let (needed, unneeded): (Vec<&str>, Vec<&str>) = servers
            .iter()
            .partition(|server| names_a_tool(&called, server) || names_a_tool(patterns, server));
        if unneeded.is_empty() {
            return None;
        }
        let can_be_checked = |task: &&str| {
            let mut calls = with_callees(&[(*task).to_owned()], &calls_of_task);
            calls.remove(*task);
            !unneeded.iter().any(|server| names_a_tool(&calls, server))
        };
        Some(Self {
            servers: needed,
            tasks: tasks.keys().copied().filter(can_be_checked).collect(),
            called,
        })
    }

    /// Whether `catalog` has each called name exactly. What any other name means, and which names are
    /// suggested for it, may depend on a server that was not started.
    pub fn are_met_by(&self, catalog: &Catalog) -> bool {
        self.called.iter().all(|name| {
            catalog.get(name).is_some()
                || catalog.tool_names().any(|(tool_name, _)| tool_name == name)
        })
    }
}

/// `names`, and all that the tasks among them call in turn.
fn with_callees(
    names: &[String],
    calls_of_task: &BTreeMap<String, Vec<String>>,
) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut unvisited: Vec<&String> = names.iter().collect();
    while let Some(name) = unvisited.pop() {
        if found.insert(name.clone()) {
            unvisited.extend(calls_of_task.get(&folded(name)).into_iter().flatten());
        }
    }
    found
}

fn names_a_tool(names: &BTreeSet<String>, server: &str) -> bool {
    let prefix = folded(server) + "_";
    names.iter().any(|name| folded(name).starts_with(&prefix))
}

/// The same for `Files.read` and `files_read`, since a plan may write either.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_")
}
