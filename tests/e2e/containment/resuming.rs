//! A resumed run has the grants that it began with, secrets included, or does not go on.

use std::process::Stdio;

use planhost::Grants;
use planhost::journal::{InDoubt, Journal};
use planhost_test_support::guest;
use serde_json::json;

use super::server::Server;
use super::{step, without_proxies};
use crate::support::{Desk, Finished, eventually};

#[tokio::test]
async fn a_resumed_run_sends_a_literal_header_or_is_refused() {
    let (desk, server) = (Desk::new(), Server::start());
    let (plugin, origin) = (guest("misbehaving"), server.url(""));
    let config = |headers: &str| {
        format!(
            "[plugins.misbehaving]\npath = {plugin:?}\nread = ['data']\nhttp = [{{ origin = '{origin}', headers = {headers} }}]"
        )
    };
    desk.write("with.toml", config("{ X-Key = 's3cret' }")).write("without.toml", config("{}"));
    desk.write("data/other", "");
    let script = format!("http GET {origin}/\nwait-for data/go");
    desk.write("plan.json", json!([step("read", &script)]).to_string());

    let mut run = desk.command(&["run", "plan.json", "--config", "with.toml"]);
    let mut run =
        without_proxies(&mut run).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| server.requests().len() == 1);
    run.kill().unwrap();
    run.wait().unwrap();
    desk.write("data/go", "");

    let runs = desk.planhost(&["runs", "--json"]).exits(0).json();
    let id = runs["run_id"].as_str().unwrap();
    let resume = |flags: &[&str]| {
        let mut command = desk.command(&["resume", id]);
        Finished::from(without_proxies(&mut command).args(flags).output().unwrap())
    };
    for flags in [&[][..], &["--config", "without.toml"]] {
        resume(flags).exits(2).says("the header `X-Key`").says("--config");
    }
    assert_eq!(server.requests().len(), 1);

    let host = super::host(&desk, Grants::default().http_header(&origin, "x-key", "s3cret")).await;
    let journal = Journal::open(desk.state_dir()).unwrap();
    assert!(journal.resume(&host, id, InDoubt::Refuse).await.unwrap().await.succeeded());
    assert!(server.requests()[1].contains("x-key: s3cret"), "{:?}", server.requests());
}
