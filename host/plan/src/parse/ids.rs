//! Which step an id or a number means.

use std::cell::Cell;
use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::json::{Json, Kind};
use crate::diagnostic::{Code, Log};
use crate::source::Span;
use crate::text::Quoted;

/// A name as the plan wrote it.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// A mention of a step, and the step that it means.
#[derive(Clone, Copy)]
pub(crate) struct StepName<'a> {
    pub name: Name<'a>,
    pub target: Target,
    /// Repeats a mention that is checked elsewhere, so its faults are not reported again.
    pub is_repeat: bool,
}

impl<'a> StepName<'a> {
    pub fn new(name: Name<'a>, target: Target) -> Self {
        Self { name, target, is_repeat: false }
    }

    /// Reports that no step has this name; `earlier` are the ids that could have been meant.
    pub fn report_unknown<'i>(
        self,
        earlier: impl DoubleEndedIterator<Item = &'i str>,
        log: &mut Log,
    ) {
        /// A bound on the search keeps the cost of a fault the same in a plan of any length.
        const MAX_SEARCHED: usize = 2048;
        let Name { text, span } = self.name;
        let hint = if text == "0" { "; numbering starts at 1" } else { "" };
        log.error(Code::UnknownStep, span, format_args!("there is no step {}{hint}", Quoted(text)))
            .candidates(text, || earlier.rev().take(MAX_SEARCHED));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Step(usize),
    /// The first and the last of several steps with this id.
    Duplicate(usize, usize),
    Unknown,
    /// A fault that is already reported.
    Reported,
}

type Targets<K> = IndexMap<K, Target, RandomState>;

#[derive(Default)]
pub(crate) struct StepIds<'a> {
    ids: Targets<&'a str>,
    /// The place in `ids` of the one that was found last.
    last_found: Cell<usize>,
    /// The steps' own numbers.
    numbers: Targets<u64>,
    /// For each entry of the plan, its step, unless it is a `conditional`, and whether the position is its id.
    positions: Vec<Option<(usize, bool)>>,
}

impl<'a> StepIds<'a> {
    pub(super) fn with_capacity(steps: usize) -> Self {
        Self { positions: Vec::with_capacity(steps), ..Self::default() }
    }

    pub(super) fn skip_position(&mut self) {
        self.positions.push(None);
    }

    /// The position, from 1, of the next entry.
    pub(super) fn next_position(&self) -> usize {
        self.positions.len() + 1
    }

    /// Registers a step, and returns whether its id and its number were still free.
    pub(super) fn add(&mut self, step: usize, id: Option<&'a str>, number: Option<u64>) -> bool {
        let position = self.next_position() as u64;
        if id.is_some() && self.ids.capacity() == 0 {
            self.ids.reserve(self.positions.capacity());
        }
        let taken = match id {
            Some(id) => claim(&mut self.ids, id, step) || self.named_by_position(id).is_some(),
            None => self.ids.contains_key(position.to_string().as_str()),
        };
        self.positions.push(Some((step, id.is_none())));
        !(number.is_some_and(|number| claim(&mut self.numbers, number, step)) || taken)
    }

    fn at_position(&self, position: u64) -> Option<(usize, bool)> {
        *self.positions.get(usize::try_from(position).ok()?.checked_sub(1)?)?
    }

    fn named_by_position(&self, id: &str) -> Option<usize> {
        self.at_position(as_number(id)?).and_then(|(step, is_id)| is_id.then_some(step))
    }

    /// Whether a step has this very id.
    pub fn contains(&self, id: &str) -> bool {
        self.ids.contains_key(id) || self.named_by_position(id).is_some()
    }

    pub fn find(&self, id: &str) -> Target {
        let by_number = || as_number(id).map_or(Target::Unknown, |number| self.numbered(number));
        self.named(id).unwrap_or_else(by_number)
    }

    /// Tries the id after the last one found before hashing. Plans mostly refer to steps in order,
    /// and in a long plan a hashed lookup misses the processor's cache.
    fn named(&self, id: &str) -> Option<Target> {
        let next = self.last_found.get() + 1;
        let (place, target) = match self.ids.get_index(next) {
            Some((name, target)) if *name == id => (next, target),
            _ => self.ids.get_full(id).map(|(place, _, target)| (place, target))?,
        };
        self.last_found.set(place);
        Some(*target)
    }

    fn numbered(&self, number: u64) -> Target {
        let by_position = || match self.at_position(number) {
            Some((step, is_id)) if is_id || self.numbers.is_empty() => Target::Step(step),
            _ => Target::Unknown,
        };
        self.numbers.get(&number).copied().unwrap_or_else(by_position)
    }

    /// Reads a value that stands for a step: its id, or its number.
    pub(super) fn mention(&self, json: Json<'a>, log: &mut Log) -> StepName<'a> {
        let text = json.as_str().unwrap_or(json.written());
        let target = match json.kind() {
            Kind::String => match self.find(text) {
                Target::Unknown => ["ref:", "steps."]
                    .iter()
                    .find_map(|prefix| text.strip_prefix(prefix))
                    .map_or(Target::Unknown, |id| self.find(id)),
                found => found,
            },
            Kind::Number => match json.as_count().and_then(|number| self.numbers.get(&number)) {
                Some(numbered) => *numbered,
                None => self.find(text),
            },
            _ => {
                log.error(Code::InvalidPlan, json.span(), "expected a step's id or number");
                Target::Reported
            }
        };
        StepName::new(Name { text, span: json.span() }, target)
    }
}

/// Gives `key` to `step`, and tells whether another step has it too.
fn claim<K: Eq + Hash>(table: &mut Targets<K>, key: K, step: usize) -> bool {
    match table.entry(key) {
        Entry::Vacant(free) => {
            free.insert(Target::Step(step));
            false
        }
        Entry::Occupied(mut taken) => {
            if let Target::Step(first) | Target::Duplicate(first, _) = *taken.get() {
                taken.insert(Target::Duplicate(first, step));
            }
            true
        }
    }
}

pub(super) fn as_number(id: &str) -> Option<u64> {
    (id == "0" || id.starts_with(|first| matches!(first, '1'..='9'))).then(|| id.parse().ok())?
}

/// Letters of any script, with their marks, digits, `_` and `-`.
pub(crate) fn is_id_character(character: char) -> bool {
    // Combining accents, and the signs of Indic and Southeast Asian scripts, of which not all count as letters.
    let is_mark = || matches!(character, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{109f}' | '\u{1780}'..='\u{17d3}');
    character.is_alphanumeric()
        || matches!(character, '_' | '-' | '\u{3099}' | '\u{309a}')
        || is_mark()
}
