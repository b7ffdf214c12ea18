//! How a new version of a plugin differs from the pinned one.

use planhost::{ActionDef, CapabilityInfo};
use planhost_harness::{Suite, Verdict};
use serde::Serialize;

use super::inspect::{Inspected, request_line, section};
use crate::render::clip;

/// Each entry is one line that is harmless to a terminal.
#[derive(Default, Serialize)]
pub struct Changes {
    /// What `planhost test --against` fails on.
    breaks: Vec<String>,
    new_requests: Vec<String>,
    new_actions: Vec<String>,
    changed_effects: Vec<String>,
}

impl Changes {
    pub async fn between(old: &Inspected, new: &Inspected) -> anyhow::Result<Self> {
        let mut changes = Self { breaks: breaks(old, new).await?, ..Self::default() };
        let was_asked = |now: &CapabilityInfo| {
            old.info.capabilities.iter().any(|was| was.kind == now.kind && was.target == now.target)
        };
        let new_requests = new.info.capabilities.iter().filter(|now| !was_asked(now));
        changes.new_requests = new_requests.map(request_line).collect();
        for action in &new.actions {
            let ActionDef { name, effect, .. } = &**action;
            match old.actions.iter().find(|was| was.name == *name) {
                None => changes.new_actions.push(format!("{name} ({effect})")),
                Some(was) if was.effect != *effect => {
                    changes.changed_effects.push(format!("{name}: {} -> {effect}", was.effect));
                }
                Some(_) => {}
            }
        }
        Ok(changes)
    }

    pub fn describe(&self) -> String {
        let breaks = section("These changes would break plans", self.breaks.clone());
        let requests = section(
            "It now also asks for this, and gets what it is granted of it",
            self.new_requests.clone(),
        );
        let sections = [
            section("New actions", self.new_actions.clone()),
            section("Changed effects", self.changed_effects.clone()),
            breaks.or_else(|| Some("Its actions' inputs and outputs break no plan.".into())),
            requests.or_else(|| Some("It asks for nothing more.".into())),
        ];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

async fn breaks(old: &Inspected, new: &Inspected) -> anyhow::Result<Vec<String>> {
    let suite = Suite::new(new.plugin.clone()).checks(false).against(old.plugin.clone());
    let results = tokio::task::spawn_blocking(|| suite.run()).await??;
    let failed = results.outcomes().iter().filter(|outcome| outcome.verdict == Verdict::Failed);
    // The check lists its findings below a heading.
    let findings = failed.flat_map(|outcome| outcome.detail.split("\n- ").skip(1));
    Ok(findings.map(|finding| clip(finding, 300)).collect())
}
