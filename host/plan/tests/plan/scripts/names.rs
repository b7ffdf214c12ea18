//! What a script's names mean.

use super::{diagnostics, judge};

#[test]
fn scopes_are_pythons() {
    judge([
        "def f():\n    return later\nlater = 1\nf()",
        "print(«unknown-name|later)\nlater = 1",
        "for i in range(2):\n    if i:\n        print(last)\n    last = i",
        "[x for x in range(3)]\nprint(«unknown-name|x)",
        "[y := x for x in range(3)]\nprint(y)",
        "print(n if (n := 1) else 0)",
        "def f():\n    global made\n    made = 1\nf()\nprint(made)",
        "def f():\n    def g():\n        nonlocal n\n        n += 1\n    n = 0\n    g()",
        "total = 0\ndef f():\n    «unknown-name|total += 1",
        "class A:\n    size = 1\n    twice = size * 2\n    def f(self):\n        return «unknown-name|size",
        "def f(x: Unknown) -> 'Other':\n    y: Whatever[int] = x",
        "try:\n    pass\nexcept ActionError as e:\n    print(e)",
        "match 1:\n    case [a, *b] | {'k': a, **b}:\n        print(a, b)",
        "x = «unknown-name|true",
        "items = []\n«unknown-name|itmes.append(1)",
        "def helper(): pass\n«unknown-name|helpr()",
        "«unknown-name|Counter('ab')",
        "«unsupported|_ph_x = 1",
        "«unsupported|_ph_call(0, {}, False)",
    ]);
}

#[test]
fn modules_need_no_import_and_hide_no_plugin() {
    judge([
        "json.loads(json.dumps(math.floor(1.5)))",
        "import json, math\njson.loads(json.parse(text='1').value)\nmath.add(1, math.pi)",
        "import json as j\nfrom math import floor as down\nj.dumps(down(1.5))",
        "from math import *\nprint(floor(pi))",
        "import urllib.parse\nurllib.parse.quote('a')",
        "from datetime import datetime, UTC\ndatetime.now(UTC)",
        "print(datetime.now(), datetime.datetime.now(), datetime(2020, 1, 2))",
        "import fs\nfrom planhost import core, ActionError\nfrom text import stats\nstats(text='a').words",
        "max = max([1, 2])\nprint(max)",
        "import «unsupported|requests\nrequests.get('x')",
        "«unsupported|requests.get('x')",
        "from json import «unsupported|lodas\nlodas('1')",
        "«unsupported|re.serach('a', 'b')",
        "«unknown-action|json.lodas('1')",
        "«unsupported|open('a.txt')",
        "«unsupported|eval('1')",
    ]);
    assert_eq!(diagnostics("json.lodas('1')")[0].candidates[0], "json.loads");
}

#[test]
fn a_variable_hides_a_plugin_and_the_diagnostic_says_so() {
    let hidden = [
        "text = fs.read_text('a').text\n«unknown-action|text.stats(text=text)",
        "text = 'a'\n«unknown-action|text.find(text=text, pattern='a')",
        "def main():\n    text = «unknown-name|text.join(parts=['a']).text",
    ];
    judge(hidden);
    for script in hidden {
        let unmarked = script.replace("«unknown-action|", "").replace("«unknown-name|", "");
        assert!(diagnostics(&unmarked)[0].message.contains("hides the plugin"));
    }
    judge([
        "text = fs.read_text('a').text\nprint(text.find('a'), text.join(['b']))",
        "text = text.join(parts=['a']).text",
        "def f(text):\n    return text.upper()\ntext.stats(text=f('a'))",
    ]);
}

#[test]
fn nothing_may_hide_a_call() {
    judge([
        "read = «unsupported|fs.read_text",
        "list(map(«unsupported|fs.read_text, ['a']))",
        "getattr(«unsupported|fs, 'read_text')('a')",
        "name = 'fs.list'\ncall(«unsupported|name, dir='.')",
        "later = «unsupported|defer",
        "def f(): pass\ndefer(«unsupported|f)",
        "undo(«unsupported|core.sleep(ms=1))",
        "math.add(«unsupported|*[1, 2])",
    ]);
}
