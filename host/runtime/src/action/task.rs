//! Plans that are called like actions.

use std::collections::BTreeMap;
use std::sync::Arc;

use planhost_engine::task_def;
use planhost_plan::{
    ActionDef, ActionList, Catalog, CatalogEntry, CheckOptions, Port, Source, reply,
};
use serde_json::json;

use crate::error::Error;

/// A named plan. Its `inputs` and `outputs` are its ports, its `description` describes it, and its
/// effect is the widest of its steps'.
#[derive(Clone, Debug)]
pub struct Task {
    pub(crate) name: Arc<str>,
    pub(crate) plan: Source,
}

impl Task {
    /// The plan is checked when the task is registered.
    pub fn new(name: &str, plan: impl Into<Source>) -> Self {
        Self { name: name.into(), plan: plan.into() }
    }
}

/// Checks each task against `actions` and the other tasks, callees first.
pub(crate) fn check_tasks(
    tasks: &BTreeMap<Arc<str>, Source>,
    mut actions: Vec<Arc<ActionDef>>,
    options: CheckOptions,
) -> Result<Vec<(Arc<ActionDef>, ActionList)>, Error> {
    let mut checked = Vec::new();
    for (name, plan) in callees_first(tasks, &actions)? {
        let catalog: Catalog = actions.iter().cloned().map(CatalogEntry::new).collect();
        let list = catalog
            .check_with(plan.clone(), options)
            .map_err(|rejected| Error::Task { task: name.to_string(), rejected })?;
        let def = Arc::new(task_def(name.clone(), &list));
        actions.push(def.clone());
        checked.push((def, list));
    }
    Ok(checked)
}

type Named<'a> = (&'a Arc<str>, &'a Source);

fn callees_first<'a>(
    tasks: &'a BTreeMap<Arc<str>, Source>,
    actions: &[Arc<ActionDef>],
) -> Result<Vec<Named<'a>>, Error> {
    // A step may spell a task loosely, as it may any action.
    let meant = |written: &str| {
        let is_loosely = |name: &str| {
            is_spelt(name, written)
                || name.rsplit('.').next().is_some_and(|bare| is_spelt(bare, written))
        };
        let exact = tasks.get_key_value(written).map(|(name, _)| name);
        exact.or_else(|| {
            tasks
                .keys()
                .find(|name| is_loosely(name))
                .filter(|_| !actions.iter().any(|action| is_loosely(&action.name)))
        })
    };
    let callees =
        |plan| reply::called_actions(plan).iter().filter_map(|written| meant(written)).collect();
    let mut waiting: BTreeMap<_, Vec<_>> =
        tasks.iter().map(|(name, plan)| (name, callees(plan))).collect();
    let mut order = Vec::new();
    while let Some(&first) = waiting.keys().next() {
        // Follow callees that still wait, to a task without any or back to one on the path.
        let (mut path, mut last) = (vec![first], first);
        while let Some(&callee) = waiting[last].iter().find(|callee| waiting.contains_key(**callee))
        {
            if let Some(start) = path.iter().position(|name| *name == callee) {
                return Err(Error::Cycle(
                    path[start..].iter().chain([&callee]).map(ToString::to_string).collect(),
                ));
            }
            path.push(callee);
            last = callee;
        }
        waiting.remove(last);
        order.extend(tasks.get_key_value(last));
    }
    Ok(order)
}

/// A script writes `_` for `-`, and may for `.`.
fn is_spelt(name: &str, written: &str) -> bool {
    let fold = |text: &str| text.replace(['-', '.'], "_").to_ascii_lowercase();
    fold(name) == fold(written)
}

/// The declaration of `planhost.run`.
pub(crate) fn nested_plan_def() -> Result<ActionDef, Error> {
    let ports = |schema| {
        Port::from_object_schema(&schema).map_err(|error| Error::Config(error.to_string()))
    };
    let mut def = ActionDef::new("planhost.run");
    def.description = "Checks and runs a plan that an earlier step made.".into();
    def.inputs = ports(json!({"type": "object", "required": ["plan"], "properties": {
        "plan": {"type": ["object", "array", "string"], "description": "A plan, a list of steps, or the text of either."},
        "inputs": {"type": "object", "description": "The plan's inputs, by name."},
    }}))?;
    def.outputs = ports(json!({"type": "object", "required": ["outputs"], "properties": {
        "outputs": {"type": "object", "description": "The plan's outputs, by name."},
    }}))?;
    Ok(def)
}
