//! A pending call as a form for the client's user, and what they fill in as a reply.

use planhost::{Pending, PendingKind, Reply, Value};
use planhost_plan::text::{Clipped, is_harmful};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema};
use serde::Deserialize as _;
use serde_json::{Value as Json, json};

/// A call that takes more than this to show is not put to the client: an approval is for all of it.
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const FIELD: &str = "answer";

/// The form for `pending`, if it can be shown.
pub fn form(pending: &Pending) -> Option<ElicitRequestParams> {
    let (message, requested_schema) = match pending.kind {
        PendingKind::Approval => {
            let (step, action) = (Clipped(&pending.step, 200), Clipped(&pending.action, 200));
            let inputs = serde_json::to_string_pretty(&pending.inputs).ok()?;
            let flows: String = pending
                .flows
                .iter()
                .map(|flow| format!("A flow rule asks, since {flow}.\n"))
                .collect();
            let message =
                format!("{flows}Allow step {step} to call {action} with these inputs?\n{inputs}");
            (message, fields(json!({"type": "object", "properties": {}}))?)
        }
        PendingKind::Question => {
            let question = pending.inputs.get("question").and_then(Value::as_str)?;
            (question.to_owned(), answer_fields(pending)?.0)
        }
    };
    (message.len() <= MAX_MESSAGE_BYTES).then(|| ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: escaped(&message),
        requested_schema,
    })
}

/// `None` leaves the call pending: the form was dismissed, or the answer does not fit.
pub fn reply(pending: &Pending, result: ElicitResult) -> Option<Reply> {
    match (result.action, pending.kind) {
        (ElicitationAction::Accept, PendingKind::Approval) => Some(Reply::Approve),
        (ElicitationAction::Accept, PendingKind::Question) => {
            let content = result.content?;
            let answer = match answer_fields(pending)?.1 {
                Layout::Fields => pending.check_answer(content.into()),
                Layout::OneField => match content.get(FIELD)? {
                    Json::String(typed) => pending.read_answer(typed),
                    other => pending.check_answer(other.clone().into()),
                },
            };
            answer.ok().map(Reply::Answer)
        }
        (ElicitationAction::Decline, _) => Some(Reply::Refuse("the user declined".into())),
        _ => None,
    }
}

/// Where the answer is in a form.
enum Layout {
    OneField,
    /// The answer is an object, with a field for each property.
    Fields,
}

/// A form has only flat fields, so any other answer is typed as JSON.
fn answer_fields(question: &Pending) -> Option<(ElicitationSchema, Layout)> {
    let one_field = |schema: Json| {
        let form = json!({"type": "object", "properties": {FIELD: schema}, "required": [FIELD]});
        Some((fields(form)?, Layout::OneField))
    };
    let Some(schema) = question.schema().ok()? else { return one_field(json!({"type": "string"})) };
    let schema = schema.json();
    if let Some(flat) = fields(schema.clone()).filter(|form| !form.properties.is_empty()) {
        return Some((flat, Layout::Fields));
    }
    one_field(schema.clone()).or_else(|| {
        one_field(json!({"type": "string", "description": format!("JSON that fits {schema}")}))
    })
}

fn fields(schema: Json) -> Option<ElicitationSchema> {
    ElicitationSchema::deserialize(schema).ok()
}

/// Without the characters that could make the text look like another.
fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character != '\n' && is_harmful(character) {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}
