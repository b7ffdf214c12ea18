//! A small registry and file server on loopback, which answers any path as a test tells it to.

use std::collections::HashMap;
use std::io::{self, BufRead as _, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use parking_lot::Mutex;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::sha256;

pub const REPOSITORY: &str = "/v2/acme/tracker";

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub authorization: String,
    pub body: Vec<u8>,
}

/// Gives a whole HTTP response, or leaves the request to the registry.
type Hook = Box<dyn Fn(&Request) -> Option<Vec<u8>> + Send>;

#[derive(Default)]
struct State {
    files: HashMap<String, Vec<u8>>,
    hook: Option<Hook>,
    requests: Vec<Request>,
}

pub struct Registry {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Registry {
    pub fn start() -> Self {
        Self::listen(None)
    }

    /// Also gives its certificate, as PEM.
    pub fn start_tls() -> (Self, String) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let key = PrivateKeyDer::try_from(made.signing_key.serialize_der()).unwrap();
        #[allow(deprecated, reason = "ring is the workspace's one provider")]
        let builder = ServerConfig::builder().with_no_client_auth();
        let tls = builder.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
        (Self::listen(Some(tls.into())), made.cert.pem())
    }

    fn listen(tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let state = registry.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client may hang up at any time.
                _ = match tls.clone().map(|tls| ServerConnection::new(tls).unwrap()) {
                    Some(connection) => serve(StreamOwned::new(connection, stream), &state),
                    None => serve(stream, &state),
                };
            }
        });
        registry
    }

    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// This very socket, by an address that the host does not count as loopback.
    pub fn host_off_loopback(&self) -> String {
        format!("[::ffff:127.0.0.1]:{}", self.port)
    }

    pub fn source(&self, tag: &str) -> String {
        format!("oci://{}/acme/tracker:{tag}", self.host())
    }

    pub fn put(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.state.lock().files.insert(path.into(), bytes.into());
    }

    pub fn get(&self, path: &str) -> Vec<u8> {
        self.state.lock().files[path].clone()
    }

    /// Stores a blob, and gives its descriptor.
    pub fn blob(&self, media_type: &str, bytes: &[u8]) -> Value {
        self.put(&blob_path(bytes), bytes);
        json!({"mediaType": media_type, "digest": format!("sha256:{}", sha256(bytes)), "size": bytes.len()})
    }

    /// Stores a manifest under a tag and under its digest, and gives that.
    pub fn manifest(&self, tag: &str, manifest: &Value) -> String {
        let digest = sha256(manifest.to_string());
        for version in [tag, &format!("sha256:{digest}")] {
            self.put(&format!("{REPOSITORY}/manifests/{version}"), manifest.to_string());
        }
        digest
    }

    /// Stores a component under a tag, and gives the digest of its manifest.
    pub fn push(&self, tag: &str, component: &[u8]) -> String {
        let layer = self.blob("application/wasm", component);
        self.manifest(tag, &json!({"schemaVersion": 2, "layers": [layer]}))
    }

    pub fn hook(&self, hook: impl Fn(&Request) -> Option<Vec<u8>> + Send + 'static) {
        self.state.lock().hook = Some(Box::new(hook));
    }

    /// Answers this path with exactly these bytes.
    pub fn answer(&self, path: &str, raw: Vec<u8>) {
        let path = path.to_owned();
        self.hook(move |request| (request.path == path).then(|| raw.clone()));
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().requests)
    }
}

pub fn blob_path(bytes: &[u8]) -> String {
    format!("{REPOSITORY}/blobs/sha256:{}", sha256(bytes))
}

/// A response without a length, which ends where the connection does. Each of `headers` is a line.
pub fn response(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
    let head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\n{headers}\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}

fn whole(status: u16, header: &str, body: &[u8]) -> Vec<u8> {
    response(status, &[header, &format!("Content-Length: {}", body.len())], body)
}

fn serve(stream: impl Read + Write, state: &Mutex<State>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut request = Request::default();
    for line in stream.by_ref().lines() {
        match line?.split_once(' ') {
            None => break,
            Some((method, rest)) if request.method.is_empty() => {
                (request.method, request.path) = (method.into(), rest.replace(" HTTP/1.1", ""));
            }
            Some(("authorization:", value)) => request.authorization = value.into(),
            Some(("content-length:", value)) => request.body = vec![0; value.parse().unwrap()],
            Some(_) => {}
        }
    }
    stream.read_exact(&mut request.body)?;
    let answer = state.lock().answer(request);
    stream.get_mut().write_all(&answer)?;
    stream.get_mut().flush()
}

impl State {
    fn answer(&mut self, request: Request) -> Vec<u8> {
        self.requests.push(request.clone());
        if let Some(raw) = self.hook.as_ref().and_then(|hook| hook(&request)) {
            return raw;
        }
        let Request { method, path, body, .. } = request;
        match (method.as_str(), self.files.get(&path)) {
            ("POST", _) => whole(202, "Location: /upload?session=1", b""),
            ("PUT", _) => {
                let path = match path.strip_prefix("/upload?session=1&digest=sha256%3A") {
                    Some(digest) => format!("{REPOSITORY}/blobs/sha256:{digest}"),
                    None => path,
                };
                self.files.insert(path, body);
                whole(201, "Server: test", b"")
            }
            (_, Some(bytes)) => whole(200, "Server: test", bytes),
            (_, None) => whole(404, "Server: test", b""),
        }
    }
}
