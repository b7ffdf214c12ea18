//! `planner.accomplish`: planning as a step of a plan.

use planhost::{Action, Context, Failure, Level, Limits};
use planhost_planner::{Client, ErrorCode, Outcome, Planner};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::server::{self, Server};
use super::{Config, answer, without_planner};

pub const NAME: &str = "planner.accomplish";

/// A model is slower than a plugin, and the planner bounds its own requests and retries.
const TIMEOUT_MS: u64 = 3_600_000;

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
    /// A plan that has passed the checker.
    #[schemars(extend("type" = ["object", "array"]))]
    plan: Value,
    /// The server's ids for the requests that were made.
    request_ids: Vec<String>,
}

/// `None` where no model is configured. A missing key fails only a call, so that `check` needs none.
pub fn action(config: &Config) -> Option<Action> {
    Server::choose(config, &server::variable)?;
    let config = config.clone();
    let action = Action::typed(NAME, move |inputs: Inputs, context: Context| {
        let planner = config.planner(context.check_options());
        async move { accomplish(planner.map_err(unusable)?, inputs, context).await }
    });
    let action = action.describe(
        "Asks a language model for a checked plan that reaches a goal. It does not run it.",
    );
    Some(action.annotate("idempotent", "true").limits(Limits::default().timeout_ms(TIMEOUT_MS)))
}

async fn accomplish(
    planner: Planner<Client>,
    inputs: Inputs,
    context: Context,
) -> Result<Outputs, Failure> {
    let catalog = without_planner(&context.catalog());
    let planner = planner.on_attempt(move |attempt| context.log(Level::Info, attempt.to_string()));
    let mut session = planner.session(&catalog, &inputs.goal);
    inputs.answers.iter().for_each(|answer| session.answer_ahead(answer));
    let result = session.advance().await;
    let failure = match &result {
        Ok(Outcome::Plan(list)) => {
            return Ok(Outputs {
                plan: answer::plan_json(list).map_err(unusable)?,
                request_ids: session.request_ids(),
            });
        }
        Ok(Outcome::Questions(questions)) => Failure::new(answer::QUESTIONS, questions.join(" ")),
        Ok(_) => Failure::new(answer::NEW_PLUGIN, "no action can do a part of the goal"),
        Err(error) => Failure::new(error.code.as_str(), &error.message),
    };
    Err(failure.details(answer::to_full_json(&result, &session).map_err(unusable)?))
}

fn unusable(cause: impl std::fmt::Display) -> Failure {
    Failure::new(ErrorCode::BrainQueryFailed.as_str(), cause)
}
