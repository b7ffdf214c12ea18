//! Random JSON plans.

use fastrand::Rng;
use serde_json::{Value, json};

struct Writer {
    rng: Rng,
    /// The earlier steps that give a `text`, a `flag`, and a list of texts.
    texts: Vec<String>,
    flags: Vec<String>,
    lists: Vec<String>,
    steps: Vec<String>,
    loops: Vec<String>,
    sinks: usize,
}

/// Each call of the sink has its index among them at the start of its `at`.
pub fn generate(seed: u64) -> String {
    let [texts, flags, lists, steps, loops] = Default::default();
    let mut writer =
        Writer { rng: Rng::with_seed(seed), texts, flags, lists, steps, loops, sinks: 0 };
    let count = writer.rng.usize(3..9);
    let steps: Vec<Value> =
        (0..count).map(|index| writer.step(index, index + 1 == count)).collect();
    let finally: Vec<Value> =
        (count..count + writer.rng.usize(..3)).map(|it| writer.step(it, false)).collect();
    format!("{:#}", json!({"steps": steps, "finally": finally}))
}

impl Writer {
    fn any(&mut self, options: impl Fn(&Self) -> &Vec<String>) -> Option<String> {
        let count = options(self).len();
        let index = self.rng.usize(..count.max(1));
        options(self).get(index).cloned()
    }

    fn text(&mut self, is_in_loop: bool) -> Value {
        let reference = self.any(|it| &it.texts);
        match (self.rng.u8(..12), reference) {
            (0..3, _) if is_in_loop => json!("ref:$item"),
            (3..7, Some(reference)) => json!(reference),
            (7, Some(reference)) => json!(format!("{{{{{reference}}}}}!")),
            (8, Some(reference)) => json!({"$first": [reference, self.text(is_in_loop)]}),
            (9, _) => match self.any(|it| &it.steps) {
                Some(step) => json!({"$first": [format!("ref:{step}.$error.message"), "fine"]}),
                None => json!("a"),
            },
            _ => json!(["a", "b", "", "ab"][self.rng.usize(..4)]),
        }
    }

    fn condition(&mut self) -> Option<Value> {
        Some(match self.rng.u8(..4) {
            0 => json!({"succeeded": self.any(|it| &it.steps)?}),
            1 => json!({"failed": self.any(|it| &it.steps)?}),
            2 => json!({"not": self.condition()?}),
            _ => json!(self.any(|it| &it.flags)?),
        })
    }

    fn sink(&mut self, is_in_loop: bool) -> Value {
        let at = format!("{} {}", self.sinks, if is_in_loop { "{{ref:$index}}" } else { "" });
        self.sinks += 1;
        let (to, body) = (self.text(is_in_loop), self.text(is_in_loop));
        let to = match (self.rng.u8(..12), self.any(|it| &it.loops), self.any(|it| &it.lists)) {
            (0, Some(step), _) => json!(format!("ref:{step}.$failed")),
            (1, _, Some(list)) => json!(list),
            _ => to,
        };
        match self.rng.u8(..6) {
            0 => json!({"action": "forward", "args": {"at": at, "to": to, "body": body}}),
            1 => json!({"action": "send_file", "args": {"at": at}}),
            _ => json!({"action": "sink.send", "args": {"at": at, "to": to, "body": body}}),
        }
    }

    fn step(&mut self, index: usize, is_sink: bool) -> Value {
        let list = match self.rng.u8(..10) {
            0 => Some(json!([self.text(false), self.text(false)])),
            1 => self.any(|it| &it.lists).map(Value::from),
            _ => None,
        };
        let (id, is_loop) = (format!("s{index}"), list.is_some());
        let (one, two) = (self.text(is_loop), self.text(is_loop));
        let (mut step, output) = match if is_sink { 9 } else { self.rng.u8(..10) } {
            0 | 1 => (json!({"action": "source.read"}), "text"),
            2 => (json!({"action": "source.check"}), ""),
            3 => (json!({"action": "words.upper", "args": {"text": one}}), "text"),
            4 => (json!({"action": "words.need", "args": {"text": one}}), "text"),
            5 => (json!({"action": "files.put", "args": {"name": "a", "text": one}}), ""),
            6 => (json!({"action": "files.get", "args": {"name": "a"}}), "text"),
            7 => (json!({"action": "first_of", "args": {"one": one, "two": two}}), "value"),
            _ => (self.sink(is_loop), ""),
        };
        step["id"] = json!(id);
        step["for_each"] = json!(list);
        step["when"] = json!(self.condition().filter(|_| self.rng.u8(..3) == 0));
        step["continue_on_error"] = json!(self.rng.u8(..3) == 0);
        if self.rng.u8(..10) == 0 {
            step["undo"] = self.sink(is_loop);
        }
        if is_loop {
            self.loops.push(id.clone());
        }
        if !output.is_empty() {
            let outputs = if is_loop { &mut self.lists } else { &mut self.texts };
            outputs.push(format!("ref:{id}.{output}"));
        }
        if !is_loop && output == "text" {
            self.flags.push(format!("ref:{id}.flag"));
            self.lists.push(format!("ref:{id}.letters"));
        }
        self.steps.push(id);
        step
    }
}
