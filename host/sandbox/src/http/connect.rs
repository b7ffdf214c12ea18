//! Opens connections: name lookup, TCP and TLS.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio_rustls::TlsConnector;
use wasmtime_wasi_http::Error;

use crate::call::CallState;
use crate::grants::{AllowedAddresses, Origin};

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

pub(super) type Connection = Box<dyn Stream>;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// The addresses that are checked here are the ones connected to: there is no second lookup.
pub(super) async fn allowed_addresses(
    call: &CallState,
    origin: &Origin,
    allowed: &AllowedAddresses,
) -> Result<Vec<SocketAddr>, Error> {
    let mut addresses = resolve(origin).await?;
    addresses.retain(|address| allowed.allows(address.ip()));
    if addresses.is_empty() {
        let how_to_allow = call.access.how_to_allow(true, "http", &origin.to_string());
        call.refuse(format!(
            "{origin} is at a private address, which no wildcard covers; {how_to_allow}"
        ));
        return Err(Error::DestinationIpProhibited);
    }
    Ok(addresses)
}

/// Connects to the first address that answers.
pub(super) async fn tcp(addresses: &[SocketAddr]) -> Result<Connection, Error> {
    let (last, others) = addresses.split_last().ok_or(Error::DestinationNotFound)?;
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
    Ok(Box::new(stream))
}

pub(super) async fn resolve(origin: &Origin) -> Result<Vec<SocketAddr>, Error> {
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

pub(super) async fn secure_if_tls(
    stream: Connection,
    origin: &Origin,
) -> Result<Connection, Error> {
    if !origin.tls {
        return Ok(stream);
    }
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
