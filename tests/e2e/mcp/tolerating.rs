//! Servers that bend the protocol, and results that have no schema.

use serde_json::{Value, json};

use crate::support::{Desk, Finished};

/// A desk whose config names the sloppy server, with these further words in its command.
fn desk_with(args: &str) -> Desk {
    let desk = Desk::new();
    desk.write("sloppy.sh", include_str!("sloppy.sh"));
    desk.write("c.toml", format!("[mcp.shop]\ncommand = ['sh', 'sloppy.sh', {args}]"));
    desk
}

fn run(desk: &Desk, plan: Value) -> Finished {
    desk.write("plan.json", plan.to_string());
    desk.planhost(&["run", "plan.json", "--config", "c.toml", "--json"])
}

#[test]
fn a_tool_without_an_output_schema_gives_its_data_as_value() {
    let steps = ["structured", "json", "prose", "resource"]
        .map(|tool| json!({"id": tool, "action": format!("shop.{tool}")}));
    let plan = json!({"steps": steps, "outputs": {
        "structured": "ref:structured.value.items[0]",
        "json": "ref:json.value",
        "prose": "ref:prose.value",
        "resource": "ref:resource.text",
    }});
    assert_eq!(
        run(&desk_with(""), plan).exits(0).json()["outputs"],
        json!({"structured": 7, "json": [1, 2], "prose": null, "resource": "before\ninside"})
    );
}

#[test]
fn a_sloppy_answer_is_read_with_one_warning_that_names_the_server() {
    let desk = desk_with("");
    for (tool, text, fault) in [
        ("shop.logs", "done", "wrote a log line to its standard output: INFO working"),
        ("shop.null_error", "fine", "sent `\"error\": null` beside its `result`"),
        ("shop.cut", "whole 😀, half \u{fffd}", "sent text with half of a surrogate pair"),
    ] {
        let ran = run(&desk, json!([{"action": tool}, {"action": tool}])).exits(0);
        assert_eq!(ran.json()["outputs"]["text"], text);
        let warning = format!("warning: the MCP server `shop` {fault}");
        assert_eq!(ran.stderr.matches(&warning).count(), 1, "{}", ran.stderr);
    }
}

#[test]
fn a_sloppy_list_gives_each_usable_tool_once() {
    for (cursor, fault) in [
        ("", "`shop` lists `closed` twice"),
        ("''", "`shop` sent an empty cursor"),
        ("'again'", "`shop` sent a repeated cursor"),
    ] {
        let listed = desk_with(cursor).planhost(&["list", "shop", "--config", "c.toml", "--json"]);
        let listed = listed.exits(0).says(fault).says("`shop` lists a tool without a name");
        let listed = listed.says("without an `inputSchema`").json();
        assert_eq!(listed["tools"].as_array().unwrap().len(), 10, "{listed}");
    }
}

#[test]
fn unlisted_inputs_reach_a_tool_whose_schema_allows_them() {
    let desk = desk_with("");
    let args = json!({"a": 1, "b": ["two"]});
    let received =
        |ran: Finished| ran.exits(0).json()["outputs"]["value"]["params"]["arguments"].take();
    for tool in ["shop.open", "shop.bare"] {
        assert_eq!(received(run(&desk, json!([{"action": tool, "args": args}]))), args);
        let call = ["call", tool, "a:=1", r#"b:=["two"]"#, "--config", "c.toml", "--json"];
        assert_eq!(received(desk.planhost(&call)), args);
    }
    let refused = run(&desk, json!([{"action": "shop.closed", "args": args}])).exits(3).json();
    assert_eq!(refused["diagnostics"][0]["code"], "unknown-input");
}
