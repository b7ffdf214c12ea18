//! `/mcp`: finds a request's tenant, and hands the request to that tenant's MCP service.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse as _, Response};
use futures::{FutureExt as _, StreamExt as _};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{
    SessionId, SessionManager as _, StreamableHttpServerConfig, StreamableHttpService,
};
use tokio_util::sync::CancellationToken;

use super::guard;
use super::tenant::TokenDigest;
use crate::serve::handler::{Client, Handler, Offer};
use crate::serve::runs::Runs;
use crate::serve::settings::ServeSettings;

const SESSION_ID: &str = "mcp-session-id";
/// A session ends after this long without a request or an open stream.
const SESSION_IDLE: Duration = Duration::from_secs(600);
/// How soon a client is told to come back for a stream that broke.
const RECONNECT_AFTER: Duration = Duration::from_millis(500);
/// How long a reply is kept for such a client. A busy server keeps thousands for each second of this.
const KEEP_REPLIES_FOR: Duration = Duration::from_secs(2);

/// One tenant's MCP service.
pub struct Endpoint {
    /// `None` on a server without tenants.
    token: Option<TokenDigest>,
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    max_sessions: usize,
    /// Ends the streams that clients only listen on.
    closing: CancellationToken,
}

pub async fn handle(
    State(endpoints): State<Arc<[Arc<Endpoint>]>>,
    mut request: Request,
) -> Response {
    let Some(endpoint) = authenticate(&endpoints, &request).cloned() else {
        let why = "this needs a tenant's token, as `Authorization: Bearer TOKEN`\n";
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], why).into_response();
    };
    // The headers travel on with the request, and may be logged there.
    request.headers_mut().remove(AUTHORIZATION);
    if request.headers().contains_key(SESSION_ID) {
        return endpoint.answer(request).await;
    }
    // A task of its own, so that a session is counted even if its client hangs up.
    let answering = tokio::spawn(async move { endpoint.answer_newcomer(request).await });
    answering.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// Compares with every token, so that the time does not tell which one it was.
fn authenticate<'a>(
    endpoints: &'a [Arc<Endpoint>],
    request: &Request,
) -> Option<&'a Arc<Endpoint>> {
    let credentials = guard::only(request.headers(), AUTHORIZATION);
    let bearer = credentials.and_then(|it| it.split_once(' ')).and_then(|(scheme, token)| {
        scheme.eq_ignore_ascii_case("bearer").then(|| TokenDigest::of(token.trim()))
    });
    let mut found = None;
    for endpoint in endpoints {
        let is_given = |token: &TokenDigest| bearer.as_ref().is_some_and(|it| it.matches(token));
        if endpoint.token.as_ref().is_none_or(is_given) {
            found = Some(endpoint);
        }
    }
    found
}

impl Endpoint {
    pub fn new(
        runs: Arc<Runs>,
        token: Option<TokenDigest>,
        offer: Offer,
        settings: &ServeSettings,
        closing: CancellationToken,
    ) -> Arc<Self> {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE);
        sessions.session_config.sse_retry = Some(RECONNECT_AFTER);
        sessions.session_config.completed_cache_ttl = KEEP_REPLIES_FOR;
        let sessions = Arc::new(sessions);
        // The guard has checked Host and Origin.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_max_request_body_bytes(settings.max_body_kb * 1024);
        let runs = std::future::ready(Some(runs)).boxed().shared();
        let handler = move || Ok(Handler::new(runs.clone(), offer, Client::Remote));
        let service = StreamableHttpService::new(handler, sessions.clone(), config);
        Arc::new(Self { token, service, sessions, max_sessions: settings.max_sessions, closing })
    }

    async fn answer(&self, request: Request) -> Response {
        let only_listens = request.method() == Method::GET;
        let response = self.service.handle(request).await.map(Body::new);
        if !only_listens {
            return response;
        }
        let closing = self.closing.clone().cancelled_owned();
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(closing)))
    }

    /// Only the answer tells whether a request has opened a session.
    async fn answer_newcomer(&self, request: Request) -> Response {
        let response = self.answer(request).await;
        let Some(Ok(session)) = response.headers().get(SESSION_ID).map(|id| id.to_str()) else {
            return response;
        };
        if self.sessions.sessions.read().await.len() <= self.max_sessions {
            return response;
        }
        let session = SessionId::from(session);
        self.sessions.close_session(&session).await.ok();
        let why = "too many sessions (`max_sessions` under [serve]): end one, or try again later\n";
        (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "10")], why).into_response()
    }
}
