//! What a manifest lacks. One that is unsound does not load in the first place.

use planhost::{Effect, PluginInfo, Port, Value};

use crate::test_host::TestHost;

const CAPABILITY_KINDS: [&str; 4] = ["read-dir", "write-dir", "http", "env"];

/// Whether the host made up the manifest, for a component that has none.
pub fn is_derived(host: &TestHost) -> bool {
    let PluginInfo { version, capabilities, .. } = host.tested();
    let asks_for_any =
        |kind| capabilities.iter().any(|asked| asked.kind == kind && asked.target == "*");
    version.is_empty() && ["write-dir", "http", "env"].into_iter().all(asks_for_any)
}

pub fn gaps(host: &TestHost) -> Vec<String> {
    let (plugin, actions) = (host.tested(), host.actions());
    let mut gaps = Vec::new();
    let mut require = |text: &str, gap: String| gaps.extend(text.trim().is_empty().then_some(gap));
    require(&plugin.version, "the plugin has no version".into());
    require(&plugin.description, "the plugin has no description".into());
    for action in &actions {
        let name = host.bare(&action.name);
        require(&action.description, format!("action `{name}` has no description"));
        for input in &action.inputs {
            require(
                &input.description,
                format!("input `{}` of `{name}` has no description", input.name),
            );
        }
    }

    for action in &actions {
        let name = host.bare(&action.name);
        for input in &action.inputs {
            gaps.extend(
                unfit_default(input)
                    .map(|why| format!("the default of input `{}` of `{name}`: {why}", input.name)),
            );
        }
        if action.is_annotated("destructive") && action.effect != Effect::Write {
            gaps.push(format!(
                "`{name}` is annotated `destructive`, but its effect is `{}`",
                action.effect
            ));
        }
    }
    for asked in
        plugin.capabilities.iter().filter(|asked| !CAPABILITY_KINDS.contains(&asked.kind.as_str()))
    {
        gaps.push(format!(
            "the capability `{}` is never granted; there are: {}",
            asked.kind,
            CAPABILITY_KINDS.join(", ")
        ));
    }
    gaps
}

/// A `null` default only says that the input may be left out.
fn unfit_default(input: &Port) -> Option<impl std::fmt::Display> {
    let default = input.schema.json().get("default").filter(|default| !default.is_null())?;
    input.schema.admit(&mut Value::from(default.clone())).err()
}
