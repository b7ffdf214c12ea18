//! A script's inputs, and its outputs as a task.

use serde_json::json;

use super::{judge, program};

fn inputs(script: &str) -> Vec<String> {
    let program = program(script);
    let described = program.inputs.iter().map(|input| {
        let default = input.default.as_ref().map_or(String::new(), |it| format!(" = {it}"));
        let mark = if input.port.required { "" } else { "?" };
        format!("{}{mark}: {:#}{default}", input.port.name, input.port.schema)
    });
    described.collect()
}

fn outputs(script: &str) -> String {
    let program = program(script);
    let described = program.output_ports.iter().map(|port| {
        format!("{}{}: {}", port.name, if port.required { "" } else { "?" }, port.schema)
    });
    described.collect::<Vec<_>>().join(", ")
}

#[test]
fn hints_and_defaults_give_the_inputs() {
    let script = "from typing import TypedDict\nLIMIT = 5\n\
        class Row(TypedDict):\n    name: str\n    size: NotRequired[float]\n\
        def main(url: str, rows: list[Row], free, days: int = 30, *, tag: str | None = None, \
        mode: Literal['a', 'b'] = 'a', limit=LIMIT, since: str = None, now=time.time()): pass";
    assert_eq!(
        inputs(script),
        [
            "url: string",
            "rows: array of object {name: string, size?: number}",
            "free: any",
            "days?: integer = 30",
            "tag?: string or null = null",
            r#"mode?: "a" or "b" = a"#,
            "limit?: integer = 5",
            "since?: string or null = null",
            "now?: any",
        ]
    );
    let described = program("def main(a: Annotated[int, 'How many']):\n    'Counts.'");
    assert_eq!(described.inputs[0].port.description, "How many");
    assert_eq!(described.description.as_deref(), Some("Counts."));
    judge(["def main(days: int = «invalid-value|'many'): pass"]);
}

#[test]
fn a_hint_that_json_cannot_fill_is_refused() {
    let types = "from decimal import Decimal as D\n\
        class Colour(enum.Enum):\n    RED = 'red'\n\
        @dataclasses.dataclass\nclass Point:\n    x: int\n\
        class Node(typing.TypedDict):\n    next: 'Node | None'\n    on: datetime.date\n\
        Days = list[datetime.date]\nPRICE = D('1')\n";
    let hints = "Decimal;D;date;datetime.datetime;Path;tuple;tuple[int, int];set[str];Colour;Point;\
        Node;Days;list[date];Decimal | None;Optional[Path];dict[int, str];dict[str, set];\
        'list[date]';Literal[Colour.RED];Annotated[date, 'When'];Unknown";
    judge(hints.split(';').map(|it| format!("{types}def main(a: «unsupported|{it}): pass")));
    let defaults = ["D('1')", "PRICE", "(1, 2)", "[(1, 2)]", "{1}", "{1: 2}", "Colour.RED"];
    judge(defaults.map(|it| format!("{types}def main(a=«unsupported|{it}): pass")));
    let message = super::diagnostics("def main(amount: Decimal): pass").remove(0).message;
    assert!(message.contains("`str`") && message.contains("`Decimal(amount)`"), "{message}");
}

#[test]
fn aliases_and_quoted_hints_give_their_schemas() {
    let script = "from typing import List as L, TypedDict\nNames = L[str]\n\
        class Base(TypedDict):\n    id: int\nclass Row(Base, total=False):\n    next: 'Row'\n\
        def main(a: Names, b: 'int | None', c: Row, d: Any, e: Sequence[int] = (1,), f=2 * 3): pass";
    assert_eq!(
        inputs(script),
        [
            "a: array of string",
            "b: integer or null",
            "c: object {next?: any, id: integer}",
            "d: any",
            "e?: array of integer",
            "f?: any",
        ]
    );
}

#[test]
fn a_script_that_calls_main_has_no_inputs() {
    for call in ["main(1)", "asyncio.run(main(1))", "if __name__ == '__main__':\n    main(1)"] {
        let script = format!("async def main(n):\n    return {{'n': n}}\n{call}");
        assert_eq!((inputs(&script).len(), outputs(&script)), (0, "n: integer".into()), "{call}");
    }
    assert_eq!(inputs("def main(n: int):\n    return n and main(n - 1)"), ["n: integer"]);
}

#[test]
fn the_value_gives_the_outputs() {
    for (script, expected) in [
        ("x = 1", ""),
        ("fs.read_text('a')", "text: string"),
        ("tracker.user('a')", "name: string, email?: string or null"),
        ("return len('a')", "result: integer"),
        ("return fs.list('.').paths", "result: array of string"),
        ("json.loads('1')", "result?: any"),
        ("return {p: 1 for p in fs.list('.').paths}", "result: object"),
        ("print(1)", "printed?: string"),
        (
            "def main():\n    out = {'a': 1}\n    out['b'] = 'x'\n    return out",
            "a: integer, b?: string",
        ),
        (
            "def main(n):\n    if n:\n        return {'a': 1, 'b': 2}\n    return {'a': 3}",
            "a: integer, b?: integer",
        ),
        ("def main(n):\n    if n:\n        return {'a': 1}", "a?: integer"),
        ("def main(n):\n    while True:\n        if n:\n            return {'a': 1}", "a: integer"),
        ("def main():\n    return {'a': 1}\nprint(main())", "a?: integer, printed?: string"),
    ] {
        assert_eq!(outputs(script), expected, "{script}");
    }
}

#[test]
fn the_outputs_allow_what_the_script_really_returns() {
    for (script, value) in [
        ("xs = [1]\nxs.append('a')\nreturn {'out': xs}", json!([1, "a"])),
        (
            "d = {'a': 1, 'b': 2}\ndel d['a']\nd['c'] = None\nreturn {'out': d}",
            json!({"b": 2, "c": null}),
        ),
        ("return {'out': 2 ** -1}", json!(0.5)),
        ("return {'out': (1, 'a')}", json!([1, "a"])),
        ("return {'out': tracker.user('a')}", json!({"name": "a", "email": null})),
        ("r = fs.read_text('a')\nr['text'] = 1\nreturn {'out': r}", json!({"text": 1})),
        ("return {'out': max([], default=None)}", json!(null)),
    ] {
        let port = &program(script).output_ports[0];
        assert!(port.schema.admit(&mut value.into()).is_ok(), "{script}\n{port:?}");
    }
}
