//! Changes since a release that would break its users' plans.

use planhost::{ActionDef, Port};

use super::subtype::{self, Side};
use crate::test_host::TestHost;

pub fn breaks(released: &TestHost, current: &TestHost) -> Vec<String> {
    let mut breaks = Vec::new();
    let (old_name, new_name) = (&released.tested().name, &current.tested().name);
    // A component without a manifest is named after its file, and two files cannot share a name.
    if old_name != new_name && !super::manifest::is_derived(released) {
        breaks.push(format!("the plugin `{old_name}` was renamed to `{new_name}`"));
    }
    let actions = current.actions();
    for old in released.actions() {
        let name = released.bare(&old.name);
        match actions.iter().find(|new| current.bare(&new.name) == name) {
            Some(new) => breaks.extend(
                of_action(&old, new).into_iter().map(|change| format!("`{name}`: {change}")),
            ),
            None => breaks.push(format!("action `{name}` was removed")),
        }
    }
    breaks
}

fn of_action(old: &ActionDef, new: &ActionDef) -> Vec<String> {
    let mut changes = Vec::new();
    for (side, old_ports, new_ports) in
        [(Side::Input, &old.inputs, &new.inputs), (Side::Output, &old.outputs, &new.outputs)]
    {
        for old in old_ports {
            let change = named(new_ports, old)
                .map_or(Some("was removed".into()), |new| of_port(side, old, new));
            changes.extend(change.map(|change| format!("{side} `{}` {change}", old.name)));
        }
    }
    let added = new.inputs.iter().filter(|new| new.required && named(&old.inputs, new).is_none());
    changes.extend(added.map(|new| format!("input `{}` is new, and required", new.name)));
    changes.extend(reordering(&old.inputs, &new.inputs));
    changes
}

/// A script may give inputs by position, so each must keep its place. A removed one is reported as that.
fn reordering(old: &[Port], new: &[Port]) -> Option<String> {
    let kept = old.iter().filter(|old| !old.collects_others && named(new, old).is_some());
    let (was, is) = kept.zip(new).find(|(was, is)| was.name != is.name)?;
    let (was, name) = (&was.name, &is.name);
    let change = match named(old, is) {
        Some(_) => format!("input `{name}` was moved before `{was}`"),
        None => format!("input `{name}` is new and comes before `{was}`"),
    };
    Some(format!("{change}, and scripts may give inputs by position"))
}

fn of_port(side: Side, old: &Port, new: &Port) -> Option<String> {
    match (side, old.required, new.required) {
        (Side::Input, false, true) => Some("became required".into()),
        (Side::Output, true, false) => Some("became optional".into()),
        _ => subtype::breakage(side, old.schema.json(), new.schema.json()).map(|cause| {
            let (old, new) = (old.schema.to_string(), new.schema.to_string());
            if old == new {
                format!("was retyped: {cause}")
            } else {
                format!("was retyped from {old} to {new}: {cause}")
            }
        }),
    }
}

fn named<'a>(ports: &'a [Port], like: &Port) -> Option<&'a Port> {
    ports.iter().find(|port| port.name == like.name)
}
