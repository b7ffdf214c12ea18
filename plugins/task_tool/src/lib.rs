/// Reads the plans that `plan_tool` keeps in the folder granted as `/plans`.
#[planhost_sdk::plugin(read_dir = "/plans")]
mod task_tool {
    use std::{fs, io};

    use planhost_sdk::{Error, Json, Outputs, Result, serde_json};

    #[planhost_sdk::data]
    struct Plan {
        steps: Vec<Step>,
    }

    #[planhost_sdk::data]
    struct Step {
        title: String,
        actions: Json,
    }

    #[derive(Outputs)]
    struct Tasks {
        /// The step's title.
        title: String,
        /// The step's actions, as they were proposed.
        task_list: Json,
    }

    /// Gives the actions of one step of a stored plan. Fails with `step-not-found`.
    #[action(read, idempotent)]
    fn generate_list(
        /// An id from `plan_tool.propose`.
        step_id: &str,
    ) -> Result<Tasks> {
        // Without its grant the folder is missing, which is no fault of the id.
        fs::metadata("/plans").map_err(|error| Error::io(error, "/plans"))?;
        let not_found =
            || Error::new("step-not-found", format!("no stored plan has a step `{step_id}`"));
        let (plan_id, index) = split(step_id).ok_or_else(not_found)?;
        let path = format!("/plans/{plan_id}.json");
        let stored = fs::read(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => not_found(),
            _ => Error::io(error, &path),
        })?;
        let plan: Plan = serde_json::from_slice(&stored)
            .map_err(|error| Error::new("damaged-plan", format!("{path}: {error}")))?;
        let step = plan.steps.into_iter().nth(index).ok_or_else(not_found)?;
        Ok(Tasks { title: step.title, task_list: step.actions })
    }

    /// A step's id is its plan's, a hyphen and its number. The plan's id goes into a path, so it must be plain.
    fn split(step_id: &str) -> Option<(&str, usize)> {
        let (plan_id, number) = step_id.rsplit_once('-')?;
        let plain = plan_id.len() <= 64
            && plan_id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        plain.then_some((plan_id, number.parse::<usize>().ok()?.checked_sub(1)?))
    }
}
