//! The short report: what is in it, what is not, and its size.

use serde_json::{Value, json};

use super::server::{ACME, Server, text};
use crate::support::Desk;

#[test]
fn a_report_is_short_and_the_journal_gives_the_same() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &[]);
    let plan = "def main(count: int):\n    for n in range(count):\n        \
        fs.write_text(path=f'/data/{n}', text='')\n    return {'made': count}";
    let report = server.call(ACME, "run_plan", json!({"plan": plan, "inputs": {"count": 3}}));
    let expected = json!({
        "run_id": report["run_id"], "status": "succeeded", "outputs": {"made": 3},
        "pending": [], "diagnostics": [], "writes": {"fs.write_text": 3},
    });
    assert_eq!(report, expected);
    assert_eq!(server.call(ACME, "get_run", json!({"run_id": report["run_id"]})), expected);

    let faults: String = (0..30).map(|n| format!("fs.nothing{n}()\n")).collect();
    for tool in ["run_plan", "check_plan"] {
        let rejected = server.call(ACME, tool, json!({"plan": faults}));
        assert_eq!(rejected["diagnostics"].as_array().unwrap().len(), 10);
        assert_eq!(
            [&rejected["status"], &rejected["cut"][0]],
            ["rejected", "20 of 30 diagnostics"]
        );
    }
    let verdict = server.call(ACME, "check_plan", json!({"plan": plan}));
    assert_eq!(verdict, json!({"status": "ok", "diagnostics": []}));
}

#[test]
fn no_reply_is_larger_than_reply_kb_and_what_is_cut_can_be_read_in_pages() {
    for kb in [1, 32] {
        let desk = Desk::new();
        let server = Server::with_tenants(&desk, &format!("reply_kb = {kb}"), &[]);
        let call = |tool: &str, arguments: Value| {
            let mut result = server.result(ACME, tool, arguments);
            assert!(result.to_string().len() <= kb * 1024, "{kb} kB: {tool}: {result}");
            result["structuredContent"].take()
        };
        let run = |plan: &str| call("run_plan", json!({"plan": plan}));
        let piece = "é\"\\\n😀 ";
        let report = run(&format!(
            "return {{'long': {piece:?} * {}, 'n': 1, 'list': [0] * {}}}",
            kb * 200,
            kb * 600
        ));
        assert_eq!(report["outputs"], json!({"n": 1}));
        assert!(text(&report["cut"][0]).contains("`long`"), "{report}");
        let read = |output: &str| {
            let (mut whole, mut offset) = (String::new(), json!(0));
            while !offset.is_null() {
                let page = call(
                    "get_run",
                    json!({"run_id": report["run_id"], "output": output, "offset": offset}),
                );
                whole += text(&page["text"]);
                offset = page["next_offset"].clone();
            }
            whole
        };
        assert_eq!(read("long"), piece.repeat(kb * 200));
        assert_eq!(read("list"), json!(vec![0; kb * 600]).to_string());
        assert_eq!(serde_json::from_str::<Value>(&read("*")).unwrap()["n"], 1);
        for wrong in
            [json!({"output": "none"}), json!({"output": "n", "offset": 9}), json!({"offset": 1})]
        {
            let mut arguments = wrong;
            arguments["run_id"] = report["run_id"].clone();
            server.refusal(ACME, "get_run", arguments);
        }

        assert!(run("return {f'key{n}': n for n in range(5000)}")["cut"].is_array());
        assert!(run("human.ask(question='Why? ' * 10_000)")["pending"][0]["id"].is_string());
        assert_eq!(run("raise ValueError('no ' * 100_000)")["error"]["code"], "script-error");
        assert_eq!(run(&format!("{}()", "x".repeat(50_000)))["status"], "rejected");
        call("run_plan", json!({"\"".repeat(50_000): 1}));
        call("list_actions", json!({}));
        call("list_actions", json!({"query": "group the rows of a table"}));
    }
}

#[test]
fn no_data_between_steps_comes_back_in_an_error_a_warning_or_a_pending_call() {
    let desk = Desk::new();
    desk.write("acme/word", "zebra 77431");
    let server = Server::with_tenants(&desk, "", &["--confirm"]);
    let run = |plan: Value| {
        let call =
            json!({"name": "run_plan", "arguments": {"plan": plan}, "_meta": {"progressToken": 1}});
        let whole = server.rpc(ACME, "tools/call", call, &[]).response().body;
        let last = whole.lines().rfind(|line| line.contains("structuredContent")).unwrap();
        let message: Value = serde_json::from_str(last.trim_start_matches("data:")).unwrap();
        let report = &message["result"]["structuredContent"];
        let get = |arguments| server.result(ACME, "get_run", arguments);
        let later = get(json!({"run_id": report["run_id"]}));
        let all =
            format!("{whole}{later}{}", get(json!({"run_id": report["run_id"], "output": "*"})));
        assert!(!all.to_lowercase().contains("zebra") && !all.contains("77431"), "{all}");
        for key in ["error", "warnings", "pending"] {
            assert_eq!(report[key], later["structuredContent"][key], "{key}");
        }
        report.clone()
    };
    let script =
        |line: &str| run(format!("data = fs.read_text(path='/data/word').text\n{line}").into());
    for (line, code, kept) in [
        (
            "int(data)",
            "script-error",
            "line 2: ValueError: invalid literal for int() with base 10: '…'",
        ),
        ("{}[data]", "script-error", "line 2: KeyError: "),
        ("{'a': data}['missing']", "script-error", "missing"),
        ("raise ValueError(f'bad value {data}')", "script-error", "ValueError: bad value …"),
        ("core.fail(message=data, code=data)", "failed", "…"),
        ("fs.read_text(path='/data/' + data)", "not-found", "No such file"),
        ("fs.read_text(path=data)", "denied", "is not granted to read"),
        ("math.add(a=json.loads(json.dumps(data)), b=1)", "invalid-input", "input `a`"),
        ("json.parse(text=data)", "invalid-json", "the text is not JSON"),
    ] {
        let error = script(line)["error"].take();
        assert!(error["code"] == code && text(&error["message"]).contains(kept), "{line}: {error}");
    }
    let failed = script("json.parse(text=data)");
    assert_eq!(
        (&failed["error"]["action"], &failed["error"]["line"]),
        (&json!("json.parse"), &json!(2))
    );

    let waiting = script("fs.write_text(path='/data/copy', text=data)");
    assert_eq!(waiting["pending"][0]["inputs"], json!({"path": "/data/copy"}));
    assert!(text(&waiting["cut"][0]).contains("data between steps"));

    let rows = "[{'name': data}, {'name': data + '.'}]";
    let alike = script(&format!("return len(table.group(rows={rows}, by=['name']).rows)"));
    let doubtful = script("return len(csv.parse(text=f'{data}\\n\\na,b\\n1,2\\n3,4\\n').rows)");
    assert!(
        text(&doubtful["warnings"][0]["message"]).contains("the header is on line 3"),
        "{doubtful}"
    );
    assert!(text(&alike["warnings"][0]["message"]).contains("look alike"), "{alike}");

    // Without `outputs`, a JSON plan's are those of the last step that succeeded.
    let read = json!({"id": "read", "action": "fs.read_text", "args": {"path": "/data/word"}});
    for action in ["json.parse", "fs.write_text"] {
        let mut args = json!({"text": "ref:read.text"});
        if action == "fs.write_text" {
            args["path"] = "/data/copy".into();
        }
        assert_eq!(run(json!([read, {"action": action, "args": args}]))["outputs"], json!({}));
    }
}

#[test]
fn a_plan_that_writes_anywhere_is_rejected_for_any_missing_grant() {
    let desk = Desk::new();
    let own = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", own.local_addr().unwrap());
    desk.write("fetch.json", json!([{"action": "http.get", "args": {"url": url}}]).to_string())
        .write("outer.json", r#"[{"action": "fetch"}]"#)
        .write(
            "save.json",
            r#"[{"action": "fs.write_text", "args": {"path": "/data/a", "text": ""}}]"#,
        );
    let tasks = "[tasks]\nfetch = 'fetch.json'\nouter = 'outer.json'\nsave = 'save.json'";
    let server = Server::with_tenants(&desk, tasks, &[]);
    let (write, get) = ("fs.write_text(path='/data/a', text='')", format!("http.get(url='{url}')"));
    for (first, second) in [(write, get.as_str()), (write, "outer()"), ("save()", "outer()")] {
        for tool in ["run_plan", "check_plan"] {
            let plan = format!("{first}\nif math.add(a=1, b=1).result > 2:\n    {second}");
            let report = server.call(ACME, tool, json!({"plan": plan}));
            let fault = &report["diagnostics"][0];
            assert_eq!(
                [&report["status"], &fault["severity"], &fault["code"]],
                ["rejected", "error", "missing-grant"]
            );
            assert_eq!(fault["line"], 3);
        }
    }
    assert!(!desk.path("acme/a").exists());
    let only_reads = server.run(ACME, format!("if math.add(a=1, b=1).result > 2:\n    {get}"));
    assert_eq!(
        [&only_reads["status"], &only_reads["diagnostics"][0]["severity"]],
        ["succeeded", "warning"]
    );
}

#[test]
fn an_action_that_is_a_tool_answers_with_the_short_report() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &["--expose-actions"]);
    let tools = server.rpc(ACME, "tools/list", json!({}), &[]).result()["tools"].take();
    let add = tools.as_array().unwrap().iter().find(|tool| tool["name"] == "math_add").unwrap();
    assert!(add["outputSchema"].is_null());
    assert_eq!(
        server.call(ACME, "math_add", json!({"a": 1, "b": 2}))["outputs"],
        json!({"result": 3})
    );
}
