//! Random valid plans, in the canonical spelling and in random others.

use fastrand::Rng;
use serde_json::{Map, Value as Json, json};

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Text,
    Number,
}

type Ports = &'static [(&'static str, Type)];

const ACTIONS: [(&str, Ports, Ports); 4] = [
    ("fs.read_text", &[("path", Type::Text)], &[("text", Type::Text)]),
    ("fs.write_text", &[("path", Type::Text), ("text", Type::Text)], &[("path", Type::Text)]),
    ("text.stats", &[("text", Type::Text)], &[("words", Type::Number), ("lines", Type::Number)]),
    ("math.add", &[("a", Type::Number), ("b", Type::Number)], &[("result", Type::Number)]),
];

#[derive(Clone)]
enum Argument {
    Literal(Json),
    Output(usize, &'static str),
    Template(usize, &'static str),
}

#[derive(Clone)]
struct Step {
    action: usize,
    args: Vec<Argument>,
    after: Option<usize>,
    /// The step that must have succeeded, or failed.
    when: Option<(usize, bool)>,
}

pub struct Generator {
    pub rng: Rng,
    steps: Vec<Step>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut generator = Self { rng: Rng::with_seed(seed), steps: Vec::new() };
        for index in 0..generator.rng.usize(1..14) {
            let action = generator.rng.usize(..ACTIONS.len());
            let args = ACTIONS[action].1.iter().map(|(_, ty)| generator.argument(*ty)).collect();
            let rng = &mut generator.rng;
            let mut earlier = || rng.choice(0..index).filter(|_| rng.u8(..4) == 0);
            let (after, when) = (earlier(), earlier());
            generator.steps.push(Step {
                action,
                args,
                after,
                when: when.map(|step| (step, rng.bool())),
            });
        }
        generator
    }

    fn argument(&mut self, ty: Type) -> Argument {
        let source = self.rng.choice(0..self.steps.len());
        let output = source
            .and_then(|step| Some((step, self.rng.choice(ACTIONS[self.steps[step].action].2)?)));
        match (output, ty) {
            (Some((step, &(name, given))), _) if given == ty => Argument::Output(step, name),
            (Some((step, &(name, _))), Type::Text) => Argument::Template(step, name),
            (_, Type::Text) => Argument::Literal(json!(self.pick(&[
                "",
                "a.md",
                "``` \"é\"\n// True",
                "</think>{"
            ]))),
            (_, Type::Number) => Argument::Literal(if self.rng.bool() {
                json!(self.rng.i64(..))
            } else {
                json!(self.rng.f64())
            }),
        }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    /// One of the spellings of a key, in any case.
    fn key(&mut self, spellings: &[&'static str]) -> String {
        let key = self.pick(spellings);
        if self.rng.u8(..5) == 0 { key.to_uppercase() } else { key.into() }
    }

    pub fn canonical(&self) -> Json {
        let id = |index: usize| format!("s{index}");
        let step = |(index, step): (usize, &Step)| {
            let (action, inputs, _) = ACTIONS[step.action];
            let args: Json = inputs
                .iter()
                .zip(&step.args)
                .map(|((name, _), arg)| (*name, as_text(arg, "ref:", &id)))
                .collect();
            let mut json = json!({"id": id(index), "action": action, "args": args, "after": Vec::from_iter(step.after.map(id))});
            if let Some((source, succeeded)) = step.when {
                json["when"] = json!({if succeeded { "succeeded" } else { "failed" }: id(source)});
            }
            json
        };
        json!({"steps": self.steps.iter().enumerate().map(step).collect::<Json>()})
    }

    /// The same plan in other words, as a reply.
    pub fn respelled(&mut self) -> String {
        let naming = Naming::pick(&mut self.rng);
        let mut conditionals = Vec::new();
        let mut steps: Vec<Json> = (0..self.steps.len())
            .map(|index| self.respell(index, naming, &mut conditionals))
            .collect();
        steps.extend(conditionals);
        let key = self.key(&["steps", "actions", "action_list", "operations", "plan"]);
        let plan = if self.rng.u8(..5) == 0 {
            json!(steps)
        } else {
            json!({key: steps, "reasoning": "So."})
        };
        let text = if self.rng.bool() {
            plan.to_string()
        } else {
            format!("{plan:#}").replace("\"\n", "\", // more\r\n")
        };
        let wrapping = self.pick(&[
            "@",
            "\u{feff}@",
            "```json\n@\n```",
            "Here's [one]: @ Done.",
            "<think>[{'tool': 'x'}]</think>@",
        ]);
        wrapping.replace('@', &text)
    }

    fn respell(&mut self, index: usize, naming: Naming, conditionals: &mut Vec<Json>) -> Json {
        let step = self.steps[index].clone();
        let (action, inputs, _) = ACTIONS[step.action];
        let mut keys = Map::new();
        match naming {
            Naming::Ids => {
                keys.insert(self.key(&["id", "action_id", "stepId", "step_id"]), naming.of(index))
            }
            Naming::Numbers { .. } => {
                keys.insert(self.key(&["number", "stepNo", "id"]), naming.of(index))
            }
            Naming::Positions => None,
        };
        let action_key =
            self.key(&["action", "operation", "tool", "verb", "actionVerb", "name", "type"]);
        let wraps = action_key.to_lowercase().ends_with("verb");
        let (plugin, bare) = action.split_once('.').unwrap();
        match self.rng.u8(..4) {
            0 => keys.extend([("plugin".into(), json!(plugin)), (action_key, json!(bare))]),
            1 => keys.extend([(action_key, json!(bare.to_uppercase()))]),
            _ => keys.extend([(action_key, json!(action))]),
        }
        let args: Json = inputs
            .iter()
            .zip(&step.args)
            .map(|((name, _), arg)| (*name, self.respell_argument(arg, naming, wraps)))
            .collect();
        let args = if self.rng.u8(..4) == 0 { args.to_string().into() } else { args };
        keys.insert(
            self.key(&["args", "inputs", "with", "parameters", "arguments", "input"]),
            args,
        );
        keys.extend(step.after.map(|source| {
            (self.key(&["after", "depends_on", "dependencies"]), json!([naming.of(source)]))
        }));
        match step.when {
            Some((source, succeeded)) if self.rng.bool() => {
                let branch = if succeeded { "on_success" } else { "on_failure" };
                conditionals.push(json!({"type": "conditional", "condition_step": naming.of(source), branch: [naming.of(index)]}));
            }
            Some((source, succeeded)) => {
                keys.insert(
                    "when".into(),
                    json!([{if succeeded { "succeeded" } else { "failed" }: naming.of(source)}]),
                );
            }
            None => {}
        }
        let mut keys: Vec<_> = keys.into_iter().collect();
        self.rng.shuffle(&mut keys);
        keys.into_iter().collect()
    }

    fn respell_argument(&mut self, argument: &Argument, naming: Naming, wraps: bool) -> Json {
        let id = |index| naming.of(index).to_string().replace('"', "");
        let text = as_text(argument, self.pick(&["ref:", "steps."]), &id);
        match (argument, self.rng.u8(..3)) {
            (Argument::Output(step, name), 0) => {
                let source = self.pick(&["sourceStepId", "sourceStepNo", "sourceStep"]);
                json!({source: naming.of(*step), self.pick(&["outputName", "outputKey"]): name})
            }
            (Argument::Output(step, name), 1) => {
                json!(format!("{{{{ ref:{}[\"{name}\"] }}}}", id(*step)))
            }
            (Argument::Literal(value), 0) => json!({"$literal": value}),
            (_, 1) if wraps => json!({"value": text, "valueType": "any"}),
            _ => text,
        }
    }
}

fn as_text(argument: &Argument, prefix: &str, id: &dyn Fn(usize) -> String) -> Json {
    match argument {
        Argument::Literal(value) => value.clone(),
        Argument::Output(step, name) => json!(format!("{prefix}{}.{name}", id(*step))),
        Argument::Template(step, name) => json!(format!("<{{{{{prefix}{}.{name}}}}}>", id(*step))),
    }
}

#[derive(Clone, Copy)]
enum Naming {
    Ids,
    Positions,
    Numbers { first: usize, gap: usize },
}

impl Naming {
    fn pick(rng: &mut Rng) -> Self {
        let numbers = |first, gap| Self::Numbers { first, gap };
        [Self::Ids, Self::Positions, numbers(0, 1), numbers(1, 1), numbers(10, 10)][rng.usize(..5)]
    }

    fn of(self, index: usize) -> Json {
        match self {
            Self::Ids => json!(format!("s{index}")),
            Self::Positions => json!(index + 1),
            Self::Numbers { first, gap } => json!(first + index * gap),
        }
    }
}
