//! The calls of one request. They overlap where none of them writes.

use std::collections::{BTreeMap, VecDeque};

use planhost_plan::ir::{Program, Script};
use planhost_plan::{Effect, Object};
use smallvec::SmallVec;

use super::inputs::read_inputs;
use crate::protocol::Unit;
use crate::schedule::{Finished, Next, Start, Terms};

pub(super) struct Batch {
    /// Whether they count against the budget of cleanup.
    pub is_cleanup: bool,
    waiting: VecDeque<(Unit, Object)>,
    /// Those that have started, in order, each with its end once it has one.
    started: SmallVec<[(Unit, Option<Finished>); 1]>,
    /// Their places in `started`.
    in_flight: BTreeMap<Unit, usize>,
    overlaps: bool,
    keep_going: bool,
    /// The first call that is known to make the later ones useless.
    first_failure: Option<usize>,
}

impl Batch {
    pub fn new(
        program: &Program,
        calls: Vec<(Unit, Object)>,
        keep_going: bool,
        is_cleanup: bool,
    ) -> Self {
        let effect = |unit: &Unit| program.actions[program.steps[unit.step].action].effect;
        Self {
            is_cleanup,
            overlaps: calls.iter().all(|(unit, _)| effect(unit) != Effect::Write),
            waiting: calls.into(),
            started: SmallVec::new(),
            in_flight: BTreeMap::new(),
            keep_going,
            first_failure: None,
        }
    }

    /// The next call, if it may start now. A script that `is_stopped` may still register hooks.
    pub fn start(
        &mut self,
        program: &Program,
        script: &Script,
        window: usize,
        is_stopped: bool,
    ) -> Option<Next> {
        let width = if self.overlaps { window } else { 1 };
        if self.in_flight.len() >= width || self.first_failure.is_some() {
            return None;
        }
        let hook_of = |unit: &Unit| script.sites.get(unit.step).and_then(|site| site.hook);
        let (unit, given) =
            self.waiting.pop_front_if(|(unit, _)| !is_stopped || hook_of(unit).is_some())?;
        self.in_flight.insert(unit, self.started.len());
        self.started.push((unit, None));
        let cleanup = self.is_cleanup;
        if let Some(trigger) = hook_of(&unit) {
            return Some(Next::Register { unit, inputs: given, trigger, cleanup });
        }
        let action = &program.actions[program.steps[unit.step].action];
        let repeat_if_cut_off = cleanup && action.effect != Effect::Write;
        let mut terms = Terms { cleanup, repeat_if_cut_off, ..Terms::default() };
        let inputs = read_inputs(action, &given, &mut terms);
        Some(Next::Start(Start { unit, inputs, text_bytes: 0, terms }))
    }

    /// Takes a call's end. Returns the calls in flight that this makes useless.
    pub fn finish(&mut self, unit: Unit, finished: Finished) -> Vec<Unit> {
        let Some(place) = self.in_flight.remove(&unit) else { return Vec::new() };
        let is_fatal = finished.result.is_err() && !self.keep_going;
        self.started[place].1 = Some(finished);
        if !is_fatal || self.first_failure.is_some_and(|earlier| earlier < place) {
            return Vec::new();
        }
        self.first_failure = Some(place);
        let later = self.in_flight.iter().filter(|(_, other)| **other > place);
        later.map(|(unit, _)| *unit).collect()
    }

    pub fn is_in_flight(&self) -> bool {
        !self.in_flight.is_empty()
    }

    /// The calls that would have been made one by one, and whether a stop kept others from starting.
    pub fn take_results(&mut self) -> (SmallVec<[(Unit, Finished); 1]>, bool) {
        let count = self.first_failure.map_or(usize::MAX, |place| place + 1);
        let ended = self.started.drain(..).take(count);
        let ended = ended.filter_map(|(unit, finished)| Some((unit, finished?))).collect();
        (ended, self.first_failure.is_none() && !self.waiting.is_empty())
    }
}
