//! Sends one admitted request, on a connection of its own.

use std::time::Duration;

use futures::StreamExt;
use http::{Request, Response, header};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::connect::{self, Connection};
use super::proxy::Proxy;
use crate::call::CallState;
use crate::grants::{AllowedAddresses, Origin};

/// For each set of headers and each body's buffer, of which a guest may hold as many as `handles`.
pub(super) const MAX_BUFFER: usize = 64 << 10;

/// Drives a connection while the response's body is read.
pub(super) type Driver = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub(crate) async fn send(
    call: &CallState,
    origin: &Origin,
    allowed: &AllowedAddresses,
    mut request: Request<WasiBody>,
    options: RequestOptions,
) -> Result<(Response<WasiBody>, Driver), Error> {
    let route = route(call, origin, allowed);
    let Route { connection, forwarder } =
        with_timeout(options.connect_timeout, Error::ConnectionTimeout, route).await?;
    let mut client = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) =
        client.max_buf_size(2 * MAX_BUFFER).handshake(TokioIo::new(connection)).await?;
    // Aborted when dropped, which happens with the instance at the latest.
    let driver = wasmtime_wasi::runtime::spawn(connection);

    let path = request.uri().path_and_query().map_or("", |path| path.as_str());
    let mut target = format!("/{}", path.strip_prefix('/').unwrap_or(path));
    if let Some(proxy) = forwarder {
        target = format!("{origin}{target}");
        if let Some(credentials) = proxy.credentials {
            request
                .headers_mut()
                .try_insert(header::PROXY_AUTHORIZATION, credentials)
                .map_err(|_| Error::HttpRequestHeaderSectionSize(None))?;
        }
    }
    *request.uri_mut() = target.parse().map_err(|_| Error::HttpRequestUriInvalid)?;
    let response = async { Ok(sender.send_request(request).await?) };
    let response =
        with_timeout(options.first_byte_timeout, Error::ConnectionReadTimeout, response).await?;
    let driver = async {
        // The body reports whatever went wrong with the connection.
        _ = driver.await;
        Ok(())
    };
    Ok((
        response.map(|body| with_read_timeout(body, options.between_bytes_timeout)),
        Box::new(driver),
    ))
}

struct Route {
    connection: Connection,
    /// The proxy that the connection ends at, if it is not a tunnel.
    forwarder: Option<Proxy>,
}

async fn route(
    call: &CallState,
    origin: &Origin,
    allowed: &AllowedAddresses,
) -> Result<Route, Error> {
    let connection = match (Proxy::for_origin(call, origin)?, allowed) {
        (None, _) => {
            connect::tcp(&connect::allowed_addresses(call, origin, allowed).await?).await?
        }
        (Some(proxy), AllowedAddresses::Anywhere) if !origin.tls => {
            return Ok(Route { connection: proxy.connect(call).await?, forwarder: Some(proxy) });
        }
        (Some(proxy), AllowedAddresses::Anywhere) => {
            proxy.tunnel(call, &format!("{}:{}", origin.host, origin.port)).await?
        }
        // The proxy is given an address: its own lookup of the name might lead to a private one.
        (Some(proxy), AllowedAddresses::PublicOr(_)) => {
            let addresses =
                connect::allowed_addresses(call, origin, allowed).await.inspect_err(|_| {
                    proxy.warn(
                        call,
                        format_args!(
                            "is asked for {origin} by name only if that origin itself is granted"
                        ),
                    );
                })?;
            // Few proxies reach IPv6.
            let address = addresses.iter().min_by_key(|address| address.is_ipv6());
            proxy.tunnel(call, &address.ok_or(Error::DestinationNotFound)?.to_string()).await?
        }
    };
    Ok(Route { connection: connect::secure_if_tls(connection, origin).await?, forwarder: None })
}

/// A guest may set shorter timeouts than its call's.
async fn with_timeout<T>(
    limit: Option<Duration>,
    late: Error,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.unwrap_or(Err(late)),
        None => work.await,
    }
}

fn with_read_timeout(body: Incoming, pause: Option<Duration>) -> WasiBody {
    let frames = futures::stream::try_unfold(body, move |mut body| async move {
        let frame = with_timeout(pause, Error::ConnectionReadTimeout, async {
            Ok(body.frame().await.transpose()?)
        })
        .await?;
        Ok(frame.map(|frame| (frame, body)))
    });
    BodyExt::boxed_unsync(StreamBody::new(frames.fuse()))
}
