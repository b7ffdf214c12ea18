//! What each variable holds at the current statement.
//!
//! A branch is run and then taken back, so its cost depends on what it assigns.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Tracer;
use super::heap::CellId;
use super::kinds::{Address, Kind};
use super::values::{ContextId, ObjectId, Value};
use crate::flow::graph::Node;
use crate::script::analysis::{ScopeId, VariableId};

#[derive(Clone, Default)]
pub(super) struct Slot {
    pub value: Value,
    /// It may also be any object that the later rounds of these loops give it. They are read only
    /// when the variable is, which saves most loops a second pass.
    pub carried: SmallVec<[CellId; 2]>,
    /// When it was assigned. Two values that depend on nothing differ only in this.
    pub time: u32,
}

/// How a branch leaves the variables that it assigns.
pub(super) type Changes = Vec<(VariableId, Slot)>;

/// One call of a function, or the top level.
#[derive(Default)]
pub(super) struct Frame {
    pub context: ContextId,
    slots: HashMap<VariableId, Slot>,
    /// What each assignment replaced.
    replaced: Vec<(VariableId, Option<Slot>)>,
    /// Within a `try`, every assignment, even of the branches that were taken back.
    pub history: Option<Changes>,
    pub is_unreachable: bool,
    /// The index of its level.
    pub level: usize,
    pub returned: Value,
    /// What decides which function was called, and so which variables it has captured.
    pub callee: Node,
    /// Its first argument, for `super()`.
    pub receiver: Value,
    pub generator: Option<ObjectId>,
    /// Within a generator expression that runs later, that one's scope.
    pub lazy_scope: Option<ScopeId>,
}

impl Frame {
    pub fn new(context: ContextId, level: usize, callee: Node) -> Self {
        Self { context, level, callee, ..Self::default() }
    }

    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    pub fn set(&mut self, variable: VariableId, slot: Slot) {
        if let Some(history) = &mut self.history {
            history.push((variable, slot.clone()));
        }
        let before = self.slots.insert(variable, slot);
        self.replaced.push((variable, before));
    }

    pub fn apply(&mut self, changes: Changes) {
        changes.into_iter().for_each(|(variable, slot)| self.set(variable, slot));
    }

    pub fn slot(&self, variable: VariableId) -> Slot {
        self.slots.get(&variable).cloned().unwrap_or_default()
    }
}

impl Tracer<'_> {
    pub(super) fn changes_since(&mut self, mark: usize) -> Changes {
        let mut variables: Vec<_> = self.frame.replaced[mark..].iter().map(|it| it.0).collect();
        self.work += variables.len();
        variables.sort_unstable();
        variables.dedup();
        variables.into_iter().map(|it| (it, self.frame.slot(it))).collect()
    }

    /// Takes back all since `mark`.
    pub(super) fn go_back(&mut self, mark: usize) {
        let Frame { slots, replaced, is_unreachable, .. } = &mut self.frame;
        for (variable, before) in replaced.drain(mark..).rev() {
            match before {
                Some(slot) => slots.insert(variable, slot),
                None => slots.remove(&variable),
            };
        }
        *is_unreachable = false;
    }

    /// Takes back the branch since `mark`, and says how it ended unless it never does.
    pub(super) fn end_branch(&mut self, mark: usize) -> Option<Changes> {
        let changes = (!self.frame.is_unreachable).then(|| self.changes_since(mark));
        self.go_back(mark);
        changes
    }

    /// Goes on after one of these branches. `choice` decides which.
    pub(super) fn merge(&mut self, mut ends: Vec<Changes>, choice: Node) {
        let count = ends.len();
        if count < 2 {
            self.frame.is_unreachable = count == 0;
            return self.frame.apply(ends.pop().unwrap_or_default());
        }
        let mut all: Changes = ends.into_iter().flatten().collect();
        all.sort_by_key(|(variable, _)| *variable);
        for group in all.chunk_by(|one, other| one.0 == other.0) {
            let (variable, first) = &group[0];
            // The same object may have been changed differently.
            let is_same = first.value.objects.is_empty()
                && first.carried.is_empty()
                && group.len() == count
                && group.iter().all(|(_, slot)| slot.time == first.time);
            match is_same {
                true => self.frame.set(*variable, first.clone()),
                false => self.choose(group, group.len() < count, choice),
            }
        }
    }

    /// Lets each variable hold what it does, or any that it was given in `history`.
    pub(super) fn widen(&mut self, history: &[(VariableId, Slot)], choice: Node) {
        self.work += history.len();
        for group in history.chunk_by(|one, other| one.0 == other.0) {
            self.choose(group, true, choice);
        }
    }

    fn choose(&mut self, options: &[(VariableId, Slot)], may_stay: bool, choice: Node) {
        let variable = options[0].0;
        let mut chosen = if may_stay { self.frame.slot(variable) } else { Slot::default() };
        let nodes = options.iter().map(|(_, option)| option.value.node);
        chosen.value.node = self.graph.net.join(nodes.chain([chosen.value.node, choice]));
        for (_, option) in options {
            self.work += option.value.objects.len();
            chosen.value.objects.include(&option.value.objects);
            for cell in &option.carried {
                if !chosen.carried.contains(cell) {
                    chosen.carried.push(*cell);
                }
            }
        }
        self.set_slot(variable, chosen);
    }

    pub(super) fn set_slot(&mut self, variable: VariableId, slot: Slot) {
        self.frame.set(variable, Slot { time: self.control.tick(), ..slot });
    }

    /// Reads the cells that `is_wanted` holds for into the slot's value.
    pub(super) fn settle(&mut self, slot: &mut Slot, is_wanted: impl Fn(CellId) -> bool) {
        for &cell in slot.carried.iter().filter(|cell| is_wanted(**cell)) {
            slot.value.objects.include(&self.heap.get(cell).objects);
        }
        slot.carried.retain(|cell| !is_wanted(*cell));
    }

    pub(super) fn own_variable(&mut self, variable: VariableId) -> Value {
        let mut slot = self.frame.slot(variable);
        self.settle(&mut slot, |_| true);
        slot.value
    }

    pub(super) fn variable(&mut self, variable: VariableId) -> Value {
        let (known, home) = (&self.analysis.variables[variable], self.home(variable));
        let is_outside = self.frame.lazy_scope.is_some_and(|lazy| known.scope < lazy);
        let value = if home == self.frame.context && !known.is_bound_elsewhere && !is_outside {
            self.own_variable(variable)
        } else {
            self.heap.has_grown |= !std::mem::replace(&mut self.is_shared[variable], true);
            let value = self.get(Address::Variable(home, variable));
            self.with(value, if home == 0 { Node::CLEAN } else { self.frame.callee })
        };
        let Some(path) = &known.import else { return value };
        let imported = self.constant(Kind::Library(path));
        self.either(value, &imported)
    }

    pub(super) fn set_variable(&mut self, variable: VariableId, value: Value) {
        let home = self.home(variable);
        if self.frame.lazy_scope.is_some_and(|lazy| self.analysis.variables[variable].scope < lazy)
        {
            self.lose("a generator expression assigns with `:=`");
        }
        if self.is_shared[variable] {
            let when = self.since(self.functions.born(home), self.newest(&value.objects));
            let (cell, stored) =
                (self.cell(Address::Variable(home, variable)), self.with(value.clone(), when));
            self.add(cell, &stored);
        }
        if home == self.frame.context {
            self.heap.keep(&value.objects);
            self.set_slot(variable, Slot { value, ..Slot::default() });
        }
    }

    fn home(&self, variable: VariableId) -> ContextId {
        self.functions.home(self.frame.context, self.analysis.variables[variable].scope)
    }
}
