//! Makes a run go wrong on purpose.

use planhost::{FailureSource, Source, Task};
use planhost_plan::reply;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::error::{Problem, refuse};
use crate::notation::Table;
use crate::test_host::{self, TestHost, TestRun};

/// The task that a script becomes, so that a step can follow it.
const SCRIPT_TASK: &str = "harness.script";

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// The plugin's last call stops just before it would have ended.
    OutOfFuel,
    /// One more step follows the plan's, and fails.
    LaterStepFails,
}

impl Fault {
    pub async fn inject(
        self,
        plan: &Source,
        inputs: Table,
        host: &TestHost,
        run_with: impl AsyncFn(Source, Table) -> Result<TestRun, Problem>,
    ) -> Result<TestRun, Problem> {
        if reply::script(plan).is_some() {
            if matches!(self, Self::OutOfFuel) {
                refuse!(
                    "`out-of-fuel` needs a `call` or a plan of steps; for a script, set `limits.fuel`"
                )
            }
            host.inner.add(Task::new(SCRIPT_TASK, plan.clone())).await?;
            let steps =
                json!([test_host::call_step(SCRIPT_TASK, &inputs), test_host::failing_step()]);
            return run_with(Source::from(&steps), Table::new()).await;
        }
        let run_plan = async |plan| run_with(plan, inputs.clone()).await;
        let mut plan = super::plain_json(plan, "a `fault`")?;
        match self {
            Self::LaterStepFails => {
                steps(&mut plan)?.push(test_host::failing_step());
                run_plan(Source::from(&plan)).await
            }
            Self::OutOfFuel => run_out_of_fuel(plan, host, run_plan).await,
        }
    }
}

/// Measures the call in a first run, then gives it slightly less fuel. So it stops late, after it
/// has acquired what it must clean up.
async fn run_out_of_fuel(
    mut plan: Json,
    host: &TestHost,
    run_plan: impl AsyncFn(Source) -> Result<TestRun, Problem>,
) -> Result<TestRun, Problem> {
    let calls_tested =
        |step: &Json| host.tested().actions.iter().any(|action| step["action"] == **action);
    let Some(index) = steps(&mut plan)?.iter().rposition(calls_tested) else {
        refuse!("`out-of-fuel` needs a step whose `action` is a full name of this plugin's")
    };
    let id = match &steps(&mut plan)?[index]["id"] {
        Json::String(id) => id.clone(),
        Json::Null => (index + 1).to_string(),
        number => number.to_string(),
    };
    let measured = run_plan(Source::from(&plan)).await?;
    // A plan that never reaches the call shows why in its own report.
    let Some(needed) =
        measured.report.step(&id).and_then(|step| step.fuel.checked_div(step.attempts))
    else {
        return Ok(measured);
    };
    // Fuel is checked only now and then, and a call's need varies a little: widen the margin until the call runs out.
    let mut margin = 64;
    loop {
        let fuel = needed.saturating_sub(margin).max(1);
        steps(&mut plan)?[index]["fuel"] = fuel.into();
        let run = run_plan(Source::from(&plan)).await?;
        let step = run
            .report
            .step(&id)
            .into_iter()
            .flat_map(|step| std::iter::once(step).chain(&step.steps));
        let mut errors = step.filter_map(|step| step.error.as_deref());
        if fuel == 1
            || errors
                .any(|error| error.source == FailureSource::Host && error.code == "out-of-fuel")
        {
            drop(errors);
            return Ok(run);
        }
        margin = margin.saturating_mul(2);
    }
}

fn steps(plan: &mut Json) -> Result<&mut Vec<Json>, Problem> {
    let steps = if plan.is_array() { Some(plan) } else { plan.get_mut("steps") };
    steps
        .and_then(Json::as_array_mut)
        .ok_or_else(|| Problem("a `fault` needs a plan that has `steps`".into()))
}
