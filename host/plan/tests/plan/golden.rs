//! One faulty plan for each code, beside what is said about it. `UPDATE_GOLDEN=1` rewrites the latter.

use planhost_plan::{Diagnostic, Source};

use crate::support::{diagnostics, in_crate};

pub fn all_codes() -> Vec<&'static str> {
    let table = include_str!("../../src/diagnostic/code.rs");
    let codes: Vec<&str> =
        table.lines().filter_map(|line| line.split_once(" = \"")?.1.strip_suffix("\",")).collect();
    assert!(codes.contains(&"syntax") && codes.contains(&"missing-grant"));
    codes
}

pub fn faulty_plan(code: &str) -> Source {
    Source::from_bytes(
        "plan.json",
        std::fs::read(in_crate(&format!("tests/golden/{code}.txt"))).unwrap(),
    )
}

#[test]
fn each_code_has_a_plan_that_gives_it_alone() {
    for code in all_codes() {
        let source = faulty_plan(code);
        let found = diagnostics(source.clone());
        let [diagnostic] = &found[..] else { panic!("{code}: {found:#?}") };
        assert_eq!(diagnostic.code, code);

        let json = serde_json::to_string(diagnostic).unwrap();
        let actual = format!("{}\n\n{diagnostic}\n\n{json}\n", diagnostic.render(&source, false));
        let path = in_crate(&format!("tests/golden/{code}.expected"));
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            std::fs::write(&path, &actual).unwrap();
        }
        assert_eq!(
            actual,
            std::fs::read_to_string(path).unwrap(),
            "run with UPDATE_GOLDEN=1 to accept"
        );
    }
}

#[test]
fn a_diagnostic_survives_json_and_still_finds_its_line() {
    let source = faulty_plan("unknown-output");
    let original = diagnostics(source.clone()).remove(0);
    let copy: Diagnostic =
        serde_json::from_value(serde_json::to_value(&original).unwrap()).unwrap();
    assert_eq!(copy, original);
    assert!(copy.render(&source, false).contains("ref:read.Text"));
    assert!(copy.render(&"another text".into(), false).contains("unknown-output"));
}

#[test]
fn places_count_characters_of_the_original_text() {
    let reply = "Voilà:\r\n```\r\n[{'tool': 'core.echo', 'arguments': \"{\\\"value\\\": \\\"é\\\\n{{ref:gone.x}}\\\"}\"}]\r\n```";
    let found = diagnostics(reply).remove(0);
    let line = reply.lines().nth(found.line - 1).unwrap();
    assert!(
        line.chars().skip(found.column - 1).collect::<String>().starts_with("gone.x"),
        "{found}"
    );
}

#[test]
fn nothing_from_a_plan_reaches_the_terminal_as_a_control_character() {
    let source = Source::from_bytes(
        "\x1b[2J.json",
        "[{\"id\": \"\\u001b[1m\", \"action\": \"\x1b]0;x\x07\u{202e}\\n\"}]",
    );
    let found = diagnostics(source.clone());
    assert_eq!(found.len(), 2);
    for diagnostic in found {
        let shown = diagnostic.render(&source, false).replace('\n', "") + &diagnostic.to_string();
        assert!(!shown.contains(planhost_plan::text::is_harmful), "{shown:?}");
    }
}
