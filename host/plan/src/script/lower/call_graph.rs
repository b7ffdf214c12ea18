//! The effects that code can have, as bits, and how they spread from a function to its callers.

use foldhash::HashMap;
use ruff_text_size::TextSize;

use crate::script::analysis::VariableId;

/// Makes a request of the host.
pub(super) const PAUSES: u8 = 1;
/// Calls a `pure` or `read` action.
pub(super) const READS: u8 = 1 << 1;
/// Evaluating it again, or earlier, could be noticed.
pub(super) const CHANGES: u8 = 1 << 2;
pub(super) const CATCHES: u8 = 1 << 3;
/// Runs a function that the script defines with `def`, or one that is not known.
pub(super) const RUNS_FUNCTION: u8 = 1 << 4;
/// Could use up an iterator that a variable holds.
pub(super) const ITERATES: u8 = 1 << 5;
/// Overlaps calls of its own.
pub(super) const OVERLAPS: u8 = 1 << 6;
/// Runs a function that may call itself.
pub(super) const RECURSES: u8 = 1 << 7;

/// Something that can be called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Callee<'a> {
    Variable(VariableId),
    Lambda(TextSize),
    /// Every method of this name.
    Method(&'a str),
    /// Every function that is used as a value.
    Unknown,
}

/// Each callee's own effects, and who calls it.
#[derive(Default)]
pub(super) struct Graph<'a> {
    known: HashMap<Callee<'a>, u8>,
    callers: HashMap<Callee<'a>, Vec<Callee<'a>>>,
}

impl<'a> Graph<'a> {
    pub fn note(&mut self, callee: Callee<'a>, flags: u8) {
        *self.known.entry(callee).or_default() |= flags;
    }

    pub fn link(&mut self, callee: Callee<'a>, caller: Callee<'a>) {
        self.callers.entry(callee).or_default().push(caller);
    }

    /// Takes away each function whose callees are all gone. What stays leads to a cycle.
    fn note_recursion(&mut self) {
        let mut callees = HashMap::<_, usize>::default();
        for caller in self.callers.values().flatten() {
            *callees.entry(*caller).or_default() += 1;
        }
        let mut gone: Vec<_> = self.callers.keys().filter(|it| !callees.contains_key(it)).collect();
        while let Some(callee) = gone.pop() {
            for caller in self.callers.get(callee).into_iter().flatten() {
                let left = callees.entry(*caller).or_default();
                *left = left.saturating_sub(1);
                gone.extend((*left == 0).then_some(caller));
            }
        }
        for (caller, _) in callees.into_iter().filter(|(_, left)| *left > 0) {
            self.note(caller, RECURSES);
        }
    }

    /// The effects of each callee, with those of all that it calls.
    pub fn solve(mut self) -> HashMap<Callee<'a>, u8> {
        self.note_recursion();
        let mut pending: Vec<_> =
            self.known.iter().map(|(callee, flags)| (*callee, *flags)).collect();
        while let Some((callee, flags)) = pending.pop() {
            for caller in self.callers.get(&callee).into_iter().flatten() {
                let known = self.known.entry(*caller).or_default();
                if flags & !*known != 0 {
                    *known |= flags;
                    pending.push((*caller, *known));
                }
            }
        }
        self.known
    }
}
