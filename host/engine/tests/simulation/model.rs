//! Random plans, and a world in which the order of calls shows.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const EFFECTS: [&str; 3] = ["pure", "read", "write"];

pub struct Plan {
    pub steps: Vec<Step>,
    pub first_finally: usize,
}

/// What a random plan may have.
#[derive(Clone, Copy)]
pub struct Shape {
    pub max_steps: usize,
    /// How deep its tasks nest.
    pub depth: u32,
    pub retries: bool,
}

pub struct Step {
    /// For a task, the widest of its steps'.
    pub effect: &'static str,
    pub task: Option<Plan>,
    pub attempts: u32,
    pub args: Vec<Arg>,
    pub when: Vec<When>,
    pub after: Option<usize>,
    pub elements: Option<u64>,
    pub continue_on_error: bool,
    /// Only for pure steps, whose results do not depend on when they run.
    pub background: bool,
    pub fail_percent: u64,
}

pub enum Arg {
    Output(usize),
    OutputOr(usize),
    Error(usize),
}

pub enum When {
    Succeeded(usize),
    Failed(usize),
    NotFailed(usize),
    Flag(usize),
}

impl Plan {
    pub fn random(rng: &mut Rng, shape: Shape) -> Self {
        let first_finally = rng.usize(1..=shape.max_steps);
        let mut steps: Vec<Step> = Vec::new();
        for index in 0..first_finally + rng.usize(0..3) {
            let mut some = |most| {
                (0..rng.usize(0..=most))
                    .filter(|_| index > 0)
                    .map(|_| (rng.usize(..index), rng.u8(..8)))
                    .collect::<Vec<_>>()
            };
            let args = some(2).into_iter().map(|(step, kind)| match kind {
                0 => Arg::Error(step),
                1..=3 => Arg::OutputOr(step),
                _ => Arg::Output(step),
            });
            let args = args.collect();
            let when = some(2).into_iter().filter_map(|(step, kind)| match kind {
                0 => Some(When::Succeeded(step)),
                1 => Some(When::Failed(step)),
                2 => Some(When::NotFailed(step)),
                3 if steps[step].elements.is_none() && steps[step].task.is_none() => {
                    Some(When::Flag(step))
                }
                _ => None,
            });
            let when = when.collect();
            let after = some(1).pop().filter(|(_, kind)| *kind < 2).map(|(step, _)| step);
            let task = (shape.depth > 0 && rng.u8(..5) == 0).then(|| {
                Self::random(rng, Shape { max_steps: 3, depth: shape.depth - 1, ..shape })
            });
            let effect = match &task {
                // The effects' names sort from the narrowest to the widest.
                Some(task) => task.steps.iter().map(|step| step.effect).max().unwrap(),
                None => EFFECTS[rng.usize(..3)],
            };
            steps.push(Step {
                effect,
                task,
                attempts: if shape.retries && rng.u8(..4) == 0 { rng.u32(2..4) } else { 1 },
                args,
                when,
                after,
                elements: (rng.u8(..4) == 0).then(|| rng.u64(..5)),
                continue_on_error: rng.u8(..3) == 0,
                background: effect == "pure" && index < first_finally && rng.u8(..4) == 0,
                fail_percent: [0, 0, 15, 50][rng.usize(..4)],
            });
        }
        Self { steps, first_finally }
    }

    /// `name` is its own as a task, and the start of its tasks' names.
    pub fn to_json(&self, name: &str) -> Value {
        let steps: Vec<_> =
            self.steps.iter().enumerate().map(|(index, step)| step.to_json(name, index)).collect();
        let mut outputs: serde_json::Map<_, _> = (0..self.first_finally)
            .step_by(2)
            .map(|n| (format!("o{n}"), format!("ref:s{n}.value").into()))
            .collect();
        outputs.insert("value".into(), "ref:s0.value".into());
        json!({
            "inputs": {"scope": {"type": "string", "default": ""}, "data": {"default": null}},
            "steps": steps[..self.first_finally], "finally": steps[self.first_finally..], "outputs": outputs,
        })
    }
}

impl Step {
    fn to_json(&self, plan: &str, index: usize) -> Value {
        let data = self.args.iter().map(|arg| match arg {
            Arg::Output(n) => json!(format!("ref:s{n}.value")),
            Arg::OutputOr(n) => json!({"$first": [format!("ref:s{n}.value"), "none"]}),
            Arg::Error(n) => json!({"$first": [format!("ref:s{n}.$error.code"), "fine"]}),
        });
        let when = self.when.iter().map(|when| match when {
            When::Succeeded(n) => json!({"succeeded": format!("s{n}")}),
            When::Failed(n) => json!({"failed": format!("s{n}")}),
            When::NotFailed(n) => json!({"not": {"failed": format!("s{n}")}}),
            When::Flag(n) => json!(format!("ref:s{n}.flag")),
        });
        let item = if self.elements.is_some() { json!("ref:$item") } else { json!(0) };
        let data: Value = data.collect();
        let (action, args) = if self.task.is_some() {
            let item = if self.elements.is_some() { "{{ref:$item}}" } else { "0" };
            let scope = format!("{{{{ref:$inputs.scope}}}}s{index}[{item}]/");
            (format!("{plan}_{index}"), json!({"scope": scope, "data": data}))
        } else {
            let args = json!({
                "scope": "ref:$inputs.scope", "step": index, "item": item, "data": data,
                "fail_percent": self.fail_percent,
            });
            (format!("world.{}", self.effect), args)
        };
        let mut step = json!({
            "id": format!("s{index}"), "action": action, "args": args,
            "retry": {"attempts": self.attempts},
            "after": self.after.iter().map(|n| format!("s{n}")).collect::<Value>(),
            "continue_on_error": self.continue_on_error, "async": self.background,
        });
        if !self.when.is_empty() {
            step["when"] = when.collect();
        }
        if let Some(count) = self.elements {
            step["for_each"] = (0..count).collect();
        }
        step
    }
}

#[derive(Deserialize, Serialize, schemars::JsonSchema)]
pub struct Inputs {
    /// The calls of the tasks around it.
    pub scope: String,
    pub step: usize,
    pub item: u64,
    pub data: Vec<Value>,
    pub fail_percent: u64,
}

/// Reads see every write so far, and writes depend on them too.
#[derive(Default, Debug, PartialEq)]
pub struct World {
    /// Writes and hooks, in order.
    pub trail: Vec<String>,
}

#[derive(Clone)]
pub struct Answer {
    pub value: u64,
    /// The failure's code. Every failure may be retried.
    pub error: Option<String>,
    /// A write's entry for the trail.
    pub write: Option<String>,
    /// A write's hook: its entry for the trail, and whether it is an undo.
    pub hook: Option<(String, bool)>,
}

impl World {
    pub fn call(&mut self, effect: &str, inputs: &Inputs, attempt: u32) -> Answer {
        let answer = self.foresee(effect, inputs, attempt);
        self.trail.extend(answer.write.clone());
        answer
    }

    /// What [`call`](Self::call) would answer.
    pub fn foresee(&self, effect: &str, inputs: &Inputs, attempt: u32) -> Answer {
        let seen = if effect == "pure" { &[][..] } else { &self.trail };
        let text = format!("{attempt}{}{seen:?}", json!(inputs));
        let value = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        }) >> 20;
        let name = format!("{}s{}[{}]", inputs.scope, inputs.step, inputs.item);
        let hook = (effect == "write" && !value.is_multiple_of(3))
            .then(|| (format!("hook {name}"), value % 3 == 1));
        Answer {
            value,
            error: (value / 7 % 100 < inputs.fail_percent).then(|| format!("e{value}")),
            write: (effect == "write").then(|| format!("write {name} {value}")),
            hook,
        }
    }
}

pub fn flag(value: u64) -> bool {
    !value.is_multiple_of(4)
}
