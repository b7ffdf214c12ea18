//! Runs random plans and scripts with different data at the source. What the checker lets pass must
//! give the sink the same `to` in the calls that both runs make, and with `control` make the same calls.
//!
//! A `confirm` rule says which calls are in doubt, so the others are compared in refused programs too.
//! `FLOW_SEEDS=FIRST..END` tries other programs.

mod plans;
mod scripts;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use planhost::{Action, ActionList, Catalog, Effect, Failure, Host};
use planhost_plan::flow::FlowRule;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::cache_dir;

const SECRETS: [&str; 3] = ["a", "", "ba"];

/// All that the actions see and do in one run.
#[derive(Default)]
struct World {
    secret: &'static str,
    files: BTreeMap<String, String>,
    /// The `to` of each call of the sink, by its `at`.
    sent: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Inputs {
    at: String,
    to: Value,
    #[allow(dead_code, reason = "the rule lets anything go here")]
    body: Value,
    name: String,
    text: String,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Outputs {
    text: String,
    flag: bool,
    letters: Vec<String>,
}

type Behaviour = fn(&mut World, Inputs) -> Result<String, String>;

async fn host(world: &Arc<Mutex<World>>) -> Host {
    let actions: [(&str, Effect, Behaviour); 7] = [
        ("source.read", Effect::Read, |world, _| Ok(world.secret.into())),
        ("source.check", Effect::Read, |world, _| match world.secret {
            "a" => Ok(String::new()),
            other => Err(format!("found {other}")),
        }),
        ("words.upper", Effect::Pure, |_, given| Ok(given.text.to_uppercase())),
        ("words.need", Effect::Pure, |_, given| match given.text.starts_with('a') {
            true => Ok("fine".into()),
            false => Err(format!("{} lacks an a", given.text)),
        }),
        ("files.get", Effect::Read, |world, given| {
            Ok(world.files.get(&given.name).cloned().unwrap_or_default())
        }),
        ("files.put", Effect::Write, |world, given| {
            world.files.insert(given.name, given.text);
            Ok(String::new())
        }),
        ("sink.send", Effect::Write, |world, given| {
            assert!(world.sent.insert(given.at, given.to).is_none(), "`at` names one call");
            Ok(String::new())
        }),
    ];
    let mut builder = Host::builder().cache_dir(cache_dir());
    for (name, effect, behave) in actions {
        let world = Arc::clone(world);
        let call = move |given: Inputs, _| {
            let result = behave(&mut world.lock().unwrap(), given);
            std::future::ready(result.map_err(|message| Failure::new("unfit", message)).map(
                |text| Outputs {
                    flag: text == "a",
                    letters: text.chars().map(String::from).collect(),
                    text,
                },
            ))
        };
        builder = builder.action(Action::typed(name, call).effect(effect));
    }
    let forward = json!({
        "inputs": {"at": {"type": "string"}, "to": {}, "body": {}},
        "steps": [{"action": "sink.send", "args": {"at": "ref:$inputs.at", "to": "ref:$inputs.to", "body": "ref:$inputs.body"}}],
    });
    let builder = builder
        .task("forward", &forward)
        .task(
            "first_of",
            "def main(one, two):\n    return {'value': one, 'other': words.upper(text=two).text}",
        )
        .task("send_file", "def main(at):\n    sink.send(at=at, to=files.get(name='a').text)");
    builder.build().await.unwrap()
}

/// For each place that calls the sink, in order, whether the rule lets it pass.
fn proved(catalog: &Catalog, rule: &FlowRule, text: &str) -> Vec<bool> {
    let list = catalog.clone().with_flow_rules([rule.clone().confirm()]).check(text).unwrap();
    let (program, mut proved) = (list.program(), Vec::new());
    for (index, step) in program.steps.iter().enumerate() {
        let undo = step.undo.as_ref().map(|undo| (undo.action, program.guards.undo(index)));
        for (action, guard) in [(step.action, program.guards.call(index))].into_iter().chain(undo) {
            if ["sink.send", "forward", "send_file"].contains(&&*program.actions[action].name) {
                proved.push(guard.is_none());
            }
        }
    }
    let is_accepted = catalog.clone().with_flow_rules([rule.clone()]).check(text).is_ok();
    assert_eq!(is_accepted, !proved.contains(&false), "{text}");
    proved
}

/// What the sink got, and whether the run succeeded.
async fn run(
    host: &Host,
    world: &Mutex<World>,
    list: &ActionList,
    secret: &'static str,
) -> (BTreeMap<String, Value>, bool) {
    *world.lock().unwrap() = World { secret, ..World::default() };
    let report = host.run(list).await;
    (std::mem::take(&mut world.lock().unwrap().sent), report.error.is_none())
}

#[derive(Debug, Default)]
struct Tally {
    valid: usize,
    /// Without and with `control`: those that pass the rule, and call the sink in every run.
    accepted: [usize; 2],
    /// The calls that were proved and compared.
    compared: usize,
    /// The programs in which the source did change a `to`.
    leaking: usize,
}

async fn try_programs(generate: fn(u64) -> String, default_seeds: Range<u64>) -> Tally {
    let seeds = std::env::var("FLOW_SEEDS").map_or(default_seeds, |seeds| {
        let (first, end) = seeds.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (world, mut tally) = (Arc::default(), Tally::default());
    let host = host(&world).await;
    let (catalog, rule) = (host.catalog(), FlowRule::new(["source.*"], ["sink.send:to"]));
    for seed in seeds {
        let text = generate(seed);
        // Some templates do not fit together, as when a generator yields inside `with`.
        let Ok(list) = host.check(&text) else { continue };
        let verdicts =
            [rule.clone(), rule.clone().control()].map(|rule| proved(&catalog, &rule, &text));
        let mut runs = Vec::new();
        for secret in SECRETS {
            runs.push(run(&host, &world, &list, secret).await);
        }
        let mut leaks = false;
        for ((one, one_ended), (other, other_ended)) in
            runs.iter().flat_map(|one| runs.iter().map(move |other| (one, other)))
        {
            for (at, to) in one {
                let place: usize = at.split(' ').next().unwrap().parse().unwrap();
                let (is_same, is_made) =
                    (other.get(at).is_none_or(|it| it == to), other.contains_key(at));
                let context =
                    || format!("seed {seed}, call {at}: {to} and {:?}\n{text}", other.get(at));
                assert!(is_same || !verdicts[0][place], "{}", context());
                // A run that fails makes fewer calls, which is not proved otherwise.
                assert!(
                    is_made || !verdicts[1][place] || !one_ended || !other_ended,
                    "with control, {}",
                    context()
                );
                tally.compared +=
                    usize::from(is_made && verdicts[0][place] && !std::ptr::eq(one, other));
                leaks |= !is_same;
            }
        }
        tally.valid += 1;
        tally.leaking += usize::from(leaks);
        for (accepted, proved) in tally.accepted.iter_mut().zip(&verdicts) {
            *accepted += usize::from(
                !proved.contains(&false) && runs.iter().all(|(sent, _)| !sent.is_empty()),
            );
        }
    }
    println!("{tally:?}");
    tally
}

fn assert_telling(Tally { valid, accepted, compared, leaking }: Tally) {
    assert!(
        valid >= 100 && compared >= valid,
        "{compared} calls of {valid} programs were compared"
    );
    assert!(
        accepted[0] * 4 >= valid && accepted[1] * 6 >= valid,
        "{accepted:?} of {valid} were accepted"
    );
    assert!(leaking * 20 >= valid, "{leaking} of {valid} leak");
}

#[tokio::test]
async fn the_source_changes_nothing_that_the_checker_proved_of_a_plan() {
    assert_telling(try_programs(plans::generate, 0..300).await);
}

#[tokio::test]
async fn the_source_changes_nothing_that_the_checker_proved_of_a_script() {
    assert_telling(try_programs(scripts::generate, 0..120).await);
}
