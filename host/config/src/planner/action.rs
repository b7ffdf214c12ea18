//! `planner.accomplish`: planning as a step of a plan.

use planhost::{Action, Catalog, Context, Failure, Level, Limits, Touches};
use planhost_planner::{Client, ErrorCode, Outcome, Planner};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::settings::PlannerSettings;

pub const PLANNER_ACTION: &str = "planner.accomplish";

/// A model is slower than a plugin, and the planner bounds its own requests and retries.
pub(super) const TIMEOUT_MS: u64 = 3_600_000;

#[derive(Deserialize, JsonSchema)]
struct Inputs {
    /// What the plan should achieve, in plain words.
    #[schemars(length(min = 1))]
    goal: String,
    /// Answers to the questions of an earlier call, in order.
    #[serde(default)]
    answers: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Outputs {
    /// A plan that has passed the checker, or the text of such a script.
    #[schemars(extend("type" = ["object", "array", "string"]))]
    plan: Value,
    /// The server's ids for the requests that were made.
    request_ids: Vec<String>,
}

/// `None` unless `settings` name a model or a server. The environment alone does not count, since the
/// action lets any plan send text out. A missing key fails only a call, so that `check` needs none.
pub fn action(settings: &PlannerSettings) -> Option<Action> {
    if !settings.names_a_model() {
        return None;
    }
    let settings = settings.clone();
    let action = Action::typed(PLANNER_ACTION, move |inputs: Inputs, context: Context| {
        let planner = settings.planner();
        async move { accomplish(planner.map_err(unusable)?, inputs, context).await }
    });
    let action = action.describe(
        "Asks a language model for a checked plan that reaches a goal. It does not run it.",
    );
    let action = action.annotate("idempotent", "true").annotate(Touches::ANNOTATION, "model");
    Some(action.limits(Limits::default().timeout_ms(TIMEOUT_MS)))
}

/// The actions of `catalog` to plan with. A model that is offered `planner.accomplish` could answer
/// any goal by passing it on.
pub fn without_planner(catalog: &Catalog) -> Catalog {
    let (planner, others): (Vec<_>, Vec<_>) =
        catalog.entries().cloned().partition(|entry| &*entry.def.name == PLANNER_ACTION);
    Catalog::from_iter(others)
        .with_hidden(catalog.hidden().iter().cloned().chain(planner))
        .with_flow_rules(catalog.flow_rules().iter().cloned())
}

async fn accomplish(
    planner: Planner<Client>,
    inputs: Inputs,
    context: Context,
) -> Result<Outputs, Failure> {
    let catalog = without_planner(&context.catalog());
    let planner = planner.check_options(context.check_options());
    let planner = planner.on_attempt(move |attempt| context.log(Level::Info, attempt.to_string()));
    let mut session = planner.session(&catalog, &inputs.goal);
    for answer in &inputs.answers {
        session.answer_ahead(answer);
    }
    let result = session.advance().await;
    let failure = match &result {
        Ok(outcome @ Outcome::Plan(_)) => {
            return Ok(Outputs {
                plan: outcome.to_json().map_err(unusable)?["plan"].take(),
                request_ids: session.request_ids(),
            });
        }
        Ok(outcome @ Outcome::Questions(questions)) => {
            Failure::new(outcome.kind(), questions.join(" "))
        }
        Ok(outcome) => Failure::new(outcome.kind(), "no action can do a part of the goal"),
        Err(error) => Failure::new(error.code.as_str(), &error.message),
    };
    Err(failure.details(session.result_json(&result).map_err(unusable)?))
}

fn unusable(cause: impl std::fmt::Display) -> Failure {
    Failure::new(ErrorCode::BrainQueryFailed.as_str(), cause)
}
