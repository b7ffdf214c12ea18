//! A random plan and its tasks, checked for the engine.

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use planhost_engine::{Action, ActionKind, Actions, Setup};
use planhost_plan::call::Limits;
use planhost_plan::{ActionDef, ActionList, Catalog, CatalogEntry, Effect, Object, Port};
use serde_json::json;

use crate::model::{EFFECTS, Inputs, Plan};

static WORLD: LazyLock<Actions> = LazyLock::new(|| {
    let gives = json!({"type": "object", "required": ["value", "flag"], "properties": {
        "value": {"type": "integer"}, "flag": {"type": "boolean"},
    }});
    let mut actions = Actions::new();
    for (name, effect) in EFFECTS.into_iter().zip([Effect::Pure, Effect::Read, Effect::Write]) {
        let mut def = ActionDef::new(format!("world.{name}"));
        def.inputs = Port::from_object_schema(schemars::schema_for!(Inputs).as_value()).unwrap();
        def.outputs = Port::from_object_schema(&gives).unwrap();
        def.effect = effect;
        add(&mut actions, def, ActionKind::Leaf);
    }
    actions
});

pub fn of(plan: &Plan, rng: &mut Rng) -> Setup {
    let mut actions = WORLD.clone();
    let plan = check(plan, "task", &mut actions);
    with_random_settings(plan, actions, rng)
}

pub fn of_script(text: &str, rng: &mut Rng) -> Setup {
    let plan = catalog(&WORLD).check(text).unwrap_or_else(|rejected| panic!("{rejected}"));
    with_random_settings(plan, WORLD.clone(), rng)
}

fn with_random_settings(plan: ActionList, actions: Actions, rng: &mut Rng) -> Setup {
    Setup {
        inputs: plan.bind_inputs(&Object::default()).unwrap(),
        plan,
        actions: actions.into(),
        nested_catalog: Arc::default(),
        nested_options: Default::default(),
        limits: Limits::default().concurrency([1, 2, 64, 64][rng.usize(..4)]).resolved(),
        step_outputs: rng.bool(),
        announce: rng.u8(..4) == 0,
        is_one_call: false,
    }
}

/// Adds the plan's tasks to `actions`.
fn check(plan: &Plan, name: &str, actions: &mut Actions) -> ActionList {
    for (index, step) in plan.steps.iter().enumerate() {
        if let Some(task) = &step.task {
            let name = format!("{name}_{index}");
            let list = check(task, &name, actions);
            add(actions, planhost_engine::task_def(name.into(), &list), ActionKind::Task(list));
        }
    }
    catalog(actions).check(&plan.to_json(name)).unwrap_or_else(|rejected| panic!("{rejected}"))
}

fn catalog(actions: &Actions) -> Catalog {
    actions.values().map(|action| CatalogEntry::new(action.def.clone())).collect()
}

fn add(actions: &mut Actions, def: ActionDef, kind: ActionKind) {
    let action = Action { def: def.into(), kind, limits: Limits::default().resolved() };
    actions.insert(action.def.name.clone(), action.into());
}
