//! Which text is a script, and where in it the script is.

use planhost_plan::reply::{called_actions, script};
use planhost_plan::{CheckOptions, PlanSyntax, Source};

use super::{CATALOG, file, judge};
use crate::support::{codes_of, diagnostics_of};

const SCRIPT: &str = "r = fs.read_text(path=\"a\")\nif r.text:\n    core.echo(value=r.text)\n";
const DRAFT: &str = "core.sleep(ms=1)\n";
const PLAN: &str = r#"[{"action": "core.echo", "args": {"value": 1}}]"#;

/// The syntax that the text is read in, and its actions.
#[track_caller]
fn reading(text: impl Into<Source>) -> (PlanSyntax, Vec<String>) {
    let list = CATALOG.check(text).unwrap_or_else(|it| panic!("{it}{}", it.plan().text()));
    let syntax = list.program().options.syntax.unwrap();
    assert_eq!(list.program().script.is_some(), syntax == PlanSyntax::Python);
    (syntax, list.actions().map(|action| action.name.to_string()).collect())
}

fn codes(text: &str) -> Vec<String> {
    codes_of(CATALOG.check(text))
}

fn indented(text: &str, indent: &str) -> String {
    text.lines().map(|line| format!("{indent}{line}\n")).collect()
}

fn wrappings(script: &str) -> Vec<String> {
    vec![
        script.to_owned(),
        format!("\u{feff}# A plan\n{script}"),
        script.replace('\n', "\r\n"),
        script.replace("    ", "\t"),
        indented(script, "   "),
        format!("Here it is (I hope):\n```python\n{script}```\nIt's done."),
        format!("Sure: ```Py\r\n{}```", script.replace('\n', "\r\n")),
        format!("```python\n{}```", script.trim_end()),
        format!("1. Run this:\n\n{}", indented(&format!("```python\n{script}```"), "    ")),
        format!("Run this:\n~~~python\n{script}~~~"),
        format!("Run this:\n```\n{script}```\nIt prints:\n```\nhello there\n```"),
        format!("```sh\npip install it's\n```\n```python\n{script}```\n```python\n{{'a': 1}}\n```"),
        format!("```python\n{script}```\nAgain:\n```python\n{script}# the same\n```"),
        format!("```python\n{script}```\nIt gives:\n```json\n[{{\"name\": \"Ada\"}}]\n```"),
        format!("<think>Maybe\n```python\n{DRAFT}```\n</think>\n```python\n{script}```"),
        format!("Maybe\n```python\n{DRAFT}```\n</think>\n{script}"),
        format!("[THINK]{DRAFT}[/THINK] {script}"),
        format!(
            "<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>{script}<|return|>"
        ),
    ]
}

#[test]
fn wrappings_leave_the_script_as_it_is() {
    for reply in wrappings(SCRIPT) {
        let actions = ["fs.read_text", "core.echo"].map(String::from).to_vec();
        assert_eq!(reading(&reply), (PlanSyntax::Python, actions), "{reply}");
    }
}

#[test]
fn places_are_those_of_the_whole_text() {
    for reply in wrappings(&SCRIPT.replace("value=r.text", "value=['é', r.txet]")) {
        let found = diagnostics_of(CATALOG.check(&reply)).remove(0);
        let line = reply.lines().nth(found.line - 1).unwrap();
        let rest: String = line.chars().skip(found.column - 1).collect();
        assert!(rest.starts_with("txet"), "{found}\n{reply}");
    }
    for reply in wrappings(SCRIPT) {
        let list = CATALOG.check(&reply).unwrap();
        let line = list.program().script.as_ref().unwrap().sites[1].line as usize;
        assert!(reply.lines().nth(line - 1).unwrap().contains("core.echo"), "{reply}");
    }
}

#[test]
fn fences_and_markers_in_a_string_are_text() {
    let text = format!("```python\n{DRAFT}```\n</think>\n  <think>");
    let code = format!("core.echo(value='''\n{text}''')\n");
    let fenced = format!("```python\n{code}```");
    for reply in [code.clone(), code.replace('\n', "\r\n"), indented(&fenced, "  "), fenced] {
        let list = CATALOG.check(&reply).unwrap();
        let expected = crate::support::literal(format!("\n{text}").into());
        assert_eq!(list.program().steps[0].args[0].value, expected, "{reply}");
    }
    assert_eq!(codes(&format!("{code}if x\n    pass")), ["syntax"]);
}

#[test]
fn a_literal_plan_is_json_in_any_fence() {
    for reply in [
        format!("```python\n{PLAN}\n```"),
        format!("plan = {PLAN}"),
        format!("Plan: {PLAN}"),
        format!("run_plan({PLAN})\nThat echoes the value(s)."),
        format!("```python\nplan = {}\n```", PLAN.replace('1', "true // why\n")),
        format!("```python\nimport json\nplan = {PLAN}\nprint(json.dumps(plan))\n```"),
        format!("```python\nplan = {PLAN}\nexecute(plan)\n```"),
        format!("In Python:\n```python\n{SCRIPT}```\nAs a plan:\n```json\n{PLAN}\n```"),
    ] {
        assert_eq!(reading(&reply).0, PlanSyntax::Json, "{reply}");
    }
    assert_eq!(reading(file(PLAN)).0, PlanSyntax::Json);
    assert_eq!(codes(&format!("plan = {}", PLAN.replace("echo", "eco"))), ["unknown-action"]);
}

#[test]
fn a_plan_inside_a_script_is_data() {
    for reply in [
        format!("core.echo(value={PLAN})"),
        format!("steps = {PLAN}\nfor step in steps:\n    core.sleep(ms=1)"),
        "rows = [{'name': 'Ada'}]\nreturn [row.name for row in rows]".into(),
        "[core.echo(value=n) for n in [1, 2]]".into(),
        "d = {'a': 1}\nout = {\n    'a': d['a'],\n}".into(),
        "half = 2\n{'whole': half * 2}".into(),
    ] {
        assert_eq!(reading(&reply).0, PlanSyntax::Python, "{reply}");
    }
    for script in ["[\"%d\" % 3]", "d = {\"a\": 1}\nout = {\"a\": d[\"a\"]}"] {
        assert_eq!(reading(file(script)).0, PlanSyntax::Python, "{script}");
    }
    assert_eq!(codes(&format!("core.eco(value={PLAN})")), ["unknown-action"]);
    assert_eq!(codes(&format!("core.echo(value={PLAN})\ncore.sleep(ms=")), ["truncated"]);
}

#[test]
fn prose_is_no_plan_even_where_it_parses() {
    for reply in
        ["Sorry", "hello", "Sorry, no", "Note: done", "Yes (probably)", "42", "# Title", "pass"]
    {
        assert_eq!(codes(reply), ["no-plan"], "{reply}");
    }
    assert_eq!(codes(&format!("<think>```python\n{SCRIPT}```</think>No.")), ["no-plan"]);
    judge(["«no-plan|", "«no-plan|# nothing\n"]);
}

#[test]
fn a_cut_off_script_is_never_run() {
    for end in 0..=SCRIPT.len() {
        assert_eq!(codes(&format!("```python\n{}", &SCRIPT[..end])), ["truncated"], "{end}");
    }
    for cut in
        ["f(1,", "x = [1,\n", "def main():\n", "x = 'ab", "x = '''ab\n", "x = f'{a", "x = 1 +"]
    {
        assert_eq!(codes(cut), ["truncated"], "{cut}");
    }
    assert_eq!(codes(&format!("<think>```python\n{SCRIPT}```")), ["truncated"]);
    assert_eq!(codes(&format!("```python\n{SCRIPT}```\nOr:\n```python\nr = ")), ["truncated"]);
}

#[test]
fn two_different_scripts_are_refused() {
    let reply = format!("```python\n{SCRIPT}```\nOr:\n```python\n{DRAFT}```");
    let found = diagnostics_of(CATALOG.check(&reply)).remove(0);
    assert_eq!((&*found.code, found.line), ("multiple-plans", 8));
}

#[test]
fn syntax_errors_are_pythons() {
    judge([
        "x = 1 «syntax|2\ny = 3",
        "x = «syntax|'a\ny = 3",
        "«syntax|break",
        "for x in []:\n    def f():\n        «syntax|continue",
        "x = «syntax|\u{a0}1",
        "def f(a, «syntax|a): pass",
        "x = 1\ndef f():\n    nonlocal «syntax|x",
        "def f():\n    yield from [1]\nreturn await core.echo(value=list(f()))",
    ]);
}

#[test]
fn a_given_syntax_decides_and_a_begun_run_keeps_its_own() {
    let forced = |syntax| {
        let mut options = CheckOptions::default();
        options.syntax = Some(syntax);
        options
    };
    let as_python = CATALOG.check_with(PLAN, forced(PlanSyntax::Python)).unwrap();
    assert!(as_python.program().steps.is_empty());
    assert_eq!(codes_of(CATALOG.check_with(SCRIPT, forced(PlanSyntax::Json))), ["no-plan"]);
    assert_eq!(codes_of(CATALOG.check_with("Sorry", forced(PlanSyntax::Python))), ["unknown-name"]);
    assert_eq!(forced(PlanSyntax::Json).for_other_plans(), CheckOptions::default());

    let both = format!("fs.list(dir='.')\nplan = {PLAN}");
    let resumed = |stored: &str| {
        let mut options: CheckOptions = serde_json::from_str(stored).unwrap();
        options.already_started = true;
        CATALOG.check_with(&both, options).unwrap().program().options.syntax.unwrap()
    };
    assert_eq!(resumed("{}"), PlanSyntax::Json);
    assert_eq!(resumed(r#"{"reply_rules": "v2"}"#), PlanSyntax::Json);
    for stored in [CheckOptions::default(), CATALOG.check(&both).unwrap().program().options] {
        assert_eq!(resumed(&serde_json::to_string(&stored).unwrap()), PlanSyntax::Python);
    }
}

#[test]
fn a_reply_gives_its_script_and_what_that_calls() {
    let code = "def helper(x): return len(json.dumps(x).strip())\n\
        v = json.parse(text='1')\nmy_task(n=helper(v))\ncall('Any Name')\nundo(files.remove, path='a')\n";
    let reply = format!("Here:\n{}", indented(&format!("```python\n{code}```"), "  ")).into();
    assert_eq!(called_actions(&reply), ["json.parse", "my_task", "Any Name", "files.remove"]);
    assert_eq!(script(&reply).unwrap(), code);
    assert_eq!(script(&format!("plan = {PLAN}").into()), None);
}
