//! Answers a client's requests.

use futures::future::{BoxFuture, Shared};
use planhost::{ActionList, Object, Rejected, Report, Run, Scope, Source};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorData,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;

use super::{progress, tools};

const INSTRUCTIONS: &str = "planhost runs many tool calls as one plan, which it checks before \
    anything runs. Call list_actions to see what a plan can do, then run_plan.";

type Request = RequestContext<RoleServer>;

pub struct Handler {
    /// Pending while the host is being built, and `None` if that failed.
    pub host: Shared<BoxFuture<'static, Option<Scope>>>,
    /// Cancelled once the client has gone, or serving is given up.
    pub closed: CancellationToken,
    pub exposes_actions: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanArguments {
    plan: Json,
    inputs: Option<serde_json::Map<String, Json>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListArguments {
    name: Option<String>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(crate::protocol::identity())
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut offered = tools::own().map_err(internal_error)?;
        if self.exposes_actions {
            offered
                .extend(tools::of_actions(&self.host().await?.catalog()).map_err(internal_error)?);
        }
        Ok(ListToolsResult::with_all_items(offered))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let (host, arguments) = (self.host().await?, call.arguments.unwrap_or_default().into());
        let result = match &*call.name {
            "run_plan" => self.run_plan(&host, arguments, &request).await,
            "check_plan" => check_plan(&host, arguments).await,
            "list_actions" => list_actions(&host, arguments),
            tool => {
                let run = host.action(&self.exposed(&host, tool)?).run(arguments);
                Ok(action_result(self.follow(run, 1, &request).await))
            }
        };
        // The protocol wants faulty arguments as a result, which the model sees and can mend.
        Ok(CallToolResponse::Complete(result.unwrap_or_else(failed)))
    }
}

impl Handler {
    async fn host(&self) -> Result<Scope, ErrorData> {
        let host = self.host.clone().await;
        host.ok_or_else(|| internal_error("planhost could not start: see its standard error"))
    }

    /// The action that is offered as `tool`.
    fn exposed(&self, host: &Scope, tool: &str) -> Result<String, ErrorData> {
        let catalog = host.catalog();
        let found = catalog.tool_names().find(|(name, _)| self.exposes_actions && *name == tool);
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{tool}`"), None);
        found.map(|(_, entry)| entry.def.name.to_string()).ok_or_else(unknown)
    }

    async fn run_plan(
        &self,
        host: &Scope,
        arguments: Json,
        request: &Request,
    ) -> Result<CallToolResult, String> {
        let PlanArguments { plan, inputs } = read(arguments)?;
        let report = match check(host, plan).await? {
            Ok(list) => {
                let run = host.run(&list).inputs(Json::from(inputs));
                self.follow(run, list.program().steps.len(), request).await
            }
            Err(rejected) => Report::from(&rejected),
        };
        Ok(structured(json!(report), report.succeeded()))
    }

    async fn follow(&self, run: Run, steps: usize, request: &Request) -> Report {
        let handle = run.start();
        let finish = async {
            progress::relay(handle.events(), steps, request).await;
            handle.report().await
        };
        tokio::select! {
            biased;
            () = request.ct.cancelled() => {}
            () = self.closed.cancelled() => {}
            report = finish => return report,
        }
        handle.cancel();
        handle.report().await
    }
}

async fn check_plan(host: &Scope, arguments: Json) -> Result<CallToolResult, String> {
    let PlanArguments { plan, inputs } = read(arguments)?;
    let checked = check(host, plan).await?;
    let diagnostics = checked.as_ref().map_or_else(Rejected::diagnostics, ActionList::warnings);
    let refusal = checked.as_ref().ok().zip(inputs).and_then(|(list, inputs)| {
        let inputs: Object = inputs.into_iter().map(|(name, value)| (name, value.into())).collect();
        list.bind_inputs(&inputs).err()
    });
    let passed = checked.is_ok() && refusal.is_none();
    let mut verdict =
        json!({"status": if passed { "ok" } else { "rejected" }, "diagnostics": diagnostics});
    if let Some(refusal) = refusal {
        verdict["error"] = json!(refusal);
    }
    Ok(structured(verdict, passed))
}

fn list_actions(host: &Scope, arguments: Json) -> Result<CallToolResult, String> {
    let ListArguments { name } = read(arguments)?;
    Ok(structured(tools::listing(&host.catalog(), name.as_deref().unwrap_or_default())?, true))
}

/// On a thread of its own, as a huge plan would hold up other requests.
async fn check(host: &Scope, plan: Json) -> Result<Result<ActionList, Rejected>, String> {
    let host = host.clone();
    let checking = tokio::task::spawn_blocking(move || match plan {
        Json::String(text) => host.check(text),
        plan => host.check(Source::from(&plan)),
    });
    checking.await.map_err(|error| error.to_string())
}

fn read<T: DeserializeOwned>(arguments: Json) -> Result<T, String> {
    T::deserialize(arguments).map_err(|error| format!("invalid arguments: {error}"))
}

/// A failure has no `structuredContent`, since clients validate that against the `outputSchema`.
fn action_result(report: Report) -> CallToolResult {
    let mut result = match &report.error {
        _ if report.succeeded() => structured(json!(report.outputs), true),
        Some(error) => failed(error.to_string()),
        None => failed(report.diagnostics.iter().map(|fault| format!("{fault}\n")).collect()),
    };
    for warning in report.steps.iter().flat_map(|step| &step.warnings) {
        result.content.push(ContentBlock::text(format!("warning: {warning}")));
    }
    result
}

fn structured(content: Json, succeeded: bool) -> CallToolResult {
    if succeeded {
        CallToolResult::structured(content)
    } else {
        CallToolResult::structured_error(content)
    }
}

fn failed(text: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

fn internal_error(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}
