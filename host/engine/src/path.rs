//! The address of one attempt in a run.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

/// A step of one plan, one element of its `for_each`, or one call at a script's call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Unit {
    pub step: usize,
    pub element: Option<usize>,
}

/// Names one attempt at one call, and stays the same when the run is resumed.
///
/// `2[5]#1/0#3` is attempt 3 at step 0 of the task that element 5 of step 2 called. Paths sort in plan
/// order, each right before those inside it. The empty path stands for the run itself.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallPath(SmallVec<[(Unit, u32); 1]>);

/// One copy of memory, where the derived clone would go through the levels one by one.
impl Clone for CallPath {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl CallPath {
    /// The call of the task that this one is inside, or the empty path.
    #[must_use]
    pub fn parent(&self) -> Self {
        Self(SmallVec::from_slice(&self.0[..self.depth().saturating_sub(1)]))
    }

    /// 1 for a step of the outermost plan, and one more for each task around it.
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// The step of the outermost plan that this call belongs to.
    pub fn outermost_step(&self) -> Option<usize> {
        self.0.first().map(|(unit, _)| unit.step)
    }

    /// Which element of a `for_each` the call is for.
    pub fn element(&self) -> Option<usize> {
        self.unit().element
    }

    /// From 1.
    pub fn attempt(&self) -> u32 {
        self.0.last().map_or(0, |(_, attempt)| *attempt)
    }

    /// Another attempt at the same call.
    #[must_use]
    pub fn with_attempt(&self, attempt: u32) -> Self {
        let mut path = self.clone();
        if let Some((_, last)) = path.0.last_mut() {
            *last = attempt;
        }
        path
    }

    /// Without `fmt`, which would be a good part of what journaling a call costs.
    fn spell(&self, with_attempts: bool) -> String {
        let (mut text, mut digits) = (String::with_capacity(16), itoa::Buffer::new());
        for (level, (unit, attempt)) in self.0.iter().enumerate() {
            if level > 0 {
                text.push('/');
            }
            text += digits.format(unit.step);
            if let Some(element) = unit.element {
                text.extend(["[", digits.format(element), "]"]);
            }
            if with_attempts {
                text.extend(["#", digits.format(*attempt)]);
            }
        }
        text
    }

    pub(crate) fn unit(&self) -> Unit {
        self.0.last().map_or(Unit { step: 0, element: None }, |(unit, _)| *unit)
    }

    /// The first attempt at `unit` of the plan that this call runs.
    pub(crate) fn child(&self, unit: Unit) -> Self {
        let mut path = self.clone();
        path.0.push((unit, 1));
        path
    }

    pub(crate) fn starts_with(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// The same for all attempts at this call, and at the tasks around it.
    pub(crate) fn without_attempts(&self) -> Self {
        Self(self.0.iter().map(|(unit, _)| (*unit, 0)).collect())
    }
}

/// The alternate form, `{:#}`, leaves out the attempts.
impl fmt::Display for CallPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(!f.alternate()))
    }
}

impl fmt::Debug for CallPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

impl FromStr for CallPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let levels = text.split_terminator('/').map(parse_level).collect::<Option<_>>();
        levels.map(Self).ok_or_else(|| format!("{text:?} is not the path of a call"))
    }
}

fn parse_level(text: &str) -> Option<(Unit, u32)> {
    let (unit, attempt) = text.split_once('#')?;
    let (step, element) = match unit.split_once('[') {
        Some((step, element)) => (step, Some(element.strip_suffix(']')?.parse().ok()?)),
        None => (unit, None),
    };
    Some((Unit { step: step.parse().ok()?, element }, attempt.parse().ok()?))
}

impl Serialize for CallPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.spell(true))
    }
}

impl<'de> Deserialize<'de> for CallPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
