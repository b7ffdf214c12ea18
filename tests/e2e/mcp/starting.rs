//! Which servers a command starts, and that plans cannot change what they execute.

use serde_json::{Value, json};

use crate::support::{Desk, Finished};

/// Two servers that note their start, a task that needs one of them, and a task that needs none.
fn two_servers() -> Desk {
    let desk = Desk::new();
    desk.write("sloppy.sh", include_str!("sloppy.sh"));
    desk.write("moody.sh", include_str!("moody.sh"));
    desk.write("buy.json", r#"[{"action": "shop.json"}]"#);
    desk.write("add.json", r#"[{"action": "math.add", "args": {"a": 1, "b": 2}}]"#);
    desk.write(
        "c.toml",
        "tasks = { buy = 'buy.json', sum = 'add.json' }
        mcp.shop.command = ['sh', '-c', 'echo shop >>started; exec sh sloppy.sh']
        mcp.moody.command = ['sh', '-c', 'echo moody >>started; exec sh moody.sh']",
    );
    desk
}

/// How the command ended, and the servers that it started.
fn started_by(desk: &Desk, args: &[&str]) -> (Finished, String) {
    desk.write("started", "");
    let finished = desk.planhost(&[args, &["--config", "c.toml", "--json"]].concat());
    let started = desk.read("started");
    let mut names: Vec<&str> = started.lines().collect();
    names.sort_unstable();
    (finished, names.join(" "))
}

#[test]
fn only_the_servers_that_a_plan_names_are_started() {
    let desk = two_servers();
    for (action, expected) in [
        ("sum", ""),
        ("shop.json", "shop"),
        ("shop_json", "shop"),
        ("buy", "shop"),
        ("miscount", "moody shop"),
    ] {
        desk.write("plan.json", json!([{"action": action}]).to_string());
        for args in [["run", "plan.json"], ["check", "plan.json"], ["call", action]] {
            let (finished, started) = started_by(&desk, &args);
            assert_eq!(started, expected, "{args:?} of {action}");
            finished.exits(if action == "miscount" && args[0] != "check" { 1 } else { 0 });
        }
    }
}

#[test]
fn a_misspelt_name_still_finds_a_tool_of_any_server() {
    let desk = two_servers();
    for (written, meant) in
        [("shopp.json", "shop.json"), ("byu", "buy"), ("shop.miscount", "moody.miscount")]
    {
        desk.write("plan.json", json!([{"action": written}]).to_string());
        let verdict = started_by(&desk, &["check", "plan.json"]).0.exits(3).json();
        let candidates = verdict["diagnostics"][0]["candidates"].as_array().unwrap();
        assert!(candidates.contains(&meant.into()), "{verdict}");
    }
}

#[test]
fn a_nested_plan_can_call_any_server() {
    let desk = two_servers();
    let inner = json!([{"action": "shop.json"}]);
    desk.write(
        "plan.json",
        json!([{"action": "planhost.run", "args": {"plan": inner}}]).to_string(),
    );
    let (ran, _) = started_by(&desk, &["run", "plan.json", "--allow-nested-plans"]);
    assert_eq!(ran.exits(0).json()["outputs"]["outputs"]["value"], json!([1, 2]));
}

#[test]
fn tasks_and_the_code_of_servers_are_read_only_unless_the_config_says_otherwise() {
    let desk = Desk::new();
    let code = [
        "code/task.json",
        "code/program",
        "code/main.js",
        "code/hook.js",
        "code/inner.sh",
        "code/app.py",
        "code/on_path",
    ];
    for path in code {
        desk.write(path, r#"[{"action": "core.echo", "args": {"value": 1}}]"#);
    }
    let tables = "tasks.t = '../code/task.json'
        mcp.a.command = ['../code/program', '--require=../code/hook.js', '../code/main.js', '../code']
        mcp.b.command = ['sh', '-c', 'exec sh ../code/inner.sh']
        mcp.c = { command = ['on_path', '--directory', '../code', '-m', 'app'], env = { PATH = '../code' } }";
    let overwrite = |path: &str| -> Value {
        let path = format!("path={path}");
        let call = [
            "call",
            "fs.write_text",
            &path,
            "text=[]",
            "--allow-write",
            "code",
            "--config",
            "etc/c.toml",
            "--json",
        ];
        desk.planhost(&call).json()
    };
    desk.write("etc/c.toml", tables);
    for path in code {
        let error = overwrite(path)["error"].take();
        assert_eq!(error["code"], "denied", "{path}");
        assert!(error["message"].as_str().unwrap().contains("writable_code"), "{error}");
        assert!(desk.read(path).contains("core.echo"));
    }
    assert_eq!(overwrite("code/data.txt")["status"], "succeeded");

    desk.write("etc/c.toml", format!("writable_code = true\n{tables}"));
    assert_eq!(overwrite("code/main.js")["status"], "succeeded");
    assert_eq!(desk.read("code/main.js"), "[]");
}
