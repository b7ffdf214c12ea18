//! An outline, and the plan that grows from it phase by phase.

use planhost_plan::ActionList;
use planhost_plan::text::one_line;
use serde_json::{Map, Value};

use crate::Error;

/// Each phase costs a conversation, so a runaway outline must not be followed.
pub(crate) const MAX_PHASES: usize = 12;

#[derive(Debug)]
pub(crate) struct Phase {
    pub number: usize,
    pub goal: String,
}

#[derive(Debug)]
pub(crate) struct Outline {
    /// Never empty.
    pub phases: Vec<Phase>,
    /// The phases that are done, as a checked plan.
    pub checked: Option<ActionList>,
    joined: Value,
    current: usize,
}

impl Outline {
    pub fn read(phases: &Value) -> Result<Self, Error> {
        let phase = |(item, number)| {
            Some(Phase { number, goal: text_of(item, &["goal", "description", "title", "name"])? })
        };
        let phases: Option<Vec<_>> =
            phases.as_array().and_then(|items| items.iter().zip(1..).map(phase).collect());
        match phases {
            Some(phases) if (1..=MAX_PHASES).contains(&phases.len()) => {
                Ok(Self { phases, checked: None, joined: Value::Null, current: 0 })
            }
            _ => Err(Error::malformed(format!(
                "`phases` must be an array of 1 to {MAX_PHASES} strings"
            ))),
        }
    }

    pub fn current(&self) -> &Phase {
        &self.phases[self.current]
    }

    pub fn is_at_last(&self) -> bool {
        self.current + 1 == self.phases.len()
    }

    /// Moves on from a phase that is not the last.
    pub fn complete_phase(&mut self, joined: Value, checked: &ActionList) {
        self.joined = joined;
        self.checked = Some(checked.clone());
        self.current += 1;
    }

    /// One plan of the phases that are done, followed by `phase`.
    pub fn joined_with(&self, phase: Value) -> Result<Value, Error> {
        let phase: Map<_, _> = match phase {
            Value::Object(keys) => {
                keys.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect()
            }
            steps => Map::from_iter([("steps".into(), steps)]),
        };
        if !phase.get("steps").is_some_and(Value::is_array) {
            return Err(Error::malformed("a phase must list its steps under `steps`"));
        }
        let mut plan = self.joined.as_object().cloned().unwrap_or_default();
        for (key, later) in phase {
            match (plan.entry(&key).or_insert(Value::Null), later) {
                // What was acquired last is released first.
                (Value::Array(earlier), Value::Array(later)) if key == "finally" => {
                    drop(earlier.splice(..0, later))
                }
                (Value::Array(earlier), Value::Array(later)) => earlier.extend(later),
                (Value::Object(earlier), Value::Object(later)) => earlier.extend(later),
                (absent @ Value::Null, later) => *absent = later,
                (Value::Array(_) | Value::Object(_), later) if !later.is_null() => {
                    return Err(Error::malformed(format!(
                        "`{key}` must have the same form as in earlier phases"
                    )));
                }
                _ => {}
            }
        }
        Ok(plan.into())
    }
}

/// An item of a list that models write as a string, or as an object with one of `keys`.
pub(crate) fn text_of(item: &Value, keys: &[&str]) -> Option<String> {
    let text = item.as_str().or_else(|| keys.iter().find_map(|key| item[key].as_str()))?;
    Some(one_line(text, 2000)).filter(|text| !text.is_empty())
}
