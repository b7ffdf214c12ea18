//! Against the protocol's official Python client and its reference filesystem server.

use serde_json::json;

use crate::support::{Desk, Finished, checkout, documented};

#[test]
#[ignore = "make test-all"]
fn the_python_client_lists_checks_runs_follows_and_cancels() {
    for mode in ["legacy", "auto"] {
        let desk = Desk::new();
        let mut python = desk.program("python3");
        python.arg(checkout("tests/e2e/mcp/official_client.py")).arg(mode);
        Finished::from(python.output().unwrap()).exits(0);
    }
}

#[test]
#[ignore = "make test-all"]
fn the_filesystem_server_feeds_a_plugin_and_a_wrong_name_calls_nothing() {
    let desk = Desk::new();
    desk.write("shared/notes.md", "one two three");
    desk.write("c.toml", "[mcp.files]\ncommand = ['mcp-server-filesystem', 'shared']");
    let run = |output: &str| {
        let plan = json!([
            {"action": "files.write_file", "args": {"path": desk.path("shared/called"), "content": ""}},
            {"id": "read", "action": "files.read_text_file", "args": {"path": desk.path("shared/notes.md")}},
            {"action": "text.stats", "args": {"text": format!("ref:read.{output}")}},
        ]);
        desk.write("plan.json", plan.to_string());
        desk.planhost(&["run", "plan.json", "--config", "c.toml", "--json"])
    };
    let fault = run("contents").exits(3).json()["diagnostics"][0].take();
    assert_eq!([&fault["code"], &fault["candidates"][0]], ["unknown-output", "content"]);
    assert!(!desk.path("shared/called").exists());

    assert_eq!(run("content").exits(0).json()["outputs"]["words"], 3);
    assert!(desk.path("shared/called").exists());
}

#[test]
#[ignore = "make test-all"]
fn the_manuals_plan_reads_through_the_filesystem_server() {
    let desk = Desk::new();
    // The pinned server is on the `PATH`, so that no test downloads one.
    let download = r#""npx", "-y", "@modelcontextprotocol/server-filesystem""#;
    let config = documented("mcp", "toml")[0].replace(download, r#""mcp-server-filesystem""#);
    assert!(!config.contains("npx"), "{config}");
    desk.write("c.toml", config)
        .write("plan.json", &documented("mcp", "json")[1])
        .write("notes/today.md", "one two three");
    let report =
        desk.planhost(&["run", "plan.json", "--config", "c.toml", "--json"]).exits(0).json();
    assert_eq!(report["outputs"]["words"], 3);
}
