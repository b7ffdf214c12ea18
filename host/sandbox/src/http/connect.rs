//! Sends one admitted request, on a connection of its own.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures::StreamExt;
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio_rustls::TlsConnector;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use crate::call::CallState;
use crate::grants::{AllowedAddresses, Origin};

/// For each set of headers and each body's buffer, of which a guest may hold as many as `handles`.
pub(super) const MAX_BUFFER: usize = 64 << 10;

/// Drives a connection while the response's body is read.
pub(super) type Driver = Box<dyn Future<Output = Result<(), Error>> + Send>;

/// How long an address may stay silent when there are more to try.
const TIMEOUT_PER_ADDRESS: Duration = Duration::from_secs(3);

/// A lookup cannot be aborted, so abandoned ones could otherwise take every blocking thread.
static LOOKUPS: Semaphore = Semaphore::const_new(32);

/// The system's roots, which `SSL_CERT_FILE` and `SSL_CERT_DIR` replace; Mozilla's where it has none.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is the workspace's one provider"
)]
static TLS: LazyLock<Option<Arc<ClientConfig>>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    let config =
        ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Some(Arc::new(
        config
            .with_safe_default_protocol_versions()
            .ok()?
            .with_root_certificates(roots)
            .with_no_client_auth(),
    ))
});

trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

pub(crate) async fn send(
    call: &CallState,
    origin: &Origin,
    allowed: &AllowedAddresses,
    mut request: Request<WasiBody>,
    options: RequestOptions,
) -> Result<(Response<WasiBody>, Driver), Error> {
    let connection = with_timeout(
        options.connect_timeout,
        Error::ConnectionTimeout,
        connect(call, origin, allowed),
    )
    .await?;
    let mut client = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) =
        client.max_buf_size(2 * MAX_BUFFER).handshake(TokioIo::new(connection)).await?;
    // Aborted when dropped, which happens with the instance at the latest.
    let driver = wasmtime_wasi::runtime::spawn(connection);

    let path = request.uri().path_and_query().map_or("", |path| path.as_str());
    let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
    *request.uri_mut() =
        Uri::builder().path_and_query(path).build().map_err(|_| Error::HttpRequestUriInvalid)?;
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

async fn connect(
    call: &CallState,
    origin: &Origin,
    allowed: &AllowedAddresses,
) -> Result<Box<dyn Connection>, Error> {
    // The addresses that are checked are the ones that are connected to: there is no second lookup.
    let mut addresses = resolve(origin).await?;
    addresses.retain(|address| allowed.allows(address.ip()));
    let Some((last, others)) = addresses.split_last() else {
        let how_to_allow = call.access.how_to_allow(true, "http", &origin.to_string());
        call.refuse(format!(
            "{origin} is at a private address, which no wildcard covers; {how_to_allow}"
        ));
        return Err(Error::DestinationIpProhibited);
    };
    let stream = 'connected: {
        for address in others {
            if let Ok(Ok(stream)) =
                tokio::time::timeout(TIMEOUT_PER_ADDRESS, TcpStream::connect(address)).await
            {
                break 'connected stream;
            }
        }
        TcpStream::connect(last).await.map_err(|error| match error.kind() {
            std::io::ErrorKind::ConnectionRefused => Error::ConnectionRefused,
            std::io::ErrorKind::TimedOut => Error::ConnectionTimeout,
            _ => Error::DestinationUnavailable,
        })?
    };
    _ = stream.set_nodelay(true);
    if origin.tls { secure(stream, origin).await } else { Ok(Box::new(stream)) }
}

async fn resolve(origin: &Origin) -> Result<Vec<SocketAddr>, Error> {
    if let Some(ip) = origin.ip() {
        return Ok(vec![SocketAddr::new(ip, origin.port)]);
    }
    let (name, turn) = ((origin.host.to_string(), origin.port), LOOKUPS.acquire().await);
    let lookup = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        name.to_socket_addrs().ok().map(Vec::from_iter).filter(|addresses| !addresses.is_empty())
    });
    lookup.await.ok().flatten().ok_or(Error::DnsError { rcode: None, info_code: None })
}

async fn secure(stream: TcpStream, origin: &Origin) -> Result<Box<dyn Connection>, Error> {
    let name = match origin.ip() {
        Some(ip) => ip.into(),
        None => ServerName::try_from(origin.host.to_string())
            .map_err(|_| Error::HttpRequestUriInvalid)?,
    };
    // The first use reads the system's certificates.
    let config = tokio::task::spawn_blocking(|| TLS.clone())
        .await
        .ok()
        .flatten()
        .ok_or(Error::ConfigurationError)?;
    match TlsConnector::from(config).connect(name, stream).await {
        Ok(stream) => Ok(Box::new(stream)),
        Err(error) => Err(match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => Error::TlsCertificateError,
            _ => Error::TlsProtocolError,
        }),
    }
}
