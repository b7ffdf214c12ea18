//! Scripts of hostile size and shape, each checked on a stack of 2 MiB.

use super::diagnostics;

fn codes(script: String) -> Vec<String> {
    let check = move || diagnostics(&script).into_iter().map(|it| it.code.into_owned()).collect();
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap()
}

/// The interpreter has lower limits of its own, which make a script `unsupported`.
fn is_read(script: String) -> bool {
    codes(script).iter().all(|code| code == "unsupported")
}

/// What repeats before and after the innermost part, for each way to deepen an expression.
const NESTINGS: [(&str, &str); 16] = [
    ("[", "]"),
    ("{1: ", "}"),
    ("str(", ")"),
    ("core.echo(", ")"),
    ("-", ""),
    ("not ", ""),
    ("", " + 1"),
    ("", " ** 1"),
    ("", ".a"),
    ("", "[0]"),
    ("", "()"),
    ("1 if x else ", ""),
    ("lambda a, b: ", ""),
    ("[a for a in ", "]"),
    ("(", " for a in x)"),
    ("(1, ", " + 1)"),
];

fn nested((before, after): (&str, &str), depth: usize) -> String {
    format!("x = json.loads('1')\ny = {}x{}\n", before.repeat(depth), after.repeat(depth))
}

fn blocks(head: &str, depth: usize) -> String {
    let lines = (0..depth).map(|level| format!("{}{head}\n", " ".repeat(level)));
    format!("x = json.loads('1')\n{}{}core.echo(x)\n", lines.collect::<String>(), " ".repeat(depth))
}

#[test]
fn depth_has_a_limit_up_to_which_every_pass_works() {
    for nesting in NESTINGS {
        let deepest = if nesting.0 == "(1, " { 49 } else { 97 };
        assert_eq!(codes(nested(nesting, 10)), [""; 0], "{nesting:?}");
        assert!(is_read(nested(nesting, deepest)), "{nesting:?}");
        for depth in [101, 3_000] {
            assert_eq!(codes(nested(nesting, depth)), ["too-large"], "{nesting:?} {depth}");
        }
    }
    for head in ["if x:", "for a in x:", "def f():", "while x:"] {
        assert!(is_read(blocks(head, 96) + "print(x)"), "{head}");
        assert_eq!(codes(blocks(head, 1100)), ["too-large"], "{head}");
    }
}

#[test]
fn size_and_branches_have_limits() {
    assert_eq!(codes("x = 1\n".repeat(400_000)), ["too-large"]);
    let chain = |count| format!("x = 1\nif x: pass\n{}", "elif x: core.echo(x)\n".repeat(count));
    assert!(is_read(chain(200)));
    assert_eq!(codes(chain(201)), ["too-large"]);
    assert_eq!(codes(format!("x = [{}]", "[1, -2], ".repeat(5_000))), [""; 0]);
}

#[test]
fn calls_that_multiply_or_go_deep_are_still_followed() {
    let functions = |count: usize, body: fn(usize) -> String| {
        let defs: String =
            (1..count).map(|n| format!("def f{n}(x): return {}\n", body(n - 1))).collect();
        format!("def f0(x): return x\n{defs}r = fs.read_text('a')\nf{}(r)\nr.txet", count - 1)
    };
    assert_eq!(
        codes(functions(25, |n| format!("f{n}(x) or f{n}(x) or f{n}(x)"))),
        ["unknown-output"]
    );
    assert_eq!(codes(functions(1_000, |n| format!("f{n}(x)"))), ["unknown-output"]);
    let deep = |n| format!("{}f{n}(x){}", "str(".repeat(90), ")".repeat(90));
    assert_eq!(codes(functions(10, deep)).last().unwrap(), "unknown-output");
}

#[test]
fn a_script_that_cannot_be_followed_is_accepted_with_a_warning() {
    let shifts: String = (0..40).map(|n| format!("    v{n} = v{}\n", n + 1)).collect();
    let script = format!("v40 = fs.read_text('a')\nfor _ in range(50):\n{shifts}");
    assert_eq!(codes(script), ["unverified-output"]);
}

#[test]
fn every_fault_of_a_long_script_is_reported() {
    let script =
        (0..2_000).map(|n| format!("r{n} = fs.read_text('a')\nif r{n}.txet: v{n} = gone{n}\n"));
    assert_eq!(codes(script.collect()).len(), 4_000);
}
