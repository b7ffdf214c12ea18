//! The tools for a run that has begun: `get_run`, `resume_run` and `cancel_run`.

use planhost::journal::RunStatus;
use planhost::{Pending, PendingKind, Reply};
use rmcp::model::CallToolResponse;
use serde::Deserialize;
use serde_json::Value as Json;

use super::caller::Caller;
use super::error::Refusal;
use super::{results, tools};
use crate::agent::{self, Budget};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GetArguments {
    run_id: String,
    output: Option<String>,
    offset: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResumeArguments {
    run_id: String,
    #[serde(default)]
    answers: serde_json::Map<String, Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CancelArguments {
    run_id: String,
}

pub async fn get_run(
    caller: &Caller<'_>,
    arguments: Json,
    budget: Budget,
) -> Result<CallToolResponse, Refusal> {
    let GetArguments { run_id, output, offset } = tools::read(arguments)?;
    let record = caller.runs.record(&run_id).await?;
    let write = move || match (output, offset) {
        (Some(output), offset) => agent::output_page(&record, &output, offset.unwrap_or(0), budget),
        (None, None | Some(0)) => Ok(agent::recorded_report(&record, budget)),
        (None, Some(_)) => Err("`offset` needs an `output`".to_owned()),
    };
    let reply = caller.runs.admission.look_up(write).await?.map_err(Refusal::Invalid)?;
    Ok(results::structured(reply, true).into())
}

/// The arguments come from the model, so on no transport can they approve a call.
pub async fn resume_run(
    caller: &Caller<'_>,
    arguments: Json,
    budget: Budget,
) -> Result<CallToolResponse, Refusal> {
    let ResumeArguments { run_id, answers } = tools::read(arguments)?;
    let record = caller.runs.record(&run_id).await?;
    let status = record.summary.status;
    if status != RunStatus::Suspended {
        return Err(Refusal::Invalid(format!("the run waits for nothing: its status is {status}")));
    }
    for Pending { id, kind, .. } in &record.pending {
        if *kind == PendingKind::Approval && answers.contains_key(id) {
            return Err(Refusal::Invalid(format!(
                "`{id}` is no question: only the operator can approve it. Look again later with get_run"
            )));
        }
    }
    if answers.is_empty() && caller.forms(&record.pending).is_empty() {
        return Ok(results::structured(agent::recorded_report(&record, budget), true).into());
    }
    let replies =
        answers.into_iter().map(|(id, answer)| (id, Reply::Answer(answer.into()))).collect();
    let run = caller.go_on(&run_id, replies).await?;
    caller.follow(run, &record.plan, None).await
}

pub async fn cancel_run(
    caller: &Caller<'_>,
    arguments: Json,
    budget: Budget,
) -> Result<CallToolResponse, Refusal> {
    let CancelArguments { run_id } = tools::read(arguments)?;
    let record = caller.runs.record(&run_id).await?;
    let status = record.summary.status;
    if !matches!(status, RunStatus::Running | RunStatus::Suspended) {
        return Err(Refusal::Invalid(format!(
            "there is nothing to cancel: its status is {status}"
        )));
    }
    let report = caller.runs.cancel(&run_id).await?;
    Ok(results::structured(agent::report(&report, &record.plan, budget), true).into())
}
