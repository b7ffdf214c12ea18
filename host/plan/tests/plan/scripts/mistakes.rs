//! Valid Python that cannot do what it is meant to, and what is said about it.

use planhost_plan::Catalog;
use serde_json::json;

use super::{diagnostics, file, judge};
use crate::support::diagnostics_of;

#[test]
fn a_script_must_run_one_of_its_functions() {
    judge([
        "def «invalid-plan|run():\n    core.echo(1)",
        "'Echoes.'\nimport re\nWORD = re.compile('a')\ndef «invalid-plan|run():\n    step()\ndef step():\n    core.echo(1)",
        "class Job:\n    def run(self):\n        «invalid-plan|core.echo(1)",
        "def run():\n    core.echo(1)\nrun()",
        "def run(n):\n    core.echo(n)\ndone = list(map(run, [1]))",
        "class Job:\n    def __init__(self):\n        core.echo(1)\njob = Job()",
        "def now(f):\n    f()\n@now\ndef run():\n    core.echo(1)",
        "def unused():\n    core.echo(1)\nr = core.echo(2)",
        "def twice(n):\n    return 2 * n",
    ]);
}

#[test]
fn a_failed_call_is_no_io_error() {
    let read = "try:\n    fs.read_text('a')\nexcept";
    judge([
        format!("{read} «unsupported|FileNotFoundError:\n    pass"),
        format!("{read} KeyError:\n    pass\nexcept «unsupported|(OSError, TimeoutError):\n    raise"),
        format!("{read} «unsupported|PermissionError:\n    raise ConnectionError()"),
        format!("{read} OSError:\n    pass\nexcept ActionError:\n    pass"),
        format!("{read} OSError:\n    pass\nexcept Exception:\n    pass"),
        format!("class Gone(FileNotFoundError): pass\n{read} OSError:\n    pass"),
        "def a(): return b()\ndef b(): return fs.read_text('a')\n\
         try:\n    a()\nexcept «unsupported|IOError:\n    pass"
            .into(),
        "try:\n    if not fs.read_text('a').text:\n        raise TimeoutError\nexcept TimeoutError:\n    pass"
            .into(),
        "try:\n    int('1')\nexcept OSError:\n    fs.read_text('a')".into(),
    ]);
}

#[test]
fn a_function_gets_the_arguments_that_it_takes() {
    let setup = "def f(path, size=1, *, mode='a'): pass\ndef g(a, /, *more, b, **rest): pass\n";
    let calls = [
        "«missing-input|f(size=2)",
        "f(1, 2, «unknown-input|3)",
        "f(«unknown-input|pth=1)",
        "f(1, «invalid-plan|path=2)",
        "«missing-input|g(a=1, b=2)",
        "«missing-input|g(1, 2)",
        "try:\n    «missing-input|f()\nexcept KeyError:\n    pass",
        "f(1), f(1, 2, mode='b'), f(size=2, path=1), g(1, 2, 3, a=1, b=2), f(*[1]), f(**{'path': 1})",
        "try:\n    f()\nexcept TypeError:\n    pass",
        "f = lambda: 1\nf()",
        "@(lambda it: lambda: it(1))\ndef h(a): pass\nh()",
    ];
    judge(calls.map(|call| format!("{setup}{call}")));
    assert_eq!(diagnostics(&format!("{setup}f(pth=1)"))[0].candidates[0], "path");
}

#[test]
fn a_message_says_what_to_write() {
    for (script, advice) in [
        ("fs.read_text('a').text()", "drop the parentheses"),
        ("tracker.list_issues().issues[0].title()", "drop the parentheses"),
        ("fs.read_text('a').text['id']", "`json.loads`"),
        ("for issue in tracker.list_issues():\n    issue.number", "loop over one of them"),
        ("json.loads(fs.read_text('a'))", "name one first"),
        ("'a,b'.splt(',')", "no method `splt`"),
        ("import requests", "`http.request(method=\"POST\", …)`"),
        ("csv.Sniffer()", "`csv.parse`"),
    ] {
        let found = diagnostics(script);
        assert!(found.iter().any(|it| it.message.contains(advice)), "{script}\n{found:#?}");
    }
    assert_eq!(diagnostics("'a,b'.splt(',')")[0].candidates[0], "split");
    judge(["class C(str, enum.Enum):\n    A = 'a'\n    def shown(self): return 1\nC.A.shown()"]);
}

#[test]
fn an_http_method_leads_to_the_action_that_takes_one() {
    let inputs = json!({"type": "object", "properties": {"url": {}, "method": {}}});
    let tools = ["http.get", "http.request"].map(|it| json!({"name": it, "inputSchema": inputs}));
    let found = diagnostics_of(Catalog::from_tools(&tools).check(file("http.put(url='a')")));
    assert!(found[0].message.ends_with("`http.request(method=\"PUT\", …)`"), "{found:?}");
    assert_eq!(found[0].candidates, ["http.request"]);
}
