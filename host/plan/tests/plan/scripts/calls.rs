//! Call sites: their spellings, their inputs and their steps.

use planhost_plan::CheckOptions;
use planhost_plan::call::Trigger;
use serde_json::json;

use super::{CATALOG, file, judge, program};
use crate::support::{literal, verdicts};

#[test]
fn every_spelling_of_a_call_is_the_same_step() {
    for call in [
        "tracker.delete_comment(id=7, dry_run=True)",
        "tracker.delete_comment(7, True)",
        "await tracker_delete_comment(dry_run=True, id=7, _retry=3, _timeout_ms=50)",
        "call('tracker.delete-comment', 7, dry_run=True)",
        "undo(tracker.delete_comment, 7, dry_run=True)",
        "defer('tracker.delete-comment', id=7, dry_run=True)",
    ] {
        let program = program(call);
        let [step] = &program.steps[..] else { panic!("{call}") };
        assert_eq!(&*program.actions[step.action].name, "tracker.delete-comment");
        let args: Vec<_> = step.args.iter().map(|arg| (arg.port, arg.value.clone())).collect();
        assert_eq!(args, [(0, literal(json!(7))), (1, literal(json!(true)))], "{call}");
    }
}

#[test]
fn sites_are_steps_in_the_order_of_the_text() {
    let program = program(
        "page = fs.read_text('a').text\n\
         fs.write_text('b', fs.read_text('c').text)\n\
         read_text_2 = fs.read_text('d')\n\
         defer(fs.read_text, 'e')\n\
         [undo(core.sleep, ms=1) for _ in fs.list('.').paths]",
    );
    let ids: Vec<&str> = program.steps.iter().map(|step| &*step.id).collect();
    assert_eq!(
        ids,
        ["page", "write_text", "read_text", "read_text_2", "read_text_3", "sleep", "list"]
    );
    let sites = &program.script.as_ref().unwrap().sites;
    assert_eq!(sites.iter().map(|site| site.line).collect::<Vec<_>>(), [1, 2, 2, 3, 4, 5, 5]);
    assert_eq!(
        [3, 4, 5].map(|at| sites[at].hook),
        [None, Some(Trigger::Always), Some(Trigger::OnFailure)]
    );
    assert_eq!(program.steps[1].args.len(), 1);
}

#[test]
fn actions_and_inputs_are_checked_in_every_branch() {
    judge([
        "if False:\n    «unknown-action|fs.read_txt(path='a')",
        "def never():\n    «unknown-action|slack.post(channel='a').anything\nprint(1)",
        "«unknown-action|get_weather('Oslo')",
        "call(«unknown-action|'web serach', query='a')",
        "undo(«unknown-action|tracker.remove, id=1)",
        "«inexact-action?|read_text(path='a').«unknown-output|txet",
        "«disabled-action|mail.send()",
        "fs.read_text(«unknown-input|Path='a')",
        "fs.read_text('a', «unknown-input|'b')",
        "fs.read_text('a', «invalid-plan|path='b')",
        "«missing-input|fs.write_text(path='a')",
        "undo(«missing-input|tracker.delete_comment)",
        "tracker.move(from_='a', to={'board': 'b'})",
        "daily_report(«unknown-input?|titel='a', other=1)",
        "print(round(1.5), round(table='a').winner)",
        "fs.write_text(**json.loads('{}'))",
        "fs.read_text(**«unknown-input|{'pth': 'a'})",
        "«missing-input|fs.write_text(**{'path': 'a'})",
        "args = {'path': 'a'}\nargs['text'] = 'b'\nfs.write_text(**args)",
    ]);
}

#[test]
fn literals_are_validated() {
    judge([
        "core.sleep(ms=«invalid-value|-5)",
        "math.add(«invalid-value|'5', 1)",
        "STATE = 'opne'\ntracker.list_issues(state=«invalid-value|STATE)",
        "tracker.list_issues(state=None, page=None)",
        "fs.read_text(«invalid-value|None)",
        "tracker.move('a', «invalid-value|{'bord': 'b'})",
        "core.sleep(1, _retry=«invalid-value|0)",
        "text.find('a', «invalid-value|'(')",
        "text.find('a', '(', literal=True)",
        "try:\n    json.query(«invalid-value?|'.[')\nexcept ActionError:\n    pass",
    ]);
}

#[test]
fn arguments_are_checked_by_their_types() {
    let setup = "n = text.stats('a').words\nr = fs.read_text('a')\n";
    let scripts = [
        "fs.write_text('a', «type-mismatch|n)",
        "fs.write_text('a', «type-mismatch|r)",
        "fs.write_text('a', «type-mismatch|n * 2 + len(r.text))",
        "core.sleep(«type-mismatch|f'{n}')",
        "core.sleep(«type-mismatch|r.text.strip())",
        "text.join(«type-mismatch|[n, n])",
        "text.join(«type-mismatch|r.text)",
        "tracker.move('a', «type-mismatch|{'board': n})",
        "tracker.move('a', «type-mismatch|{'rank': n})",
        "def save(x):\n    fs.write_text('a', «type-mismatch|x)\nsave(r.text)\nsave(n)",
        "def main(size: int):\n    fs.read_text(«type-mismatch|size)",
        "fs.write_text('a', str(n))\ncore.sleep(n // 2)\ncore.sleep(n / 2)\nagent.verify(r)",
        "x = n\nx = str(x)\nfs.write_text('a', x)",
        "fs.write_text('a', r.text if n else n)",
        "parts = []\ntext.join(parts)\nparts += r.text.split()\ntext.join(parts)",
        "to = {'rank': n}\nto['board'] = r.text\ntracker.move('a', to)",
        "def save(x=None):\n    if x:\n        fs.write_text('a', x)\nsave()",
        "if isinstance(n, str):\n    fs.write_text('a', n)",
        "def save(x, raw):\n    if raw:\n        fs.write_text('a', x)\nsave(r.text, True)\nsave(n, False)",
    ];
    judge(scripts.map(|script| format!("{setup}{script}")));
}

#[test]
fn a_missing_grant_refuses_only_a_sure_denial_after_a_write() {
    let mut options = CheckOptions::default();
    options.require_grants_after_writes = true;
    let (write, get) = ("fs.write_text('a', 'b')", "http.get('https://example.com')");
    for (script, severity) in [
        (format!("{write}\n{get}\n{get}"), "error"),
        (format!("def main():\n    {write}\n    {get}"), "error"),
        (format!("fs.write_text('a', {get}.body)"), "warning"),
        (format!("if {write}.path:\n    {get}"), "warning"),
        (format!("{write}\ntry:\n    {get}\nexcept ActionError:\n    pass"), "warning"),
    ] {
        let found = verdicts(CATALOG.check_with(file(&script), options));
        assert_eq!(found, [format!("{severity} missing-grant")], "{script}");
    }
}
