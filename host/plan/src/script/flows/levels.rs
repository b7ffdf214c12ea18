//! The conditions under which the current code runs.
//!
//! Each open branch, loop, function and `try` is a level. Code runs if every level's test lets it, and
//! nothing has left a level early: by `continue`, `break`, `return` or an exception.
//!
//! A write to an object depends only on the levels that opened after the object was made. That is
//! enough, since a reference gets out of the other levels only as a value that depends on them.

use super::Tracer;
use super::kinds::Fact;
use super::values::ObjectId;
use super::variables::Changes;
use crate::flow::graph::{Node, What};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    /// The whole run. Only a `raise`, an `assert` or an exit counts as leaving it early.
    Run,
    Branch,
    Loop,
    /// One time through a loop.
    Round,
    Function,
    /// With `false`, it handles only `ActionError`.
    Try(bool),
    /// Whatever leaves this level early is noticed, as by a `finally` block.
    Guarded,
    /// Code that runs at an unknown time. With `true`, others can hold the objects that it makes while
    /// it still runs, as with a generator or a recursive function.
    Deferred(bool),
}

pub(super) struct Level {
    pub scope: Scope,
    opened: u32,
    pub test: Node,
    /// What decides whether it has been left by now.
    left_so_far: Node,
    /// What decides whether it is left early anywhere.
    pub left: Node,
    /// What the exceptions say that end here, beyond `left`.
    pub message: Node,
    /// Where the variables stood when a loop began, and how each `break` or `continue` leaves them.
    pub mark: usize,
    pub ends: Vec<Changes>,
}

#[derive(Default)]
pub(super) struct Control {
    pub levels: Vec<Level>,
    clock: u32,
    /// How many levels may catch an exception.
    catchers: usize,
    /// What [`Tracer::when`] gave, until that changes.
    when: Option<Node>,
    /// What decides at which time the current deferred code runs.
    pub timing: Node,
    /// The exceptions that are being handled.
    pub handling: Node,
}

impl Scope {
    fn repeats(self) -> bool {
        matches!(self, Self::Loop | Self::Deferred(_))
    }

    fn catches(self) -> bool {
        matches!(self, Self::Try(_) | Self::Guarded | Self::Deferred(_))
    }
}

impl Control {
    pub fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub fn innermost(&self, scope: Scope) -> Option<usize> {
        self.levels.iter().rposition(|level| level.scope == scope)
    }

    pub fn repeats(&self) -> bool {
        self.levels.iter().any(|level| level.scope.repeats())
    }
}

impl Tracer<'_> {
    /// Runs `follow` in a new level.
    pub(super) fn within<T>(
        &mut self,
        scope: Scope,
        test: Node,
        follow: impl FnOnce(&mut Self) -> T,
    ) -> (T, Level) {
        let left = if scope == Scope::Branch { Node::CLEAN } else { self.graph.net.node() };
        let level = |opened, mark| Level {
            scope,
            opened,
            test,
            left_so_far: Node::CLEAN,
            left,
            message: Node::CLEAN,
            mark,
            ends: Vec::new(),
        };
        let opened = self.control.tick();
        self.control.levels.push(level(opened, self.frame.mark()));
        self.control.catchers += usize::from(scope.catches());
        self.control.when = None;
        let result = follow(self);
        self.control.when = None;
        self.control.catchers -= usize::from(scope.catches());
        let level = self.control.levels.pop().unwrap_or_else(|| level(opened, 0));
        if scope != Scope::Branch {
            self.edge(level.left_so_far, left);
        }
        (result, level)
    }

    /// The conditions of the levels from `first` on. Those that opened before `newest` also count
    /// the exits that are still to come.
    pub(super) fn conditions(&mut self, first: usize, newest: u32) -> Node {
        let mut repeats = false;
        let levels = self.control.levels.get(first..).unwrap_or_default();
        self.work += levels.len() / 4;
        self.graph.net.join(levels.iter().rev().flat_map(|level| {
            repeats |= level.scope.repeats();
            [
                level.test,
                if repeats || level.opened < newest { level.left } else { level.left_so_far },
            ]
        }))
    }

    /// What decides whether the current code runs, in a run that goes on.
    pub(super) fn when(&mut self) -> Node {
        let when = self.control.when.unwrap_or_else(|| self.conditions(1, 0));
        *self.control.when.insert(when)
    }

    /// What decides whether the script has ended itself by now.
    pub(super) fn stop(&self) -> Node {
        let run = &self.control.levels[0];
        if self.control.repeats() { run.left } else { run.left_so_far }
    }

    /// The conditions for a change to what was made at the time `born`. See [`Self::newest`].
    pub(super) fn since(&mut self, born: u32, newest: u32) -> Node {
        let counts = |level: &Level| level.opened > born || level.scope == Scope::Deferred(true);
        let first = self.control.levels.iter().skip(1).position(counts);
        first.map_or(Node::CLEAN, |first| self.conditions(first + 1, newest))
    }

    /// When the last of these was made. An object that gets out of the level that made it may still
    /// be changed there, so it takes that level's later exits along.
    pub(super) fn newest(&self, objects: &[ObjectId]) -> u32 {
        let born = objects.iter().map(|object| self.heap.born(*object));
        born.map(|born| if born == 0 { u32::MAX } else { born }).max().unwrap_or(0)
    }

    /// The current code may leave the level at this index, depending on `cause`.
    pub(super) fn may_leave(&mut self, target: usize, cause: Node) {
        let conditions = self.conditions(target + 1, 0);
        for (index, level) in self.control.levels.iter_mut().enumerate().skip(target) {
            if index == target || level.scope == Scope::Guarded {
                level.left_so_far = self.graph.net.join([level.left_so_far, conditions, cause]);
            }
        }
        self.control.when = None;
    }

    /// The script itself may end the run here.
    pub(super) fn may_end(&mut self) {
        let when = self.when();
        let ends = self.label(when, self.at, What::Ends);
        self.control.levels[0].left_so_far = self.join([self.control.levels[0].left_so_far, ends]);
    }

    /// The level that may catch an exception from here.
    pub(super) fn catcher(&mut self, may_be_from_action: bool) -> Option<usize> {
        if self.control.catchers == 0 {
            return None;
        }
        for (index, level) in self.control.levels.iter().enumerate().rev() {
            match level.scope {
                // Any operation may run deferred code, and that may call an action.
                Scope::Try(false) if !may_be_from_action && !self.heap.holds(Fact::DefersCode) => {}
                Scope::Try(_) | Scope::Guarded => return Some(index),
                Scope::Deferred(_) => return self.heap.holds(Fact::Catches).then_some(index),
                _ => {}
            }
        }
        None
    }

    /// The current operation may fail, depending on `cause`.
    pub(super) fn may_fail(&mut self, cause: Node) {
        if let Some(catcher) = self.catcher(false) {
            self.may_leave(catcher, cause);
        }
    }

    /// An exception of any class may be raised here.
    pub(super) fn may_raise(&mut self, cause: Node, message: Node) {
        if let Some(catcher) = self.catcher(true) {
            self.may_leave(catcher, cause);
            let level = &mut self.control.levels[catcher];
            level.message = self.graph.net.join([level.message, message]);
        }
    }
}
