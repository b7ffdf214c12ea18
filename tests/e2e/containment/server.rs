//! A loopback server that answers well or badly, by path.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Server {
    origin: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start() -> Self {
        Self::listen(None)
    }

    /// Also gives its certificate, for `localhost`, as PEM.
    pub fn start_tls() -> (Self, String) {
        let own = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        #[allow(deprecated, reason = "ring is the workspace's one provider")]
        let config = ServerConfig::builder().with_no_client_auth();
        let config = config.with_single_cert(vec![own.cert.der().clone()], key.into()).unwrap();
        (Self::listen(Some(Arc::new(config))), own.cert.pem())
    }

    fn listen(tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = if tls.is_some() { "https://localhost" } else { "http://127.0.0.1" };
        let origin = format!("{host}:{}", listener.local_addr().unwrap().port());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (tls, log) = (tls.clone(), log.clone());
                thread::spawn(move || match tls {
                    Some(tls) => {
                        answer(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &log)
                    }
                    None => answer(stream, &log),
                });
            }
        });
        Self { origin, requests }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// The head of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

pub fn read_head(mut stream: impl Read) -> io::Result<String> {
    let lines = BufReader::new(&mut stream)
        .lines()
        .take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    Ok(lines.collect::<io::Result<Vec<_>>>()?.join("\n"))
}

fn answer(mut stream: impl Read + Write, log: &Mutex<Vec<String>>) -> io::Result<()> {
    let head = read_head(&mut stream)?;
    log.lock().unwrap().push(head.clone());
    let path = head.split(' ').nth(1).unwrap_or_default();
    let (chunk, pause) = match (path, path.strip_prefix("/to/")) {
        (_, Some(url)) => {
            return write!(
                stream,
                "HTTP/1.1 302 Found\r\nlocation: {url}\r\ncontent-length: 0\r\n\r\n"
            );
        }
        ("/hang-up", _) => return Ok(()),
        ("/drip", _) => (".".to_owned(), 20),
        ("/endless", _) => (".".repeat(64 << 10), 0),
        _ => return write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello"),
    };
    write!(stream, "HTTP/1.1 200 OK\r\n\r\n")?;
    loop {
        stream.write_all(chunk.as_bytes())?;
        thread::sleep(Duration::from_millis(pause));
    }
}
