//! A server's tool as an action.

use std::fmt;
use std::sync::Arc;

use planhost::{Action, ActionDef, Catalog, Context, Effect, Failure, Object, Port};
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, ResourceContents, Tool};
use serde_json::{Value as Json, json};

use super::connection::Fault;
use super::server::Server;

/// The tool, or the server on its behalf, reported an error.
const TOOL_ERROR: &str = "tool-error";
/// The server died or broke the protocol.
const SERVER_FAILED: &str = "server-failed";

/// One tool of a running server. Cheap to clone.
#[derive(Clone)]
pub struct RemoteTool {
    server: Arc<Server>,
    def: Arc<ActionDef>,
}

/// The outputs of a tool that names none.
fn unstructured() -> Json {
    json!({
        "type": "object",
        "properties": {
            "text": {"type": "string", "description": "The text of the result's blocks and embedded resources, joined by line breaks."},
            "content": {"type": "array", "items": {"type": "object"}, "description": "All of its blocks."},
            "value": {"description": "Its structured content, or else its text if that is JSON."},
        },
        "required": ["text", "content"],
    })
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
            Some(entry) => Ok(Self { server: server.clone(), def: entry.def.clone() }),
            None => Err(catalog.warnings().join("; ")),
        }
    }

    /// The action `SERVER.TOOL`. Any number of hosts may each have one.
    pub fn action(&self) -> Action {
        let Self { server, def } = self;
        let name = format!("{}.{}", server.name, def.name);
        let inputs = Port::to_object_schema(&def.inputs);
        let outputs = if def.outputs.is_empty() {
            unstructured()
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
            .limits(server.config.limits())
    }

    async fn call(&self, inputs: Object, context: Context) -> Result<Object, Failure> {
        let connection = self.server.connection().await.map_err(|error| {
            self.broken(&format!("could not be started again: {error}")).retryable()
        })?;
        let inputs = self.def.flatten_inputs(&inputs);
        let arguments = inputs.iter().map(|(name, value)| (name.to_owned(), value.to_json()));
        let params = CallToolRequestParams::new(self.def.name.to_string())
            .with_arguments(arguments.collect());
        let answer = tokio::select! {
            answer = connection.call(params) => answer,
            () = context.cancelled() => {
                connection.call_was_given_up();
                Err(Fault::Broken("did not answer".into()))
            }
        };
        match answer {
            Ok(result) => self.outputs(result),
            Err(Fault::Refused(error)) => Err(Failure::new(TOOL_ERROR, &error.message)
                .details(json!({"code": error.code, "data": error.data}))),
            Err(Fault::Broken(what) | Fault::NotStarted(what)) => Err(self.broken(&what)),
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
                outputs.insert("value", value);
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
        let Server { name, config, .. } = &*self.server;
        let failure = Failure::new(SERVER_FAILED, format_args!("the MCP server `{name}` {what}"));
        // A write may have happened, and must not happen twice.
        if config.effect(&self.def.name) == Effect::Write { failure } else { failure.retryable() }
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
