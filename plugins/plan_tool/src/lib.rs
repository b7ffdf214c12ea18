/// Keeps an agent's plan of several stages in the folder granted as `/plans`.
#[planhost_sdk::plugin(write_dir = "/plans")]
mod plan_tool {
    use std::fs;
    use std::hash::{DefaultHasher, Hash, Hasher};

    use planhost_sdk::{Error, Json, Outputs, Result, call_key, defer_on_failure, dismiss, json};

    #[planhost_sdk::data]
    #[serde(deny_unknown_fields)]
    struct Step {
        /// What the stage achieves.
        title: String,
        /// What it does: a list of actions, in any form.
        #[serde(default = "no_actions")]
        actions: Json,
    }

    fn no_actions() -> Json {
        json!([])
    }

    #[derive(Outputs)]
    struct Proposal {
        /// Names the plan.
        plan_id: String,
        /// Names its first step.
        step_id: String,
        /// Names all its steps, in order.
        step_ids: Vec<String>,
    }

    /// Stores a plan, and gives it and its steps their ids.
    #[action(write, idempotent)]
    fn propose(
        /// What the plan is for.
        goal: String,
        /// Its stages. By default there is one, with the goal as its title.
        steps: Option<Vec<Step>>,
    ) -> Result<Proposal> {
        let mut steps = steps.unwrap_or_default();
        if steps.is_empty() {
            steps.push(Step { title: goal.clone(), actions: no_actions() });
        }
        // From the call's key, so that a repeated call writes the same plan again, not a second one.
        let mut hasher = DefaultHasher::new();
        call_key().hash(&mut hasher);
        let plan_id = format!("plan-{:016x}", hasher.finish());
        let step_ids: Vec<_> =
            (1..=steps.len()).map(|number| format!("{plan_id}-{number}")).collect();

        let path = format!("/plans/{plan_id}.json");
        defer_on_failure(&path)?;
        let plan = json!({"goal": goal, "steps": steps});
        fs::write(&path, format!("{plan:#}\n")).map_err(|error| Error::io(error, &path))?;
        // The file is complete, so the cleanup hook must no longer remove it.
        dismiss(&path)?;
        Ok(Proposal { plan_id, step_id: step_ids[0].clone(), step_ids })
    }

    #[cleanup]
    fn remove_unfinished(path: &str) -> Result<()> {
        if fs::metadata(path).is_ok() {
            fs::remove_file(path)?;
        }
        Ok(())
    }
}
