//! A remote MCP server for tests: an issue tracker on rmcp, behind a gateway that can be made to misbehave.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorData, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::loopback::Loopback;

pub struct Tracker {
    server: Loopback,
    shared: Shared,
}

/// A request as it reached the gateway.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    pub headers: HeaderMap,
    pub message: Value,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Records>>);

#[derive(Default)]
struct Records {
    seen: Vec<Seen>,
    comments: Vec<String>,
    /// What the gateway answers in place of the tracker, to the next requests with these methods.
    answers: VecDeque<(&'static str, Response)>,
}

impl Tracker {
    pub fn start() -> Self {
        let shared = Shared::default();
        Self { server: Loopback::start(routes(&shared)), shared }
    }

    /// Drops its connections and forgets its sessions.
    pub fn restart(&mut self) {
        self.server.restart(routes(&self.shared));
    }

    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.server.address())
    }

    /// The table `[mcp.tracker]`, to which keys may be added.
    pub fn config(&self) -> String {
        let effects = "effects = { list_issues = 'read', echo = 'read' }";
        format!("[mcp.tracker]\nurl = '{}'\n{effects}\n", self.url())
    }

    /// The body of each comment that it was asked to write.
    pub fn comments(&self) -> Vec<String> {
        self.shared.0.lock().comments.clone()
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.shared.0.lock().seen.clone()
    }

    /// The requests with this JSON-RPC method.
    pub fn requests(&self, method: &str) -> Vec<Seen> {
        self.seen().into_iter().filter(|seen| seen.message["method"] == method).collect()
    }

    /// Has the gateway turn away one more request with this JSON-RPC method.
    pub fn answer(
        &self,
        method: &'static str,
        status: u16,
        headers: &[(&str, &str)],
        body: impl Into<Body>,
    ) {
        let mut response = Response::builder().status(status);
        for (name, value) in headers {
            response = response.header(*name, *value);
        }
        self.shared.0.lock().answers.push_back((method, response.body(body.into()).unwrap()));
    }
}

fn routes(shared: &Shared) -> Router {
    let tools = shared.clone();
    let service = StreamableHttpService::new(
        move || Ok(tools.clone()),
        Arc::new(LocalSessionManager::default()),
        StreamableHttpServerConfig::default()
            .with_sse_retry(Some(std::time::Duration::from_millis(50))),
    );
    Router::new().fallback_service(service).layer(from_fn_with_state(shared.clone(), gateway))
}

async fn gateway(State(shared): State<Shared>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap();
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let answer = {
        let mut records = shared.0.lock();
        let answer = records.answers.pop_front_if(|(method, _)| message["method"] == *method);
        records.seen.push(Seen {
            method: head.method.clone(),
            headers: head.headers.clone(),
            message,
        });
        answer
    };
    match answer {
        Some((_, response)) => response,
        None => next.run(Request::from_parts(head, body.into())).await,
    }
}

impl ServerHandler for Shared {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let takes = |properties| json!({"type": "object", "properties": properties});
        let tools = json!([
            {"name": "list_issues", "description": "Lists the open issues.", "inputSchema": takes(json!({"label": {"type": "string"}}))},
            {"name": "comment", "description": "Comments on an issue.", "inputSchema": takes(json!({"number": {"type": "integer"}, "body": {"type": "string"}}))},
            {"name": "count", "inputSchema": takes(json!({})), "outputSchema": takes(json!({"count": {"type": "integer"}}))},
            {"name": "echo", "inputSchema": takes(json!({"value": {}, "fail": {"type": "boolean"}}))},
            {"name": "hang", "inputSchema": takes(json!({}))},
        ]);
        Ok(ListToolsResult::with_all_items(serde_json::from_value(tools).unwrap()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::from(call.arguments.unwrap_or_default());
        let value = match &*call.name {
            "list_issues" => json!({"items": [
                {"number": 1, "title": "The build is slow"}, {"number": 2, "title": "Typo in the manual"},
            ]}),
            "comment" => {
                let comments = &mut self.0.lock().comments;
                comments.push(arguments["body"].as_str().unwrap_or_default().to_owned());
                json!({"id": comments.len()})
            }
            "count" => json!({"count": 2}),
            "echo" => arguments["value"].clone(),
            _ => {
                request.ct.cancelled().await;
                Value::Null
            }
        };
        let mut result = json!({
            "content": [{"type": "text", "text": value.to_string()}], "isError": arguments["fail"] == true,
        });
        if call.name == "count" {
            result["structuredContent"] = value;
        }
        Ok(CallToolResponse::Complete(serde_json::from_value(result).unwrap()))
    }
}
