//! Scripts, driven through the same orders of events, cancels and crashes as plans are.

use std::collections::BTreeMap;

use fastrand::Rng;
use planhost_engine::{Event, Status};
use planhost_plan::call::Failure;
use planhost_plan::call::interpreter::{Answer, CallError, Request, SiteCall, Turn};
use planhost_plan::{Object, Value};

use crate::driver::{Mishap, Simulated, simulate};
use crate::model::World;
use crate::script::{Script, Statement};
use crate::{check_replay, runs_wanted, setup};

#[test]
fn random_scripts_keep_every_invariant() {
    let mut endings = BTreeMap::<_, u64>::new();
    for seed in 0..runs_wanted() / 30 {
        let mut rng = Rng::with_seed(seed);
        let script = Script::random(&mut rng);
        let (setup, expected) = (setup::of_script(&script.text, &mut rng), one_by_one(&script));
        let events = simulate(&setup, Some(&script), &mut rng, &[]).log.len();
        for round in 0..10 {
            let mishaps = Mishap::random(&mut rng, events);
            let mishaps = if round == 0 { &[][..] } else { &mishaps };
            let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                let run = simulate(&setup, Some(&script), &mut rng, mishaps);
                let length =
                    run.trail_when_cut_short.unwrap_or(expected.len().max(run.trail.len()));
                assert_eq!(run.trail[..length], expected[..length]);
                check_replay(&setup, &run);
                check_cleanup(&script, &script.body, &run);
                run.report.status
            }));
            let status =
                checked.unwrap_or_else(|_| panic!("seed {seed}, {mishaps:?}: {:#?}", script.body));
            *endings.entry(status.to_string()).or_default() += 1;
        }
    }
    assert!(
        endings.len() == 3 && endings.values().all(|count| *count > runs_wanted() / 60),
        "{endings:?}"
    );
}

/// Whatever was taken is released, and a write that ended has had its hook exactly if that was due.
fn check_cleanup(script: &Script, statements: &[Statement], run: &Simulated) {
    let was_made =
        |site: usize| run.trail.iter().any(|it| it.starts_with(&format!("write s{site}[")));
    let events_of = |site| {
        let events = run.log.iter().map(|(_, event, _)| event);
        events
            .filter(move |event| event.call().and_then(|call| call.outermost_step()) == Some(site))
    };
    let succeeded = |site| {
        events_of(site)
            .any(|it| matches!(it, Event::CallEnded { attempt, .. } if attempt.result.is_ok()))
    };
    for statement in statements {
        match statement {
            Statement::Write { site, hook: Some(hook), .. } => {
                let is_void =
                    script.sites[*hook] == "undo" && run.report.status == Status::Succeeded;
                assert_eq!(was_made(*hook), succeeded(*site) && !is_void, "hook {hook}");
            }
            Statement::Hold { take, body, release } => {
                let began = events_of(*release).any(|event| matches!(event, Event::CallStarted(_)));
                assert!(began || !was_made(*take), "{take} was not released");
                check_cleanup(script, body, run);
            }
            Statement::Catch(body) => check_cleanup(script, body, run),
            _ => {}
        }
    }
}

enum Hook {
    Plugin(String),
    Call(SiteCall),
}

/// The trail that a script leaves if its calls are made one by one. It shares no code with the engine.
fn one_by_one(script: &Script) -> Vec<String> {
    let (mut world, mut hooks) = (World::default(), Vec::new());
    let mut turns = vec![Turn { answer: Answer::Start(Object::default()), stop_at: Vec::new() }];
    let succeeded = loop {
        let end = script.take_turns(&turns);
        let answer = match end.result.map(|pause| pause.request) {
            Ok(Request::Calls { calls, .. }) => {
                let mut results = Vec::new();
                for call in calls {
                    if results.last().is_none_or(Result::is_ok) {
                        results.push(make(script.sites[call.site], call, &mut world, &mut hooks));
                    }
                }
                Answer::Results(results)
            }
            Ok(Request::Sleep { .. }) => Answer::Slept,
            Err(_) if end.checkpoints > 0 => {
                turns.last_mut().unwrap().stop_at.push(end.checkpoints);
                continue;
            }
            end => break matches!(end, Ok(Request::Returned(_))),
        };
        turns.push(Turn { answer, stop_at: Vec::new() });
    };
    while let Some((hook, is_undo)) = hooks.pop() {
        match hook {
            _ if is_undo && succeeded => {}
            Hook::Plugin(entry) => world.trail.push(entry),
            Hook::Call(call) => drop(make("write", call, &mut world, &mut hooks)),
        }
    }
    world.trail
}

fn make(
    kind: &str,
    call: SiteCall,
    world: &mut World,
    hooks: &mut Vec<(Hook, bool)>,
) -> Result<Object, CallError> {
    if matches!(kind, "defer" | "undo") {
        hooks.push((Hook::Call(call), kind == "undo"));
        return Ok(Object::default());
    }
    let answer =
        world.call(kind, &serde_json::from_value(Value::from(call.inputs).to_json()).unwrap(), 1);
    if let Some(code) = answer.error {
        world.trail.extend(answer.hook.map(|(entry, _)| entry));
        return Err(CallError { number: 0, failure: Failure::new(code, "").into() });
    }
    hooks.extend(answer.hook.map(|(entry, is_undo)| (Hook::Plugin(entry), is_undo)));
    Ok(Object::from_iter([("value", answer.value.into())]))
}
