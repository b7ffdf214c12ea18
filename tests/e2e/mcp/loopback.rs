//! An HTTP server on a loopback port, with a thread and a runtime of its own.

use std::net::{SocketAddr, TcpListener};
use std::thread::JoinHandle;

use axum::Router;
use tokio::sync::oneshot;

pub struct Loopback {
    listener: TcpListener,
    serving: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Loopback {
    pub fn start(routes: Router) -> Self {
        let mut server =
            Self { listener: TcpListener::bind("127.0.0.1:0").unwrap(), serving: None };
        server.restart(routes);
        server
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.local_addr().unwrap()
    }

    /// Drops every connection, as a crash does, and serves `routes` on the same port.
    pub fn restart(&mut self, routes: Router) {
        self.stop();
        let listener = self.listener.try_clone().unwrap();
        listener.set_nonblocking(true).unwrap();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                tokio::spawn(axum::serve(listener, routes).into_future());
                stopped.await.ok();
            });
        });
        self.serving = Some((stop, thread));
    }

    fn stop(&mut self) {
        if let Some((stop, thread)) = self.serving.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

impl Drop for Loopback {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A port that refuses connections. It stays bound, so that no other server can take it.
pub struct ClosedPort(tokio::net::TcpSocket);

impl ClosedPort {
    pub fn new() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}
