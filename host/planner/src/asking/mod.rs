//! One question to a model, with no tools and no catalog, and an answer that fits a schema.

mod answer;
mod error;

use std::sync::Arc;

use askama::Template;
use planhost_plan::{Schema, Value};

pub use self::error::AskError;
use crate::planning::Querier;
use crate::{Attempt, Ending, Message, Model, Request, Role};

#[derive(Template)]
#[template(path = "ask.md", escape = "none")]
struct System<'a> {
    schema: Option<&'a serde_json::Value>,
}

pub(crate) async fn ask<M: Model>(
    querier: &Querier<M>,
    prompt: &str,
    schema: Option<&Schema>,
    attempts: &mut Vec<Attempt>,
) -> Result<Value, AskError> {
    let for_server = schema.filter(|_| querier.takes_schemas()).and_then(answer::reply_schema);
    let mut request = Request {
        system: System { schema: schema.map(Schema::json) }.to_string(),
        messages: vec![Message { role: Role::User, text: prompt.into() }],
        schema: for_server.map(Arc::new),
    };
    let mut repairs = 0..querier.settings.repairs;
    loop {
        let reply = querier.query(&mut request, attempts).await.map_err(AskError::Request)?;
        let fault = match reply.ending {
            Ending::Refused => return Err(AskError::Refused),
            Ending::CutOff => return Err(AskError::CutOff),
            Ending::Complete => match answer::read(&reply.text, schema) {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            },
        };
        if repairs.next().is_none() {
            return Err(AskError::Misfit(fault));
        }
        request.send_back(reply, format!("That cannot be used: {fault}\nReply again, corrected."));
    }
}
