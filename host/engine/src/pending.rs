//! A call that waits for a person.

use std::sync::Arc;

use planhost_plan::call::TypedOutput;
use planhost_plan::call::exact::{Exact, HasExactForm};
use planhost_plan::flow::Flow;
use planhost_plan::{Object, Schema, Value};
use serde::{Deserialize, Serialize};

use crate::path::CallPath;

/// A call that waits for a person's approval, or a question that waits for an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pending {
    /// Names it in a reply.
    pub id: String,
    /// What is wanted of the person.
    pub kind: PendingKind,
    /// The step's id; inside a task, the ids from the outermost step down, joined by `/`.
    pub step: Arc<str>,
    /// The action's full name.
    pub action: Arc<str>,
    /// Exactly what the action will get. A question has `question`, and perhaps `schema`.
    pub inputs: Object,
    /// Where its data came from, if a flow rule is why it waits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flows: Vec<Flow>,
    /// Where it stands in the run.
    #[serde(skip)]
    pub call: CallPath,
}

/// What is wanted of a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PendingKind {
    /// To approve or refuse a call.
    Approval,
    /// To answer `human.ask`.
    Question,
}

impl Pending {
    /// For the call at this path.
    pub fn new(
        id: String,
        kind: PendingKind,
        (call, step, action): (CallPath, Arc<str>, Arc<str>),
        inputs: Object,
    ) -> Self {
        Self { id, kind, step, action, inputs, flows: Vec::new(), call }
    }

    /// Whether both are for the same call with the same inputs, so that a reply to one is a reply to both.
    pub fn is_same_call(&self, other: &Self) -> bool {
        (&self.call, &self.action, &self.inputs) == (&other.call, &other.action, &other.inputs)
            && self.kind == other.kind
    }

    /// The answer as the plan would get it, or why it does not fit the question's schema.
    pub fn check_answer(&self, mut answer: Value) -> Result<Value, String> {
        match self.schema()? {
            Some(schema) => schema.admit(&mut answer).map_err(|error| error.to_string())?,
            None if answer.as_str().is_none() => return Err("expected text".to_owned()),
            None => {}
        }
        Ok(answer)
    }

    /// Reads an answer as a person types it: text where that fits, or else JSON, `yes` or `no`.
    pub fn read_answer(&self, typed: &str) -> Result<Value, String> {
        let as_text = self.check_answer(typed.into());
        let other = match typed.trim().to_lowercase().as_str() {
            _ if as_text.is_ok() => return as_text,
            "y" | "yes" | "true" => true.into(),
            "n" | "no" | "false" => false.into(),
            _ => serde_json::from_str(typed).unwrap_or_else(|_| typed.trim().into()),
        };
        let is_for_text = self.schema()?.is_some_and(|schema| schema.allows_text());
        self.check_answer(other).or_else(|error| if is_for_text { as_text } else { Err(error) })
    }

    /// What a question's answer must fit, if the plan says.
    pub fn schema(&self) -> Result<Option<Schema>, String> {
        let given = self.inputs.get("schema").filter(|schema| **schema != Value::Null);
        given.map(TypedOutput::schema).transpose().map_err(|error| error.to_string())
    }
}

impl HasExactForm for Pending {
    type Form = (Self, CallPath, Exact);

    fn to_form(&self) -> Self::Form {
        (
            Self { inputs: Object::default(), ..self.clone() },
            self.call.clone(),
            self.inputs.to_form(),
        )
    }

    fn from_form((pending, call, inputs): Self::Form) -> Self {
        Self { call, inputs: Object::from_form(inputs), ..pending }
    }
}
