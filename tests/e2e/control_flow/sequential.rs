//! Parallel speed, sequential meaning: random plans, in random finishing orders, against an interpreter.

// The engine's simulation has the model. Here it meets the real driver.
#[path = "../../../host/engine/tests/simulation/interpreter.rs"]
mod interpreter;
#[path = "../../../host/engine/tests/simulation/model.rs"]
mod model;

use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;
use planhost::{Action, Context, Effect, Failure, Host, Limits, Trigger};

use self::interpreter::{Meaning, interpret};
use self::model::{EFFECTS, Inputs, Plan, Shape, World, flag};
use crate::api::rig::checked;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Outputs {
    value: u64,
    flag: bool,
}

struct Stage {
    world: World,
    delays: Rng,
    in_flight: usize,
    overlapped: bool,
}

/// On one thread, a number of yields is a delay that a seed reproduces.
async fn dawdle(stage: &Mutex<Stage>) {
    let yields = stage.lock().delays.u8(..12);
    for _ in 0..yields {
        tokio::task::yield_now().await;
    }
}

async fn act(
    effect: &str,
    stage: Arc<Mutex<Stage>>,
    inputs: Inputs,
    context: Context,
) -> Result<Outputs, Failure> {
    stage.lock().in_flight += 1;
    dawdle(&stage).await;
    let answer = stage.lock().world.call(effect, &inputs, 1);
    if let Some((entry, undo)) = answer.hook {
        let stage = stage.clone();
        context.defer(
            "hook",
            if undo { Trigger::OnFailure } else { Trigger::Always },
            move || async move {
                stage.lock().world.trail.push(entry);
                Ok(())
            },
        )?;
    }
    dawdle(&stage).await;
    let mut stage = stage.lock();
    stage.in_flight -= 1;
    stage.overlapped |= stage.in_flight > 0;
    answer.error.map_or(Ok(Outputs { value: answer.value, flag: flag(answer.value) }), |code| {
        Err(Failure::new(code, ""))
    })
}

async fn host(stage: &Arc<Mutex<Stage>>, concurrency: u64) -> Host {
    let mut builder = Host::builder().limits(Limits::default().concurrency(concurrency));
    for (name, effect) in EFFECTS.into_iter().zip([Effect::Pure, Effect::Read, Effect::Write]) {
        let stage = stage.clone();
        let action = Action::typed(&format!("world.{name}"), move |inputs, context| {
            act(name, stage.clone(), inputs, context)
        });
        builder = builder.action(action.effect(effect));
    }
    builder.build().await.unwrap()
}

#[tokio::test]
async fn a_run_means_what_its_steps_mean_one_by_one() {
    let stage = Arc::new(Mutex::new(Stage {
        world: World::default(),
        delays: Rng::with_seed(1),
        in_flight: 0,
        overlapped: false,
    }));
    let hosts = [host(&stage, 64).await, host(&stage, 64).await, host(&stage, 2).await];
    let (mut failed, mut overlapped) = (0, 0);
    for seed in 0..1000 {
        let plan = Plan::random(
            &mut Rng::with_seed(seed),
            Shape { max_steps: 9, depth: 0, retries: false },
        );
        let (expected, list) = (interpret(&plan), checked(&hosts[0], plan.to_json("plan")));
        for (round, host) in hosts.iter().enumerate() {
            let report = host.run(&list).step_outputs(round == 0).await;
            let world = std::mem::take(&mut stage.lock().world);
            assert_eq!(
                Meaning::of(&report, world, &expected),
                expected,
                "seed {seed}: {}",
                plan.to_json("plan")
            );
            assert_eq!(report.succeeded(), expected.culprit.is_none());
        }
        failed += usize::from(expected.culprit.is_some());
        overlapped += usize::from(std::mem::take(&mut stage.lock().overlapped));
    }
    assert!(
        (200..800).contains(&failed) && overlapped > 300,
        "a poor sample: {failed} failed, {overlapped} overlapped"
    );
}
