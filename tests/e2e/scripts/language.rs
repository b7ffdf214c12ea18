//! The language of scripts: it acts as CPython's does, or is `unsupported`.
//!
//! `language/cases.json` holds what CPython makes of `language/cases.txt`. `UPDATE_GOLDEN=1 make test-all`
//! writes it again.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planhost::{Action, Context, Effect, Failure, Host, Object};
use serde_json::{Map, Value, json};

use super::world::World;
use super::{error_code, run};
use crate::support::{cache_dir, checkout};

/// A host with `echo.read` and `echo.write`, which give their input `x` as `v`, and fail on `bad…`.
struct Echo {
    host: Host,
    writes: Arc<Mutex<Vec<Value>>>,
}

impl Echo {
    async fn new() -> Self {
        let writes = Arc::<Mutex<Vec<Value>>>::default();
        let action = |name: &str, effect| {
            let ports = |name: &str| json!({"type": "object", "required": [name], "properties": {name: {}}});
            let writes = writes.clone();
            let call = move |inputs: Object, _: Context| {
                let x = inputs["x"].clone();
                writes.lock().extend((effect == Effect::Write).then(|| x.to_json()));
                std::future::ready(match x.as_str() {
                    Some(text) if text.starts_with("bad") => Err(Failure::new("failed", text)),
                    _ => Ok(Object::from_iter([("v", x)])),
                })
            };
            Action::dynamic(name, ports("x"), ports("v"), call).effect(effect)
        };
        let builder =
            Host::builder().cache_dir(cache_dir()).action(action("echo.read", Effect::Read));
        let host = builder.action(action("echo.write", Effect::Write)).build().await.unwrap();
        Self { host, writes }
    }

    /// In the form of `reference.py`, which leaves out an exception's message.
    async fn outcome(&self, script: &str) -> Value {
        let report = run(&self.host, script).await;
        let error = report
            .error
            .map(|error| error.message.split(": ").take(2).collect::<Vec<_>>().join(": "));
        let writes = std::mem::take(&mut *self.writes.lock());
        json!({"outputs": planhost::Value::from(report.outputs).to_json(), "writes": writes, "error": error})
    }
}

/// The title and text of each script in a file.
fn scripts(file: &str) -> Vec<(String, String)> {
    let text = format!(
        "\n{}",
        std::fs::read_to_string(checkout("tests/e2e/scripts/language").join(file)).unwrap()
    );
    let parts = text.split("\n## ").skip(1).map(|part| part.split_once('\n').unwrap());
    parts.map(|(title, script)| (title.to_owned(), format!("{script}\n"))).collect()
}

fn stored() -> Map<String, Value> {
    serde_json::from_slice(
        &std::fs::read(checkout("tests/e2e/scripts/language/cases.json")).unwrap(),
    )
    .unwrap()
}

fn python<T: serde::de::DeserializeOwned>(program: &str, args: &[&str], input: &[String]) -> T {
    let mut command = Command::new("python3");
    command.arg(checkout("tests/e2e/scripts/language").join(program)).args(args);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    if !input.is_empty() {
        stdin.write_all(&serde_json::to_vec(input).unwrap()).unwrap();
    }
    drop(stdin);
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

#[tokio::test]
async fn the_cases_give_cpythons_outputs_writes_and_error() {
    let (echo, stored, mut wrong) = (Echo::new().await, stored(), Vec::new());
    for (title, script) in scripts("cases.txt") {
        let found = echo.outcome(&script).await;
        if found != stored[&title] {
            wrong.push(format!("{title}: {found}\nCPython: {}", stored[&title]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
#[ignore = "make test-all"]
fn the_stored_outcomes_are_cpythons() {
    let (titles, scripts): (Vec<_>, Vec<_>) = scripts("cases.txt").into_iter().unzip();
    let found = titles.into_iter().zip(python::<Vec<Value>>("reference.py", &[], &scripts));
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        let lines: Vec<_> =
            found.map(|(title, outcome)| format!("{}: {outcome}", Value::from(title))).collect();
        let text = format!("{{\n{}\n}}\n", lines.join(",\n"));
        return std::fs::write(checkout("tests/e2e/scripts/language/cases.json"), text).unwrap();
    }
    assert_eq!(found.collect::<Map<_, _>>(), stored());
}

/// `PLANHOST_SEED` and `PLANHOST_SCRIPTS` choose other scripts, and more of them.
#[tokio::test]
#[ignore = "make test-all"]
async fn random_control_flow_is_cpythons() {
    let setting = |name, default: &str| std::env::var(name).unwrap_or_else(|_| default.to_owned());
    let (seed, count) = (setting("PLANHOST_SEED", "1"), setting("PLANHOST_SCRIPTS", "30"));
    let scripts: Vec<String> = python("generate.py", &[&seed, &count], &[]);
    let (echo, expected) = (Echo::new().await, python::<Vec<Value>>("reference.py", &[], &scripts));
    assert_eq!(expected.len().to_string(), count);
    for (script, expected) in scripts.iter().zip(expected) {
        assert_eq!(echo.outcome(script).await, expected, "{script}");
    }
}

/// Each title of `refused.txt` is the advice that its script must get.
#[tokio::test]
async fn what_cannot_be_made_right_is_refused_with_advice() {
    let host = Echo::new().await.host;
    let long_loop = format!("for n in range(2):\n{}", "    print(n, n + 1, n + 2)\n".repeat(1000));
    let deep = format!("row = {{}}\nrow{}", ".next".repeat(90));
    let sizes =
        [("move parts of it".to_owned(), long_loop), ("nested too deeply".to_owned(), deep)];
    for (advice, script) in scripts("refused.txt").into_iter().chain(sizes) {
        let rejected = host.check(script.as_str()).expect_err(&script);
        let mut found = rejected.diagnostics().iter();
        assert!(
            found.any(|it| it.code == "unsupported" && it.message.contains(&advice)),
            "{rejected}"
        );
    }
}

#[tokio::test]
async fn await_is_never_needed_and_gather_acts_one_by_one() {
    let echo = Echo::new().await;
    let cases = [
        ("async def main():\n    return echo.read(1).v", json!({"result": 1}), json!([]), None),
        (
            "async def go():\n    echo.write(1)\ngo()\nlen(asyncio.gather(go()))",
            json!({"result": 1}),
            json!([1, 1]),
            None,
        ),
        (
            "await asyncio.gather(echo.write(1), echo.write('bad'), echo.write(2))",
            json!({}),
            json!([1, "bad"]),
            Some("bad"),
        ),
        (
            "keys = {}\nawait asyncio.gather(echo.read('bad'), echo.read(keys['k']))",
            json!({}),
            json!([]),
            Some("bad"),
        ),
        (
            "calls = [echo.write(x) for x in ['bad', 2]]\n\
             results = await asyncio.gather(*calls, return_exceptions=True)\n\
             [r.code if isinstance(r, Exception) else r.v for r in results]",
            json!({"result": ["failed", 2]}),
            json!(["bad", 2]),
            None,
        ),
    ];
    for (script, outputs, writes, error) in cases {
        assert_eq!(
            echo.outcome(script).await,
            json!({"outputs": outputs, "writes": writes, "error": error}),
            "{script}"
        );
    }
}

#[tokio::test]
async fn the_value_comes_from_main_a_return_or_the_last_expression() {
    let echo = Echo::new().await;
    let cases = [
        (
            "def main():\n    return 1\nif __name__ == '__main__':\n    main()",
            json!({"result": 1}),
            json!([]),
            None,
        ),
        (
            "async def main():\n    return 1\nkept = asyncio.run(main())",
            json!({"result": 1}),
            json!([]),
            None,
        ),
        ("try:\n    return 1\nfinally:\n    echo.write(2)", json!({"result": 1}), json!([2]), None),
        (
            "try:\n    sys.exit(0)\nexcept Exception:\n    pass\necho.write(1)",
            json!({}),
            json!([]),
            None,
        ),
        ("echo.write(1)\nsys.exit('no rows')", json!({}), json!([1]), Some("line 2: SystemExit")),
    ];
    for (script, outputs, writes, error) in cases {
        assert_eq!(
            echo.outcome(script).await,
            json!({"outputs": outputs, "writes": writes, "error": error}),
            "{script}"
        );
    }
}

/// A call of `meet` ends only when three are in flight.
#[tokio::test]
async fn reads_overlap_however_they_are_written() {
    let helpers = "def look(n):\n    try:\n        return world.read(f'meet {n}').text\n    except ActionError:\n        return None\n\
                   async def wait(n):\n    async with limit:\n        return await world.read(f'meet {n}')\n\
                   limit = asyncio.Semaphore(3)\n";
    let host = World::new().host().await;
    for calls in [
        "{n: world.read(f'meet {n}').text for n in range(5) if n % 2 == 0}",
        "[world.read(f'meet {a}{b}') for a in 'xyz' for b in [a]]",
        "[r for n in range(3) if (r := world.read('meet')).text]",
        "[look(n) for n in range(3)]",
        "await asyncio.gather(world.read('meet'), world.read('meet'), world.read('meet'))",
        "await asyncio.gather(*[world.read('meet') for _ in range(3)])",
        "await asyncio.gather(*(wait(n) for n in range(3)), return_exceptions=True)",
    ] {
        let script = format!("{helpers}len({calls})");
        let report =
            tokio::time::timeout(Duration::from_secs(120), run(&host, &script)).await.expect(calls);
        assert_eq!(
            planhost::Value::from(report.outputs).to_json(),
            json!({"result": 3}),
            "{calls}"
        );
    }
}

#[tokio::test]
async fn the_stop_cannot_be_swallowed() {
    let attempts = [
        "try:\n    world.read('hang')\nexcept BaseException:\n    world.write('handler')\nfinally:\n    world.write('end')",
        "def wait():\n    try:\n        world.read('hang')\n    finally:\n        return world.write('end')\nwait()",
        "for n in range(2):\n    try:\n        world.read('hang')\n    finally:\n        world.write('end')\n        continue",
        "try:\n    try:\n        world.read('hang')\n    finally:\n        world.write('end')\n        1 / 0\n\
         except ZeroDivisionError:\n    world.write('handler')",
        "class Quiet:\n    def __enter__(self): pass\n    def __exit__(self, *error):\n        return world.write('end')\n\
         with Quiet():\n    world.read('hang')",
        "try:\n    await asyncio.gather(world.read('hang'), return_exceptions=True)\nfinally:\n    world.write('end')",
    ];
    for attempt in attempts {
        let world = World::new();
        let script = format!("{attempt}\nworld.write('after')");
        let report = world.cancel_when_waiting(&world.host().await, &script).await;
        assert_eq!(
            (error_code(&report), world.writes()),
            ("cancelled", vec!["end".to_owned()]),
            "{attempt}"
        );
    }
}

#[tokio::test]
async fn a_name_after_a_dot_reads_a_key_unless_it_is_called() {
    let script = "r = echo.read({'items': [1], 'title': 'a', 'get': 2, 'user': {'port': 3}}).v\n\
                  [r.items, r.title, r.get, r.user.port, r.get('title'), len(r.items())]";
    let outcome = Echo::new().await.outcome(script).await;
    assert_eq!(outcome["outputs"], json!({"result": [[1], "a", 2, 3, "a", 4]}));
}

#[tokio::test]
async fn a_generator_that_calls_can_be_an_input_or_an_output() {
    let echo = Echo::new().await;
    let script = "def made(*xs):\n    for x in xs:\n        yield echo.write(x).v\n\
                  try:\n    kept = echo.write([made(1)]).v\nexcept KeyError:\n    pass\n";
    let found = echo.outcome(&format!("{script}[kept, made(2)]")).await;
    let outputs = json!({"result": [[[1]], [2]]});
    assert_eq!(found, json!({"outputs": outputs, "writes": [1, [[1]], 2], "error": null}));
    assert_eq!(echo.outcome(&format!("{script}[made('bad')]")).await["error"], "bad");
}

#[tokio::test]
async fn an_input_that_cannot_be_sent_hides_no_earlier_failure() {
    let found = Echo::new().await.outcome("[echo.read(x) for x in [1, 'bad', len]]").await;
    assert_eq!(found["error"], "bad");
}
