//! The proxies that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` name.
//!
//! A proxy is the operator's choice and needs no grant. Grants apply to a request's own destination.

use std::fmt::Display;
use std::sync::LazyLock;

use bytes::Bytes;
use http::{HeaderValue, Request, header};
use http_body_util::Empty;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use planhost_plan::call::Level;
use wasmtime_wasi_http::Error;

use super::connect::{self, Connection};
use crate::call::CallState;
use crate::grants::Origin;

static FROM_ENVIRONMENT: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);

pub(super) struct Proxy {
    origin: Origin,
    pub credentials: Option<HeaderValue>,
}

impl Proxy {
    pub fn for_origin(call: &CallState, target: &Origin) -> Result<Option<Self>, Error> {
        let target = target.to_string().parse().map_err(|_| Error::HttpRequestUriInvalid)?;
        let Some(proxy) = FROM_ENVIRONMENT.intercept(&target) else { return Ok(None) };
        // The URI has no credentials in it any more.
        let Ok(origin) = proxy.uri().to_string().parse() else {
            let message = format!("the proxy {} is neither http:// nor https://", proxy.uri());
            _ = call.console.log(Level::Warn, &message);
            return Err(Error::ConfigurationError);
        };
        Ok(Some(Self { origin, credentials: proxy.basic_auth().cloned() }))
    }

    pub async fn connect(&self, call: &CallState) -> Result<Connection, Error> {
        let connect = async {
            let connection = connect::tcp(&connect::resolve(&self.origin).await?).await?;
            connect::secure_if_tls(connection, &self.origin).await
        };
        connect
            .await
            .inspect_err(|error| self.warn(call, format_args!("cannot be reached: {error}")))
    }

    /// A connection to `authority`, which is a host and a port, through `CONNECT`.
    pub async fn tunnel(&self, call: &CallState, authority: &str) -> Result<Connection, Error> {
        let connection = self.connect(call).await?;
        // Whatever fails here, the guest's request has not been sent, and its error code must say so.
        self.request_tunnel(connection, authority).await.map_err(|why| {
            self.warn(call, format_args!("opened no tunnel to {authority}: {why}"));
            Error::DestinationUnavailable
        })
    }

    async fn request_tunnel(
        &self,
        connection: Connection,
        authority: &str,
    ) -> wasmtime::Result<Connection> {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(connection)).await?;
        let _driver = wasmtime_wasi::runtime::spawn(connection.with_upgrades());
        let mut request = Request::connect(authority).header(header::HOST, authority);
        if let Some(credentials) = &self.credentials {
            request = request.header(header::PROXY_AUTHORIZATION, credentials);
        }
        let response = sender.send_request(request.body(Empty::<Bytes>::new())?).await?;
        wasmtime::ensure!(response.status().is_success(), "it answered {}", response.status());
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
    }

    /// The guest's error code cannot say that the proxy was at fault, so the call's log does.
    pub fn warn(&self, call: &CallState, what: impl Display) {
        _ = call.console.log(Level::Warn, &format!("the proxy {} {what}", self.origin));
    }
}
