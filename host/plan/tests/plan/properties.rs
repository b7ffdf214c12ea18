//! What holds for every plan, tried on seeded random ones.

use planhost_plan::{Severity, Source};
use serde_json::json;

use crate::generator::Generator;
use crate::support::{diagnostics, meaning};

#[test]
fn every_spelling_gives_the_same_action_list() {
    for seed in 0..600 {
        let mut generator = Generator::new(seed);
        let respelled = generator.respelled();
        assert_eq!(
            meaning(&respelled),
            meaning(&generator.canonical()),
            "seed {seed}: {respelled}"
        );
    }
}

#[test]
fn one_planted_fault_gives_exactly_its_error() {
    for seed in 0..600 {
        let mut generator = Generator::new(seed);
        let mut plan = generator.canonical();
        let steps = plan["steps"].as_array_mut().unwrap();
        let index = generator.rng.usize(..steps.len());
        let step = &mut steps[index];
        let input = step["args"].as_object().unwrap().keys().next().unwrap().clone();
        let (place, fault, code) = match generator.rng.u8(..if index == 0 { 8 } else { 12 }) {
            0 => (&mut step["action"], json!("no.such"), "unknown-action"),
            1 => (&mut step["unless"], json!(true), "unknown-key"),
            2 => (&mut step["args"]["extra"], json!(1), "unknown-input"),
            3 => (&mut step["args"][&input], json!([]), "invalid-value"),
            4 => (&mut step["args"][&input], json!("ref:gone.text"), "unknown-step"),
            5 => (&mut step["after"], json!([format!("s{index}")]), "forward-reference"),
            6 => (&mut step["retry"], json!({"attempts": 0}), "invalid-plan"),
            7 => {
                let mut args = step["args"].clone();
                args.as_object_mut().unwrap().remove(&input);
                (&mut step["args"], args, "missing-input")
            }
            8 => (&mut step["args"][&input], json!("{{ref:s0.gone}}"), "unknown-output"),
            9 => (&mut step["args"][&input], json!("ref:s0.$error"), "type-mismatch"),
            10 => (&mut step["args"][&input], json!("ref:s0.$error.gone"), "unknown-field"),
            _ => (&mut step["args"][&input], json!("steps.s0"), "implicit-output"),
        };
        *place = fault;
        let errors =
            diagnostics(&plan).into_iter().filter(|found| found.severity == Severity::Error);
        let errors: Vec<_> = errors.map(|found| (found.code, found.step)).collect();
        assert_eq!(errors, [(code.into(), Some(format!("s{index}")))], "seed {seed}: {plan}");
    }
}

#[test]
fn no_bytes_make_the_checker_or_its_messages_panic() {
    const SPLINTERS: [&[u8]; 14] = [
        b"{",
        b"}",
        b"[",
        b"]",
        b"\"",
        b"'",
        b"\\",
        b"\\u",
        b"/*",
        b"{{",
        b"$",
        b"\n",
        "é".as_bytes(),
        b"\xff\xfe",
    ];
    for seed in 0..3000 {
        let mut generator = Generator::new(seed);
        let mut bytes = generator.respelled().into_bytes();
        let rng = &mut generator.rng;
        for _ in 0..rng.u8(1..4) {
            let start = rng.usize(..=bytes.len());
            let noise = if rng.bool() {
                SPLINTERS[rng.usize(..SPLINTERS.len())].to_vec()
            } else {
                vec![rng.u8(..)]
            };
            bytes.splice(start..bytes.len().min(start + rng.usize(..3)), noise);
        }
        let source = Source::from_bytes("plan.json", bytes);
        for diagnostic in diagnostics(source.clone()).iter().take(2) {
            assert!(diagnostic.line <= source.text().split('\n').count(), "seed {seed}");
            assert!(diagnostic.render(&source, false).contains(&*diagnostic.code), "seed {seed}");
        }
    }
}
