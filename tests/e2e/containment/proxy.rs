//! Requests go through the operator's proxy, and grants still apply to their real destination.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::call;
use super::server::{Server, read_head};
use crate::support::{Desk, Finished};

/// Tunnels to one server of the test's, whatever it is asked for.
struct Tunnel {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Tunnel {
    fn start(server: &Server, status: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://me:s3cret@{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let (log, port) = (requests.clone(), port_of(server));
        thread::spawn(move || -> io::Result<()> {
            let (mut client, _) = listener.accept()?;
            log.lock().unwrap().push(read_head(&client)?);
            write!(client, "HTTP/1.1 {status} Status\r\n\r\n")?;
            if status == 200 {
                let mut server = TcpStream::connect(("127.0.0.1", port))?;
                let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
                thread::spawn(move || io::copy(&mut from, &mut to));
                io::copy(&mut server, &mut client)?;
            }
            Ok(())
        });
        Self { url, requests }
    }
}

fn port_of(server: &Server) -> u16 {
    server.url("").rsplit(':').next().unwrap().parse().unwrap()
}

fn get(desk: &Desk, url: &str, grant: &str, env: &[(&str, &str)]) -> Finished {
    let mut command = call(desk, &format!("http GET {url}"), &["--allow-http", grant]);
    command.env("SSL_CERT_FILE", desk.path("roots.pem")).env_remove("SSL_CERT_DIR");
    command.envs(env.iter().copied()).output().unwrap().into()
}

#[test]
fn a_plain_request_goes_to_the_proxy_unless_no_proxy_names_its_host() {
    let (desk, server, proxy) = (Desk::new(), Server::start(), Server::start());
    let (url, origin) = (server.url("/a?b=c"), server.url(""));
    let with_password = proxy.url("").replace("://", "://me:s3cret@");
    get(&desk, &url, &origin, &[("HTTP_PROXY", &with_password)]).exits(0);
    let seen = &proxy.requests()[0];
    assert!(seen.starts_with(&format!("GET {url} HTTP/1.1")), "{seen}");
    assert!(seen.contains("proxy-authorization: Basic bWU6czNjcmV0"), "{seen}");
    assert_eq!(server.requests(), [""; 0]);

    get(&desk, &url, &origin, &[("http_proxy", &with_password), ("NO_PROXY", "127.0.0.1")])
        .exits(0);
    get(&desk, &url, &origin, &[("HTTPS_PROXY", &with_password)]).exits(0);
    assert_eq!((server.requests().len(), proxy.requests().len()), (2, 1));
    assert!(!server.requests().concat().contains("proxy-authorization"));
}

#[test]
fn https_is_tunnelled_and_the_proxys_password_stays_with_the_proxy() {
    let (desk, (server, certificate)) = (Desk::new(), Server::start_tls());
    desk.write("roots.pem", certificate);
    let proxy = Tunnel::start(&server, 200);
    let run = get(&desk, &server.url("/a"), &server.url(""), &[("HTTPS_PROXY", &proxy.url)]);
    assert!(run.exits(0).stdout.contains("hello"));
    let (proxy_saw, server_saw) = (&proxy.requests.lock().unwrap()[0], &server.requests()[0]);
    assert!(
        proxy_saw.starts_with(&format!("CONNECT localhost:{} ", port_of(&server))),
        "{proxy_saw}"
    );
    assert!(proxy_saw.contains("proxy-authorization: Basic"), "{proxy_saw}");
    assert!(server_saw.starts_with("GET /a ") && !server_saw.contains("proxy"), "{server_saw}");
}

#[test]
fn a_proxy_reaches_nothing_that_is_not_granted() {
    let (desk, server, proxy) = (Desk::new(), Server::start(), Server::start());
    let env = [("HTTP_PROXY", &*proxy.url(""))];
    get(&desk, &server.url("/"), &proxy.url(""), &env).exits(1).says("is not granted");
    get(&desk, &proxy.url("/"), &server.url(""), &env).exits(1).says("is not granted");
    assert_eq!([server.requests(), proxy.requests()].concat(), [""; 0]);
}

#[test]
fn an_error_tells_whether_the_request_may_have_arrived() {
    let (desk, (secure, _), plain) = (Desk::new(), Server::start_tls(), Server::start());
    let refusing = Tunnel::start(&secure, 407);
    let run = get(&desk, &secure.url("/"), &secure.url(""), &[("HTTPS_PROXY", &refusing.url)]);
    let run = run.exits(1).says("DestinationUnavailable").says("it answered 407");
    assert!(!run.stderr.contains("s3cret"), "{}", run.stderr);

    let socks = plain.url("").replace("http", "socks5");
    get(&desk, &plain.url("/"), &plain.url(""), &[("HTTP_PROXY", &socks)])
        .exits(1)
        .says("ConfigurationError");
    assert_eq!([secure.requests(), plain.requests()].concat(), [""; 0]);

    get(&desk, &plain.url("/hang-up"), &plain.url(""), &[]).exits(1).says("HttpProtocolError");
    assert_eq!(plain.requests().len(), 1);
}
