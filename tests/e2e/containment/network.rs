//! The allow-list of origins, and the secrets that the host adds.

use std::net::TcpListener;

use planhost::Grants;
use planhost_test_support::guest;

use super::server::Server;
use super::{assert_fails, builder, call, host, misbehaving, refusal, script};
use crate::support::{Desk, Finished};

#[tokio::test]
async fn only_a_granted_origin_is_reached() {
    let (desk, granted, other) = (Desk::new(), Server::start(), Server::start());
    let host = host(&desk, Grants::default().allow_http(granted.url(""))).await;
    let get = async |url: String| script(&host, "read", &format!("http GET {url}")).await;
    assert_eq!(get(granted.url("/a?b=c")).await.unwrap(), "hello");
    assert!(granted.requests()[0].starts_with("GET /a?b=c HTTP/1.1"));

    let flag = format!("--allow-http {}", other.url(""));
    assert_fails(get(other.url("/")).await, "denied", &flag);
    assert_fails(get(granted.url(&format!("/to/{}", other.url("/")))).await, "denied", &flag);
    assert_fails(
        get(granted.url("/").replace("http:", "https:")).await,
        "denied",
        "--allow-http https:",
    );
    let disguised = granted.url(&other.url("/").replace("http://", "@"));
    assert!(get(disguised).await.is_err());
    assert_eq!(other.requests(), [""; 0]);
}

#[tokio::test]
async fn a_header_goes_to_its_own_origin_only() {
    let (desk, first, second) = (Desk::new(), Server::start(), Server::start());
    let grants = Grants::default()
        .http_header(first.url(""), "Authorization", "s3cret")
        .allow_http(second.url(""));
    assert!(!format!("{:?}", misbehaving().grants(grants.clone())).contains("s3cret"));
    let host = host(&desk, grants).await;
    let redirect =
        format!("http GET {} authorization guess", first.url(&format!("/to/{}", second.url("/"))));
    assert_eq!(script(&host, "read", &redirect).await.unwrap(), "hello");
    let (first_saw, second_saw) = (&first.requests()[0], &second.requests()[0]);
    assert!(
        first_saw.contains("authorization: s3cret") && !first_saw.contains("guess"),
        "{first_saw}"
    );
    assert!(!second_saw.contains("s3cret"), "{second_saw}");

    assert_fails(
        script(&host, "write", &format!("http TRACE {}", first.url("/"))).await,
        "denied",
        "TRACE",
    );
    assert_eq!(first.requests().len(), 1);
}

#[test]
fn a_secret_is_in_no_report_log_or_journal() {
    let (desk, server) = (Desk::new(), Server::start());
    let (plugin, origin) = (guest("misbehaving"), server.url(""));
    let headers = r#"{ Authorization = "Bearer ${TOKEN}", X-Key = "s3cret-literal" }"#;
    let grants =
        format!("env = ['OTHER']\nhttp = [{{ origin = '{origin}', headers = {headers} }}]");
    desk.write("config.toml", format!("[plugins.misbehaving]\npath = {plugin:?}\n{grants}"));
    let mut command = call(
        &desk,
        &format!("http GET {origin}/\nhttp TRACE {origin}/"),
        &["--config", "config.toml"],
    );
    let run = Finished::from(
        command.env("TOKEN", "s3cret-token").env("OTHER", "s3cret-other").output().unwrap(),
    );
    let run = run.exits(1).says("TRACE");
    assert!(
        server.requests()[0].contains("Bearer s3cret-token")
            && server.requests()[0].contains("s3cret-literal")
    );

    let mut list = desk.command(&["list", "misbehaving", "--config", "config.toml"]);
    let list = Finished::from(list.env("TOKEN", "s3cret-token").output().unwrap()).exits(0);
    let journal = super::cache::files_under(&desk.state_dir())
        .into_iter()
        .map(|file| std::fs::read(file).unwrap());
    let journal = String::from_utf8_lossy(&journal.collect::<Vec<_>>().concat()).into_owned();
    assert!(journal.contains("${TOKEN}") && list.stdout.contains(&origin));
    for text in [journal, run.stdout, run.stderr, list.stdout, list.stderr] {
        assert!(!text.contains("s3cret"));
    }
}

#[test]
fn https_needs_a_certificate_that_the_system_trusts() {
    let (desk, (server, certificate), (_, another)) =
        (Desk::new(), Server::start_tls(), Server::start_tls());
    let get = |trusted: &str| {
        desk.write("roots.pem", trusted);
        let mut command = call(
            &desk,
            &format!("http GET {}", server.url("/")),
            &["--allow-http", &server.url("")],
        );
        Finished::from(
            command
                .env("SSL_CERT_FILE", desk.path("roots.pem"))
                .env_remove("SSL_CERT_DIR")
                .output()
                .unwrap(),
        )
    };
    get(&another).exits(1).says("TlsCertificateError");
    assert_eq!(server.requests(), [""; 0]);
    assert!(get(&certificate).exits(0).stdout.contains("hello"));
}

#[tokio::test]
async fn no_grant_opens_a_socket() {
    let (desk, listener) = (Desk::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    let host = host(&desk, Grants::default().allow_http(format!("http://{address}"))).await;
    assert_fails(script(&host, "write", &format!("connect {address}")).await, "denied", "sockets");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[tokio::test]
async fn a_faulty_grant_is_named_without_its_secret() {
    let (desk, origin) = (Desk::new(), "https://example.com");
    for (grants, words) in [
        (Grants::default().allow_http("example.com"), "http:// or https://"),
        (Grants::default().allow_http("https://me:s3cret@example.com"), "example.com"),
        (
            Grants::default().http_header(origin, "A", "s3cret ${PLANHOST_TEST_UNSET}"),
            "PLANHOST_TEST_UNSET is not set",
        ),
        (Grants::default().http_header(origin, "A", "s3cret\r\nB: c"), "character"),
        (Grants::default().http_header(origin, "Host", "s3cret"), "sets that header"),
        (Grants::default().allow_env("TOKEN=s3cret"), "no value"),
    ] {
        let message = refusal(builder(&desk).plugin(misbehaving().grants(grants))).await;
        assert!(message.contains(words) && !message.contains("s3cret"), "{message}");
    }
}

#[tokio::test]
async fn a_default_port_that_is_written_out_is_the_same_origin() {
    for (granted, requested) in [(":443", ""), ("", ":443")] {
        let grants =
            Grants::default().http_header(format!("https://a.test{granted}"), "X-Key", "key");
        let stub: planhost::HttpStub = std::sync::Arc::new(|request| {
            let headers = request.headers();
            Err(format!("{} with key: {}", headers["host"] == "a.test", headers["x-key"] == "key"))
        });
        let builder = builder(&Desk::new()).http_stub(stub);
        let host = builder.plugin(misbehaving().grants(grants)).build().await.unwrap();
        let seen = script(&host, "read", &format!("try http GET https://a.test{requested}/"))
            .await
            .unwrap();
        assert!(seen.contains("true with key: true"), "{seen}");
    }
}
