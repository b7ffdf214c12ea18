//! The record of one request.

use std::fmt;
use std::time::Duration;

use planhost_plan::text::one_line;
use serde::Serialize;

use crate::{ModelError, Reply};

/// One request to the model. It displays as one line for a log.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// Its place among the session's requests, from 1.
    pub number: usize,
    /// The `x-request-id` or `request-id` header.
    pub request_id: Option<String>,
    /// The response's own id.
    pub response_id: Option<String>,
    /// The tokens read.
    pub input_tokens: Option<u64>,
    /// The tokens written.
    pub output_tokens: Option<u64>,
    /// How long it took.
    pub duration_ms: u64,
    /// Whether the request carried a schema for the reply.
    pub schema: bool,
    /// Why there was no reply.
    pub error: Option<String>,
}

impl Attempt {
    pub(crate) fn new(
        number: usize,
        schema: bool,
        took: Duration,
        result: &Result<Reply, ModelError>,
    ) -> Self {
        let duration_ms = took.as_millis().try_into().unwrap_or(u64::MAX);
        let attempt = Self { number, schema, duration_ms, ..Self::default() };
        let id = |id: &Option<String>| id.as_deref().map(|id| one_line(id, 200));
        match result {
            Ok(reply) => Self {
                request_id: id(&reply.request_id),
                response_id: id(&reply.response_id),
                input_tokens: reply.input_tokens,
                output_tokens: reply.output_tokens,
                ..attempt
            },
            Err(error) => Self {
                request_id: id(&error.request_id),
                error: Some(one_line(&error.message, 1000)),
                ..attempt
            },
        }
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "attempt {}: {} ms", self.number, self.duration_ms)?;
        if let Some(id) = &self.request_id {
            write!(f, ", request {id}")?;
        }
        if let Some(id) = &self.response_id {
            write!(f, ", response {id}")?;
        }
        if let (Some(input), Some(output)) = (self.input_tokens, self.output_tokens) {
            write!(f, ", {input} tokens in, {output} out")?;
        }
        if let Some(error) = &self.error {
            write!(f, ", failed: {error}")?;
        }
        Ok(())
    }
}
