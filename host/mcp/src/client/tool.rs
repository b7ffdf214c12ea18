//! A server's tool as an action.

use std::fmt;
use std::sync::Arc;

use planhost::{
    Action, ActionDef, Catalog, Context, Effect, Failure, Level, Object, Port, Schema, Touches,
};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, ResourceContents, Tool,
};
use serde_json::{Value as Json, json};

use super::fault::Fault;
use super::server::Server;
use super::warning::Quirk;

/// The tool, or the server on its behalf, reported an error.
const TOOL_ERROR: &str = "tool-error";
/// The server died, cannot be reached, or broke the protocol.
const SERVER_FAILED: &str = "server-failed";
/// A remote server refused the headers.
const UNAUTHORIZED: &str = "unauthorized";
/// A remote server asked for fewer calls.
const RATE_LIMITED: &str = "rate-limited";

/// The output that `outputs` types.
pub const VALUE: &str = "value";

/// One tool of a running server. Cheap to clone.
#[derive(Clone)]
pub struct RemoteTool {
    server: Arc<Server>,
    def: Arc<ActionDef>,
    /// The schema of [`VALUE`], if the tool names no outputs.
    value: Schema,
}

/// The outputs of a tool that names none.
fn unstructured(value: &Schema) -> Vec<Port> {
    let port = |name: &str, schema: Schema, description: &str| {
        let mut port = Port::new(name, schema);
        port.description = description.into();
        port.required = name != VALUE;
        port
    };
    let fixed = |schema| Schema::new(schema).unwrap_or_else(|_| Schema::any());
    vec![
        port(
            "text",
            fixed(json!({"type": "string"})),
            "The text of the result's blocks and embedded resources, joined by line breaks.",
        ),
        port(
            "content",
            fixed(json!({"type": "array", "items": {"type": "object"}})),
            "All of its blocks.",
        ),
        port(VALUE, value.clone(), "Its structured content, or else its text if that is JSON."),
    ]
}

impl RemoteTool {
    /// `Err` holds why the tool cannot be used.
    pub(super) fn new(server: &Arc<Server>, tool: &Tool) -> Result<Self, String> {
        if tool.name.contains(char::is_control) {
            return Err("its name holds a control character".into());
        }
        // Read as a catalog, which forgives what real servers' schemas get wrong.
        let catalog = Catalog::from_tools(&[json!(tool)]);
        match catalog.entries().next() {
            Some(entry) => {
                Ok(Self { server: server.clone(), def: entry.def.clone(), value: Schema::any() })
            }
            None => Err(catalog.warnings().join("; ")),
        }
    }

    pub(super) fn names_outputs(&self) -> bool {
        !self.def.outputs.is_empty()
    }

    pub(super) fn with_value(self, value: Schema) -> Self {
        Self { value, ..self }
    }

    /// The action `SERVER.TOOL`. Any number of hosts may each have one.
    pub fn action(&self) -> Action {
        let Self { server, def, value } = self;
        let name = format!("{}.{}", server.name, def.name);
        let inputs = Port::to_object_schema(&def.inputs);
        let outputs = if def.outputs.is_empty() {
            Port::to_object_schema(&unstructured(value))
        } else {
            Port::to_object_schema(&def.outputs)
        };
        let tool = self.clone();
        let action = Action::dynamic(&name, inputs, outputs, move |inputs, context| {
            let tool = tool.clone();
            async move { tool.call(inputs, context).await }
        });
        action
            .describe(&def.description)
            .effect(server.config.effect(&def.name))
            .annotate("sandboxed", "false")
            .annotate(Touches::ANNOTATION, "mcp")
            .limits(server.config.limits())
    }

    async fn call(&self, inputs: Object, context: Context) -> Result<Object, Failure> {
        let inputs = self.def.flatten_inputs(&inputs);
        let arguments = inputs.iter().map(|(name, value)| (name.to_owned(), value.to_json()));
        let mut params = CallToolRequestParams::new(self.def.name.to_string())
            .with_arguments(arguments.collect());
        let trace = planhost_telemetry::current_trace();
        if !trace.is_empty() {
            let fields = trace.into_iter().map(|(name, value)| (name, value.into()));
            params.meta = Some(fields.collect::<JsonObject>().into());
        }

        // Only a remote server has a session to lose.
        let copy = self.server.config.is_remote().then(|| params.clone());
        let mut answer = self.send(params, &context).await?;
        if let (Err(Fault::SessionLost { is_unread: true, .. }), Some(params)) = (&answer, copy) {
            let fault =
                "had lost its session, so the call that it turned away was sent in a new one";
            self.server.warnings.send_once(Quirk::LostSession, fault);
            context.log(Level::Info, format!("the MCP server {fault}"));
            answer = self.send(params, &context).await?;
        }
        self.outputs(answer.map_err(|fault| self.failure(fault))?)
    }

    /// Sends the call once. The outer error is for a call that was not sent.
    async fn send(
        &self,
        params: CallToolRequestParams,
        context: &Context,
    ) -> Result<Result<CallToolResult, Fault>, Failure> {
        let connection = tokio::select! {
            biased;
            () = context.cancelled() => return Err(Failure::cancelled()),
            connection = self.server.connection() => connection,
        };
        let connection = connection.map_err(|fault| match fault {
            Fault::Unreachable(_) | Fault::Unauthorized(_) | Fault::RateLimited { .. } => {
                self.failure(fault)
            }
            _ => {
                let verb = if self.server.config.is_remote() { "reached" } else { "started" };
                self.about(SERVER_FAILED, &format!("could not be {verb} again: {fault}"))
                    .retryable()
            }
        })?;
        Ok(tokio::select! {
            answer = connection.call(params) => answer,
            () = context.cancelled() => {
                connection.call_was_given_up();
                Err(Fault::Broken("did not answer".into()))
            }
        })
    }

    /// A call that the server has surely not acted on is retryable whatever its effect.
    fn failure(&self, fault: Fault) -> Failure {
        match fault {
            Fault::Refused(error) => Failure::new(TOOL_ERROR, &error.message)
                .details(json!({"code": error.code, "data": error.data})),
            Fault::Unreachable(what) | Fault::SessionLost { what, is_unread: true } => {
                self.about(SERVER_FAILED, &what).retryable()
            }
            Fault::Unauthorized(what) => self.about(UNAUTHORIZED, &what),
            Fault::RateLimited { what, retry_after_ms } => {
                let failure = self.about(RATE_LIMITED, &what).retryable();
                match retry_after_ms {
                    Some(ms) => failure.retry_after_ms(ms),
                    None => failure,
                }
            }
            Fault::Broken(what) | Fault::NotStarted(what) | Fault::SessionLost { what, .. } => {
                self.broken(&what)
            }
        }
    }

    fn outputs(&self, result: CallToolResult) -> Result<Object, Failure> {
        let text = result.content.iter().filter_map(text_of).collect::<Vec<_>>().join("\n");
        let structured = result.structured_content.filter(|content| !content.is_null());
        if result.is_error == Some(true) {
            let message =
                if text.is_empty() { "the tool failed, and gave no reason" } else { &text };
            let failure = Failure::new(TOOL_ERROR, message);
            return Err(match structured {
                Some(details) => failure.details(details),
                None => failure,
            });
        }
        if self.def.outputs.is_empty() {
            let value = structured.or_else(|| serde_json::from_str(&text).ok());
            let content = json!(result.content);
            let mut outputs =
                Object::from_iter([("text", text.into()), ("content", content.into())]);
            if let Some(value) = value {
                outputs.insert(VALUE, value);
            }
            return Ok(outputs);
        }
        let Some(Json::Object(mut fields)) = structured else {
            return Err(
                self.broken("gave no `structuredContent`, which its `outputSchema` promises")
            );
        };
        // A schema may allow fields that it does not name. No plan can refer to those.
        let declared = |port: &Port| Some((port.name.clone(), fields.remove(&*port.name)?.into()));
        Ok(self.def.outputs.iter().filter_map(declared).collect())
    }

    fn broken(&self, what: &str) -> Failure {
        if self.server.config.effect(&self.def.name) != Effect::Write {
            return self.about(SERVER_FAILED, what).retryable();
        }
        // A write may have happened, and must not happen twice.
        self.about(SERVER_FAILED, &format!("{what}; the call may have taken effect"))
    }

    fn about(&self, code: &str, what: &str) -> Failure {
        Failure::new(code, format_args!("the MCP server `{}` {what}", self.server.name))
    }
}

impl fmt::Debug for RemoteTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RemoteTool({}.{})", self.server.name, self.def.name)
    }
}

fn text_of(block: &ContentBlock) -> Option<&str> {
    if let Some(block) = block.as_text() {
        return Some(&block.text);
    }
    match &block.as_resource()?.resource {
        ResourceContents::TextResourceContents { text, .. } => Some(text),
        _ => None,
    }
}
