//! Compares scripts with CPython.
//!
//! Each `.txt` file holds scripts, each under a line `## title`. The `.json` file beside it holds
//! CPython's outputs for them, which `UPDATE_GOLDEN=1 make test-all` writes again.
//!
//! | Folder | Holds |
//! |---|---|
//! | `snippets/` | What a model writes for data and API work, written before the library was. |
//! | `later/` | More of that, written once the library was finished. |
//! | `edges/` | The corners of the parts that the prelude supplies. |

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use planhost::{CheckOptions, Host, PlanSyntax};
use serde_json::{Map, Value};

use crate::support::{cache_dir, checkout};

fn here(path: &str) -> PathBuf {
    checkout("tests/e2e/scripts/python").join(path)
}

/// The title and text of each script in a file.
fn scripts(file: &Path) -> Vec<(String, String)> {
    let text = format!("\n{}", std::fs::read_to_string(file).unwrap());
    let parts = text.split("\n## ").skip(1).map(|part| part.split_once('\n').unwrap());
    parts.map(|(title, script)| (title.to_owned(), format!("{script}\n"))).collect()
}

fn files(folder: &str) -> Vec<PathBuf> {
    let paths = here(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "txt")).collect()
}

fn stored(file: &Path) -> Map<String, Value> {
    serde_json::from_slice(&std::fs::read(file.with_extension("json")).unwrap()).unwrap()
}

/// With the standard plugins, since some share a module's name.
async fn host() -> Host {
    let mut options = CheckOptions::default();
    options.syntax = Some(PlanSyntax::Python);
    let builder = Host::builder().standard_plugins().check_options(options);
    builder.cache_dir(cache_dir()).build().await.unwrap()
}

/// The outputs of a script, or the messages with which it is `unsupported`.
async fn outputs(host: &Host, script: &str) -> Result<Value, String> {
    match host.check(script) {
        Ok(list) => {
            let mut report = serde_json::to_value(host.run(&list).await).unwrap();
            let part = if report["error"].is_null() { "outputs" } else { "error" };
            Ok(report[part].take())
        }
        Err(rejected) if rejected.diagnostics().iter().any(|it| it.code == "unsupported") => {
            Err(rejected.to_string())
        }
        Err(rejected) => Ok(rejected.to_string().into()),
    }
}

/// As text, in which the order of keys counts, and `1` is not `1.0`.
fn exactly(value: &Value) -> String {
    value.to_string()
}

/// Asserts that no script of a folder is wrong. Gives how many ran, and how many were `unsupported`.
async fn compare(folder: &str) -> (usize, usize) {
    let host = host().await;
    let (mut ran, mut refused, mut wrong) = (0, 0, Vec::new());
    for file in files(folder) {
        let expected = stored(&file);
        for (title, script) in scripts(&file) {
            match outputs(&host, &script).await {
                Ok(found) if exactly(&found) == exactly(&expected[&title]) => ran += 1,
                Ok(found) => wrong.push(format!("{title}: {found}\nCPython: {}", expected[&title])),
                Err(reason) => {
                    println!("{title}: {reason}");
                    refused += 1;
                }
            }
        }
    }
    println!("{folder}: {ran} ran, {refused} unsupported, {} wrong", wrong.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    (ran, refused)
}

#[tokio::test]
async fn snippets_give_cpythons_result_and_few_are_unsupported() {
    for (folder, least) in [("snippets", 300), ("later", 55)] {
        let (ran, refused) = compare(folder).await;
        assert!(ran >= least && refused * 20 <= ran + refused, "{ran} ran, {refused} unsupported");
    }
}

#[tokio::test]
async fn the_supplied_library_agrees_in_its_corners() {
    let (ran, refused) = compare("edges").await;
    assert!(ran > 0 && refused == 0);
}

/// Each title of `unsupported.txt` is the advice that its script must get.
#[tokio::test]
async fn what_is_missing_is_refused_with_advice() {
    let host = host().await;
    for (advice, script) in scripts(&here("unsupported.txt")) {
        let reason = outputs(&host, &script).await.expect_err(&script);
        assert!(reason.contains(&advice), "no {advice:?} in:\n{reason}");
    }
}

#[tokio::test]
async fn every_listed_name_has_a_value() {
    let names =
        std::fs::read_to_string(checkout("host/plan/src/script/library/names.txt")).unwrap();
    let host = host().await;
    let mut faults = Vec::new();
    for entry in names.replace("\n ", " ").lines() {
        let (module, members) = entry.split_once(':').unwrap();
        let prefix = if module == "builtins" { String::new() } else { format!("{module}.") };
        let uses = members.split_whitespace().map(|member| format!("value = {prefix}{member}\n"));
        // A few are refused as values, such as `super`.
        let accepted = uses.filter(|it| module != "__future__" && host.check(it.as_str()).is_ok());
        let found = outputs(&host, &format!("{}'all'\n", accepted.collect::<String>())).await;
        if found != Ok(serde_json::json!({"result": "all"})) {
            faults.push(format!("{module}: {found:?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn python<T: serde::de::DeserializeOwned>(program: &str, args: &[&str], input: &[String]) -> T {
    let mut command = Command::new("python3");
    command.arg(here(program)).args(args).env("TZ", "UTC");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    if !input.is_empty() {
        stdin.write_all(&serde_json::to_vec(input).unwrap()).unwrap();
    }
    drop(stdin);
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "make test-all"]
fn the_stored_outputs_are_cpythons() {
    for file in ["snippets", "later", "edges"].into_iter().flat_map(files) {
        let (titles, scripts): (Vec<_>, Vec<_>) = scripts(&file).into_iter().unzip();
        let found = titles.into_iter().zip(python::<Vec<Value>>("reference.py", &[], &scripts));
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            let lines = found.map(|(title, outputs)| format!("{}: {outputs}", Value::from(title)));
            let text = format!("{{\n{}\n}}\n", lines.collect::<Vec<_>>().join(",\n"));
            std::fs::write(file.with_extension("json"), text).unwrap();
            continue;
        }
        let stored = stored(&file);
        for (title, outputs) in found {
            assert_eq!(exactly(&outputs), exactly(&stored[&title]), "{title}");
        }
    }
}

/// `PLANHOST_SEED` and `PLANHOST_SCRIPTS` choose other scripts, and more of them.
#[tokio::test]
#[ignore = "make test-all"]
async fn random_scripts_give_cpythons_result() {
    let setting = |name, default: &str| std::env::var(name).unwrap_or_else(|_| default.to_owned());
    let (seed, count) = (setting("PLANHOST_SEED", "1"), setting("PLANHOST_SCRIPTS", "30"));
    let scripts: Vec<String> = python("generate.py", &[&seed, &count], &[]);
    let expected: Vec<Value> = python("reference.py", &[], &scripts);
    let host = host().await;
    let (mut compared, mut wrong) = (0, Vec::new());
    for (script, expected) in scripts.iter().zip(expected) {
        let found = outputs(&host, script).await.unwrap();
        assert!(found["result"].is_array(), "{found}\n{script}");
        let cases = script.lines().filter(|line| line.starts_with("    attempt("));
        for (index, case) in cases.enumerate() {
            let (found, expected) = (&found["result"][index], &expected["result"][index]);
            compared += 1;
            if found != expected {
                wrong.push(format!("{case}\n{found}\nCPython: {expected}"));
            }
        }
    }
    println!("{compared} expressions, {} wrong", wrong.len());
    assert!(compared > 0 && wrong.is_empty(), "{}", wrong.join("\n\n"));
}
