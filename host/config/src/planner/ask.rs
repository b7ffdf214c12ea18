//! `llm.ask`: a model that reads text for a plan, and can do nothing but answer.

use std::sync::{Arc, OnceLock};

use planhost::{Action, Context, Effect, Failure, Level, Limits, Object, Touches};
use planhost_plan::call::{TypedOutput, code};
use planhost_planner::{AskError, Client, ErrorCode, Planner};
use serde_json::json;

use super::action::TIMEOUT_MS;
use super::server::Table;
use super::settings::PlannerSettings;

/// The server cannot be used, or gave no reply.
const MODEL_FAILED: &str = "model-failed";

/// The action for an `[llm]` table. A missing key fails only a call, so that `check` needs none.
pub fn ask_action(settings: &PlannerSettings) -> Action {
    let inputs = json!({"type": "object", "required": ["prompt"], "properties": {
        "prompt": {"type": "string", "pattern": "\\S", "description": "The request, with all the text that it is about."},
        "schema": {"type": "object", "description": "A JSON Schema that the answer must fit."},
    }});
    let outputs = json!({"type": "object", "required": ["value"], "properties": {
        "value": {"description": "Text, unless `schema` says otherwise."},
    }});
    // Made at the first call and then kept, so that calls share their connections.
    let model = Arc::new((settings.clone(), OnceLock::new()));
    let action = Action::dynamic("llm.ask", inputs, outputs, move |inputs, context| {
        let model = model.clone();
        async move {
            let (settings, planner) = &*model;
            match planner.get_or_init(|| settings.planner_of(Table::Llm)) {
                Ok(planner) => ask(planner, &inputs, &context).await,
                Err(unusable) => Err(Failure::new(MODEL_FAILED, unusable)),
            }
        }
    });
    action
        .describe("Asks a language model that has no tools and sees only the prompt, for example to summarise text or pick facts from it.")
        .effect(Effect::Read)
        .annotate("schema_for", "value")
        .annotate(Touches::ANNOTATION, "model")
        .limits(Limits::default().timeout_ms(TIMEOUT_MS))
}

async fn ask(
    planner: &Planner<Client>,
    inputs: &Object,
    context: &Context,
) -> Result<Object, Failure> {
    let schema = inputs.get("schema").map(TypedOutput::schema).transpose().map_err(|error| {
        Failure::host(code::INVALID_INPUT, format_args!("input `schema`: {error}"))
    })?;
    let (prompt, mut attempts) = (inputs["prompt"].as_str().unwrap_or_default(), Vec::new());
    let answer = planner.ask(prompt, schema.as_ref(), &mut attempts).await;
    for attempt in attempts {
        context.log(Level::Info, attempt.to_string());
    }
    match answer {
        Ok(value) => Ok(Object::from_iter([("value", value)])),
        Err(error) => Err(failure(&error)),
    }
}

fn failure(error: &AskError) -> Failure {
    match error {
        AskError::Refused => Failure::new("refused", error),
        AskError::CutOff => {
            Failure::new("cut-off", format_args!("{error}; raise `max_tokens` under [llm]"))
        }
        AskError::Misfit(_) => Failure::new("invalid-answer", error),
        AskError::Request(cause) if cause.code == ErrorCode::MaxRetriesReached => {
            Failure::new(MODEL_FAILED, error).retryable()
        }
        _ => Failure::new(MODEL_FAILED, error),
    }
}
