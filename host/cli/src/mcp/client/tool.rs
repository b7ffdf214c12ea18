//! A server's tool as an action.

use std::sync::Arc;

use anyhow::Context as _;
use planhost::{Action, ActionDef, Catalog, Context, Effect, Failure, Object, Port};
use rmcp::model::{CallToolRequestParams, CallToolResult, Tool};
use serde_json::{Value as Json, json};

use super::connection::Fault;
use super::server::Server;

/// The tool, or the server on its behalf, reported an error.
const TOOL_ERROR: &str = "tool-error";
/// The server died, wrote noise or broke the protocol.
const SERVER_FAILED: &str = "server-failed";

struct Remote {
    server: Arc<Server>,
    def: Arc<ActionDef>,
}

pub fn action(server: &Arc<Server>, tool: &Tool) -> anyhow::Result<Action> {
    anyhow::ensure!(!tool.name.contains(char::is_control), "its name holds a control character");
    // Read as a catalog, which forgives what real servers' schemas get wrong.
    let declared = json!([{
        "name": tool.name, "inputSchema": tool.input_schema, "outputSchema": tool.output_schema,
    }]);
    let catalog = Catalog::from_json(declared.to_string())?;
    let def = catalog.entries().next().context("it is not a tool")?.def.clone();
    let inputs = Port::to_object_schema(&def.inputs);
    let outputs =
        if def.outputs.is_empty() { unstructured() } else { Port::to_object_schema(&def.outputs) };
    let remote = Arc::new(Remote { server: server.clone(), def });
    let name = format!("{}.{}", server.name, tool.name);
    let action = Action::dynamic(&name, inputs, outputs, move |inputs, context| {
        let remote = remote.clone();
        async move { remote.call(inputs, context).await }
    });
    Ok(action
        .describe(tool.description.as_deref().unwrap_or_default())
        .effect(server.table.effect(&tool.name))
        .annotate("sandboxed", "false")
        .limits(server.table.limits()))
}

/// The outputs of a tool that names none.
fn unstructured() -> Json {
    json!({
        "type": "object",
        "properties": {
            "text": {"type": "string", "description": "The result's text blocks, joined by line breaks."},
            "content": {"type": "array", "items": {"type": "object"}, "description": "All of its blocks."},
        },
        "required": ["text", "content"],
    })
}

impl Remote {
    async fn call(&self, inputs: Object, context: Context) -> Result<Object, Failure> {
        let connection = self.server.connection().await.map_err(|error| {
            self.broken(&format!("could not be started again: {error:#}")).retryable()
        })?;
        let arguments = inputs.iter().map(|(name, value)| (name.to_owned(), value.to_json()));
        let params = CallToolRequestParams::new(self.def.name.to_string())
            .with_arguments(arguments.collect());
        let answer = tokio::select! {
            answer = connection.call(params) => answer,
            () = context.cancelled() => {
                connection.doubt();
                Err(Fault::Broken("did not answer".into()))
            }
        };
        match answer {
            Ok(result) => self.outputs(result),
            Err(Fault::Refused(error)) => Err(Failure::new(TOOL_ERROR, &error.message)
                .details(json!({"code": error.code, "data": error.data}))),
            Err(Fault::Broken(what)) => Err(self.broken(&what)),
        }
    }

    fn outputs(&self, result: CallToolResult) -> Result<Object, Failure> {
        let texts = result.content.iter().filter_map(|block| block.as_text());
        let text = texts.map(|block| block.text.as_str()).collect::<Vec<_>>().join("\n");
        if result.is_error == Some(true) {
            let message =
                if text.is_empty() { "the tool failed, and gave no reason" } else { &text };
            let failure = Failure::new(TOOL_ERROR, message);
            return Err(result.structured_content.into_iter().fold(failure, Failure::details));
        }
        if self.def.outputs.is_empty() {
            let content = json!(result.content);
            return Ok(Object::from_iter([("text", text.into()), ("content", content.into())]));
        }
        let Some(Json::Object(mut fields)) = result.structured_content else {
            return Err(
                self.broken("gave no `structuredContent`, which its `outputSchema` promises")
            );
        };
        // A schema may allow fields that it does not name. No plan can refer to those.
        let declared = |port: &Port| Some((port.name.clone(), fields.remove(&*port.name)?.into()));
        Ok(self.def.outputs.iter().filter_map(declared).collect())
    }

    fn broken(&self, what: &str) -> Failure {
        let Server { name, table, .. } = &*self.server;
        let failure = Failure::new(SERVER_FAILED, format_args!("the MCP server `{name}` {what}"));
        // A write may have happened, and must not happen twice.
        if table.effect(&self.def.name) == Effect::Write { failure } else { failure.retryable() }
    }
}
