//! Each command and entry that takes a plan, given a script.

use serde_json::{Value, json};

use crate::cli::{fed, planhost};
use crate::mcp::Client;
use crate::support::{Desk, Finished, checkout};

const COUNT: &str = r#"def main(path: str, times: int = 1):
    words = text.stats(text=fs.read_text(path=path).text).words
    return {"words": words * times}
"#;

const SAVE: &str = r#"for name in ["a", "b"]:
    saved = fs.write_text(path=f"{name}.txt", text="hi")
    undo(fs.remove, path=saved.path, missing_ok=True)
print("saved")
"#;

fn desk_with(script: &str) -> Desk {
    let desk = Desk::new();
    desk.write("script.py", script).write("notes.md", "one two three");
    desk
}

fn outputs(run: Finished) -> Value {
    run.exits(0).json()["outputs"].take()
}

#[test]
fn inputs_are_typed_by_the_hints_of_main() {
    let desk = desk_with(COUNT);
    let run =
        |inputs: &str| planhost(&desk, &format!("run script.py --allow-read . --json {inputs}"));
    assert_eq!(outputs(run("--input path=notes.md --input times=2")), json!({"words": 6}));
    desk.write("42", "one");
    assert_eq!(outputs(run("--input path=42")), json!({"words": 1}));
    assert_eq!(
        run("--input path=42 --input times=x").exits(3).json()["error"]["code"],
        "invalid-input"
    );
}

#[test]
fn a_script_is_checked_against_a_catalog() {
    let desk = desk_with(COUNT);
    desk.write("tools.json", planhost(&desk, "list --json --allow-read .").exits(0).stdout);
    desk.write("typo.py", COUNT.replace(").words", ").word"));
    let checked = planhost(&desk, "check script.py typo.py --catalog tools.json").exits(3);
    assert_eq!(checked.stdout, "script.py: ok\ntypo.py: rejected (1 error)\n");
    checked.says("error[unknown-output]").says("typo.py:2:");
}

#[test]
fn the_syntax_flag_decides_for_its_own_plan_and_no_other() {
    let desk = desk_with(
        "count(text='a b').words + planhost.run(plan=[{'action': 'count', 'args': {'text': 'c'}}]).outputs['words']",
    );
    let task = json!({"inputs": {"text": {}}, "steps": [{"action": "text.stats", "args": {"text": "ref:$inputs.text"}}]});
    desk.write("count.json", task.to_string()).write("c.toml", "tasks.count = 'count.json'");
    let run = |syntax: &str| {
        planhost(
            &desk,
            &format!("run script.py --config c.toml --allow-nested-plans --json --syntax {syntax}"),
        )
    };
    assert_eq!(outputs(run("python")), json!({"result": 3}));
    // Read as JSON, the text is prose around the plan that it spells out.
    assert_eq!(outputs(run("json"))["words"], 1);

    let literal = r#"[{"action": "core.echo", "args": {"value": 1}}]"#;
    assert_eq!(outputs(fed(&desk, "run - --json", literal)), json!({"value": 1}));
    let as_python = outputs(fed(&desk, "run - --json --syntax python", literal));
    assert_eq!(as_python["result"][0]["action"], "core.echo");
    fed(&desk, "check - --syntax json", "core.echo(value=1)").exits(3).says("no-plan");
}

#[test]
fn tasks_and_nested_plans_may_be_scripts_and_call_each_other() {
    let desk = desk_with(COUNT);
    desk.write(
        "twice.py",
        "def main(path: str):\n    return {'twice': notes.word_count(path=path, times=2).words}",
    );
    desk.write("c.toml", "[tasks]\n'a.twice' = 'twice.py'\n'notes.word-count' = 'script.py'");
    assert_eq!(
        planhost(&desk, "call a.twice path=notes.md --config c.toml --allow-read .")
            .exits(0)
            .json(),
        6
    );

    let nested = json!([{"action": "planhost.run", "args": {"plan": COUNT, "inputs": {"path": "notes.md"}}}]);
    let run = fed(&desk, "run - --allow-nested-plans --allow-read . --json", &nested.to_string());
    assert_eq!(outputs(run), json!({"outputs": {"words": 3}}));
}

#[test]
fn a_dry_run_lists_call_sites_by_line_and_writes_nothing() {
    let desk = desk_with(SAVE);
    let mut forecast =
        planhost(&desk, "run script.py --allow-write . --dry-run --json").exits(0).json();
    for step in forecast["steps"].as_array_mut().unwrap() {
        step.as_object_mut().unwrap().remove("id");
    }
    let expected = json!([
        {"action": "fs.write_text", "effect": "write", "line": 2, "marks": [], "args": {"text": "hi"}},
        {"action": "fs.remove", "effect": "write", "line": 3, "marks": ["undo"], "args": {"missing_ok": true}},
    ]);
    assert_eq!(forecast["steps"], expected);
    let shown = planhost(&desk, "run script.py --allow-write . --dry-run").exits(0).stdout;
    for part in
        ["Line 2: saved = fs.write_text(", "fs.remove (undo)", "Of 2 call sites, 2 can write."]
    {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(!desk.path("a.txt").exists());
}

#[test]
fn a_dry_run_shows_the_undo_of_a_step() {
    let plan = json!([{"id": "look", "action": "fs.stat", "args": {"path": "a"},
        "undo": {"action": "fs.write_text", "args": {"path": "a", "text": "{{ref:look.exists}}"}}}]);
    let run = |flags: &str| {
        fed(&Desk::new(), &format!("run - --allow-write . {flags}"), &plan.to_string())
    };
    let undo = json!({"action": "fs.write_text", "effect": "write", "args": {"path": "a", "text": "{{ref:look.exists}}"}});
    assert_eq!(run("--dry-run --json").exits(0).json()["steps"][0]["undo"], undo);
    let shown = run("--dry-run").exits(0).stdout;
    assert!(shown.contains("fs.write_text (undo)") && shown.contains("1 can write"), "{shown}");
}

#[test]
fn confirm_asks_for_each_write_and_for_the_undo() {
    let desk = desk_with(SAVE);
    let run = fed(&desk, "run script.py --allow-write . --confirm", "y\nn\ny\n").exits(1);
    assert_eq!(run.stderr.matches("Allow it?").count(), 3, "{run:?}");
    run.says("path: \"b.txt\"").says("is about to call fs.remove");
    assert!(!desk.path("a.txt").exists() && !desk.path("b.txt").exists());
}

#[test]
fn a_failure_shows_its_line_and_what_was_printed() {
    let desk = desk_with(
        "print('so far \\x1b[2J')\nrow = json.parse(text='{}').value\nif True:\n    1 / len(row)\n",
    );
    let run = planhost(&desk, "run script.py").exits(1);
    assert_eq!(run.stdout, "");
    run.says("so far \\u{1b}[2J\nerror[script-error]: line 4: ZeroDivisionError: division by zero\n --> script.py:4\n4 | 1 / len(row)\n");

    desk.write("script.py", "pass\ncore.fail(message='no')");
    planhost(&desk, "run script.py")
        .exits(1)
        .says(" --> script.py:2\n2 | core.fail(message='no')\n");
}

#[test]
fn a_failure_inside_a_task_shows_the_line_that_called_it() {
    let desk = desk_with("pass\ndivide()");
    desk.write("divide.py", "1 / 0").write("c.toml", "tasks.divide = 'divide.py'");
    planhost(&desk, "run script.py --config c.toml")
        .exits(1)
        .says("line 1: ZeroDivisionError")
        .says("2 | divide()");
}

#[test]
fn printed_text_comes_as_it_is_before_the_other_outputs() {
    let desk = desk_with("print('a')\nprint('  b')\nreturn {'count': 2}");
    assert_eq!(planhost(&desk, "run script.py").exits(0).stdout, "a\n  b\ncount: 2\n");
}

const MANY_CALLS: &str = "for n in range(300):
    try:
        json.parse(text='{' if n % 2 else '1')
    except ActionError:
        pass
";

#[test]
fn a_site_with_many_calls_stays_brief() {
    let desk = desk_with(MANY_CALLS);
    let run = planhost(&desk, "run script.py --step-outputs").exits(0);
    let run = run.says("json.parse, line 3, 300 calls").says("invalid-json").says("more calls of");
    assert!(run.stderr.lines().count() < 15, "{}", run.stderr);
    let shown = planhost(&desk, "show last").exits(0).stdout;
    assert!(shown.contains("3 | json.parse(text=") && shown.lines().count() < 30, "{shown}");
}

#[test]
fn hooks_are_listed_briefly_and_only_as_what_they_are() {
    let desk = desk_with(
        "def main(fails: bool):\n    for n in range(50):\n        undo(core.echo, value=n)\n    assert not fails",
    );
    let run = planhost(&desk, "run script.py --input fails=false").exits(0);
    assert!(!run.stderr.contains("core.echo"), "{}", run.stderr);
    let shown = planhost(&desk, "show last").exits(0).stdout;
    assert!(shown.contains("registered echo") && shown.contains("45 more cleanups"), "{shown}");

    let run = planhost(&desk, "run script.py --input fails=true").exits(1).says("50 cleanups");
    assert_eq!(run.stderr.matches("cleaned echo").count(), 3, "{}", run.stderr);
}

#[test]
fn the_page_shows_the_script_as_text_with_its_call_sites() {
    let desk = desk_with("for n in range(3):\n    core.echo(value='</code><img src=x>')\n1 / 0\n");
    planhost(&desk, "run script.py").exits(1);
    planhost(&desk, "show last --html run.html").exits(0);
    let page = desk.read("run.html");
    assert!(page.contains(
        r##"<a href="#step-0" class="status succeeded" title="succeeded">core.echo ×3</a>"##
    ));
    assert!(page.contains(r#"<li class="failed"><code>1 / 0</code>"#));
    assert!(!page.contains("<img") && !page.contains(r#"id="graph""#));
}

#[test]
fn an_agent_runs_the_script_that_the_tool_teaches() {
    let desk = desk_with("");
    let mut client = Client::start(&desk, &["--allow-read", "."]);
    let tools = client.tools();
    let lesson = tools[0]["description"].as_str().unwrap();
    let example = lesson.split("\n\n").find(|part| part.starts_with("words = ")).unwrap();
    let mut call = |tool, arguments| client.call(tool, arguments)["structuredContent"].take();
    assert_eq!(
        call("run_plan", json!({"plan": example}))["outputs"],
        json!({"words": {"notes.md": 3}})
    );

    let arguments =
        json!({"plan": format!("```python\n{COUNT}```"), "inputs": {"path": "notes.md"}});
    assert_eq!(call("run_plan", arguments)["outputs"], json!({"words": 3}));
    let fault =
        &call("check_plan", json!({"plan": COUNT.replace(").text", ").txt")}))["diagnostics"][0];
    assert_eq!([&fault["code"], &fault["line"]], [&json!("unknown-output"), &json!(2)]);

    let site = &call("run_plan", json!({"plan": MANY_CALLS}))["steps"][0];
    assert_eq!((&site["attempts"], site["steps"].as_array().unwrap().len()), (&json!(300), 5));
}

#[test]
fn a_case_takes_a_script_with_stand_ins_and_a_fault() {
    let case = r#"
plan = """
def main(to: str):
    sent = mail.send(to=to, words=text.stats(text=fs_read_text(path="absent.txt").text).words)
    undo(mail.recall, id=sent.id)
    return {"id": sent.id}
"""
args = { to = "ada" }
stand_ins."fs.read_text".outputs = { text = "Hi there" }
stand_ins."mail.send".outputs = { id = "m1" }
stand_ins."mail.recall" = {}
"#;
    let desk = Desk::new();
    let text = planhost_std::PLUGINS.iter().find(|plugin| plugin.name == "text").unwrap();
    desk.write("text.wasm", text.bytes);
    let sends = "[expect]\noutputs = { id = 'm1' }\ncalls = { 'mail.send' = [{ to = 'ada', words = 2 }], 'mail.recall' = [] }";
    let recalls = "fault = 'later-step-fails'\n[expect]\nerror = 'injected'\ncalls.'mail.recall' = [{ id = 'm1' }]";
    desk.write("tests/sends.toml", format!("{case}{sends}"));
    desk.write("tests/recalls.toml", format!("{case}{recalls}"));
    let results = planhost(&desk, "test text.wasm --no-checks --json").exits(0).json();
    assert_eq!(results["outcomes"].as_array().unwrap().len(), 2);
}

#[test]
fn the_stubs_show_one_plugin_or_all() {
    let desk = Desk::new();
    let stubs = planhost(&desk, "list --python fs").exits(0).stdout;
    assert!(stubs.contains("def read_text(path: str, encoding: str | None = None, "), "{stubs}");
    assert!(!stubs.contains("class http"));
    assert!(planhost(&desk, "list --python").exits(0).stdout.contains("def get_json(url: str, "));
}

#[test]
#[ignore = "make test-all"]
fn mypy_accepts_the_stubs_and_the_examples_and_finds_a_misspelt_output() {
    let desk = Desk::new();
    desk.write("planhost.pyi", planhost(&desk, "list --python").exits(0).stdout);
    let odd = planhost::Catalog::from_json(
        std::fs::read(checkout("host/plan/tests/odd_tools.json")).unwrap(),
    )
    .unwrap();
    desk.write(
        "odd.pyi",
        planhost_plan::stubs::for_editor(odd.entries().map(|entry| &*entry.def), &odd),
    );
    for file in
        std::fs::read_dir(checkout("examples/scripts")).unwrap().map(|entry| entry.unwrap().path())
    {
        if file.extension().is_some_and(|extension| extension == "py") {
            let script = std::fs::read_to_string(&file).unwrap();
            desk.write(
                file.file_name().unwrap().to_str().unwrap(),
                format!("from planhost import *\n{script}"),
            );
        }
    }
    let mypy = || Finished::from(desk.program("mypy").args(["--strict", "."]).output().unwrap());
    mypy().exits(0);
    desk.write("typo.py", "from planhost import fs\nfs.read_text('a').txet");
    assert!(mypy().exits(1).stdout.contains(r#"has no attribute "txet""#));
}
