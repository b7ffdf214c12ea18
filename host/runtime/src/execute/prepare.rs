//! What has to be right before a plan's first step.

use std::sync::Arc;

use planhost_plan::{ActionList, Object, Port, Rejected};

use crate::action::plan_for;
use crate::call::{Slots, by_port, validate};
use crate::view::{Target, View};
use crate::{Failure, size};
use planhost_plan::call::code;

/// What a run is asked to do.
pub(crate) enum Subject {
    List(ActionList),
    Action(Arc<str>),
}

pub(super) enum Refusal {
    Plan(Rejected),
    Inputs(Failure),
}

/// The plan as it stands against `view`, its inputs by name, and those by position with the defaults.
pub(super) fn resolve(
    view: &View,
    subject: Subject,
    inputs: Result<Object, String>,
) -> Result<(ActionList, Object, Slots), Refusal> {
    let inputs =
        inputs.map_err(|cause| Refusal::Inputs(Failure::host(code::INVALID_INPUT, cause)))?;
    size::of(inputs.iter().map(|(_, value)| value), u64::MAX)
        .map_err(|excess| Refusal::Inputs(excess.failure("the inputs", "results_mb")))?;
    let (list, inputs) = match subject {
        Subject::List(list) => (view.current(list).map_err(Refusal::Plan)?, inputs),
        Subject::Action(name) => {
            let (plan, plan_inputs) = plan_for(&name, &inputs);
            let list = view.check(plan).map_err(Refusal::Plan)?;
            list.actions()
                .try_for_each(|action| admit(&action.inputs, &inputs).map(drop))
                .map_err(Refusal::Inputs)?;
            (list, plan_inputs)
        }
    };
    let slots = plan_inputs(&list, &inputs).map_err(Refusal::Inputs)?;
    Ok((list, inputs, slots))
}

/// The plan's inputs by position, validated and with the defaults.
pub fn plan_inputs(list: &ActionList, given: &Object) -> Result<Slots, Failure> {
    let mut slots = admit(&list.inputs().cloned().collect::<Vec<_>>(), given)?;
    for (slot, input) in slots.iter_mut().zip(&list.program().inputs) {
        *slot = slot.take().or_else(|| input.default.clone());
    }
    Ok(slots)
}

fn admit(ports: &[Port], given: &Object) -> Result<Slots, Failure> {
    let unknown = |name| match ports
        .iter()
        .map(|port| format!("`{}`", port.name))
        .collect::<Vec<_>>()
        .join(", ")
    {
        known if known.is_empty() => format!("there is no input `{name}`: the plan takes none"),
        known => format!("there is no input `{name}`: the plan takes {known}"),
    };
    let slots = by_port(ports, given)
        .map_err(unknown)
        .and_then(|mut slots| validate(ports, &mut slots, "input").map(|()| slots));
    slots.map_err(|cause| Failure::host(code::INVALID_INPUT, cause))
}

/// Loads the code of every plugin that `list` can call, side by side and off any call's clock.
pub(super) async fn load_plugins(view: &View, list: &ActionList) -> Result<(), Failure> {
    let mut components: Vec<_> = view
        .reach(list)
        .into_iter()
        .filter_map(|action| match &action.target {
            Target::Leaf { plugin: Some((granted, _)), .. } => Some(granted.component()),
            _ => None,
        })
        .collect();
    components.sort_by_key(|component| component.name());
    components.dedup_by_key(|component| component.name());
    let loading: Vec<_> = components.into_iter().map(|component| component.prepare()).collect();
    let loaded = futures::future::join_all(loading).await;
    loaded
        .into_iter()
        .collect::<Result<(), _>>()
        .map_err(|error| Failure::host(code::LOAD_FAILED, error))
}
