//! Accepts connections, within bounds that keep idle or slow ones from starving the runs.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::sys;

/// For a request's headers, and so also for an idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(100);
/// For the last replies to reach their clients.
const TIME_TO_FLUSH: Duration = Duration::from_secs(2);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);
const MAX_CONNECTIONS: usize = 1 << 16;

/// Serves until `closing` is cancelled. Connections past the bound wait to be accepted.
pub async fn serve(listener: TcpListener, router: Router, closing: CancellationToken) {
    // The journal and the plugins need handles too.
    let bound = sys::handles::limit().map_or(MAX_CONNECTIONS, |limit| limit / 4 * 3);
    let places = Arc::new(Semaphore::new(bound.min(MAX_CONNECTIONS)));
    let mut connections = JoinSet::new();
    let accept = || async { (places.clone().acquire_owned().await, listener.accept().await) };
    while let Some((place, accepted)) = closing.run_until_cancelled(accept()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((stream, _)) => {
                let serving = serve_one(stream, router.clone(), closing.clone());
                connections.spawn(async move { (serving.await, place).0 });
            }
            Err(error) => {
                tracing::warn!(%error, "a connection was not accepted");
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
    let all_closed = async { while connections.join_next().await.is_some() {} };
    tokio::time::timeout(TIME_TO_FLUSH, all_closed).await.ok();
}

async fn serve_one(stream: TcpStream, router: Router, closing: CancellationToken) {
    // A reply is written in small pieces, which must not wait for each other's acknowledgement.
    stream.set_nodelay(true).ok();
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
    );
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
