//! What each variable holds at the current statement.
//!
//! A branch is run and then taken back, so its cost depends on what it assigns, and not on how many
//! variables there are.

use super::values::Values;
use crate::script::analysis::VariableId;

/// Some variables with their values, ordered by variable.
pub(super) type Assigned<'a> = Vec<(VariableId, Values<'a>)>;

pub(super) struct Branches<'a> {
    values: Vec<Values<'a>>,
    /// What each assignment replaced, since the start of the branches that are open.
    replaced: Vec<(VariableId, Values<'a>)>,
    /// Every assignment so far, on whatever branch.
    history: Vec<(VariableId, Values<'a>)>,
    /// False after `return`, `raise`, `break` and `continue`.
    pub is_reachable: bool,
}

/// A point to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    replaced: usize,
    history: usize,
    pub is_reachable: bool,
}

impl<'a> Branches<'a> {
    pub fn new(variables: usize) -> Self {
        let values = vec![Values::default(); variables];
        Self { values, replaced: Vec::new(), history: Vec::new(), is_reachable: true }
    }

    pub fn reset(&mut self) {
        self.leave_function(Mark { replaced: 0, history: 0, is_reachable: true });
    }

    pub fn get(&self, variable: VariableId) -> &Values<'a> {
        &self.values[variable]
    }

    pub fn set(&mut self, variable: VariableId, values: Values<'a>) {
        self.history.push((variable, values.clone()));
        self.replace(variable, values);
    }

    fn replace(&mut self, variable: VariableId, values: Values<'a>) {
        self.replaced.push((variable, std::mem::replace(&mut self.values[variable], values)));
    }

    pub fn mark(&self) -> Mark {
        let is_reachable = self.is_reachable;
        Mark { replaced: self.replaced.len(), history: self.history.len(), is_reachable }
    }

    /// Goes back to `mark`, and gives what the branch since then has changed, unless it never ends.
    pub fn end_branch(&mut self, mark: Mark) -> Option<Assigned<'a>> {
        let mut changed = Vec::new();
        for (variable, old) in self.replaced.drain(mark.replaced..).rev() {
            changed.push((variable, std::mem::replace(&mut self.values[variable], old)));
        }
        // The sort is stable, so each variable's last value comes first.
        changed.sort_by_key(|(variable, _)| *variable);
        changed.dedup_by_key(|(variable, _)| *variable);
        std::mem::replace(&mut self.is_reachable, mark.is_reachable).then_some(changed)
    }

    pub fn leave_function(&mut self, mark: Mark) {
        for (variable, old) in self.replaced.drain(mark.replaced..).rev() {
            self.values[variable] = old;
        }
        self.history.truncate(mark.history);
        self.is_reachable = mark.is_reachable;
    }

    /// Goes on after whichever of the branches was taken.
    pub fn merge(&mut self, branches: Vec<Option<Assigned<'a>>>) {
        let count = branches.iter().flatten().count();
        self.is_reachable &= count > 0;
        let mut all: Assigned<'a> = branches.into_iter().flatten().flatten().collect();
        all.sort_by_key(|(variable, _)| *variable);
        for same in all.chunk_by(|one, other| one.0 == other.0) {
            let variable = same[0].0;
            let kept =
                if same.len() < count { self.get(variable).clone() } else { Values::default() };
            self.replace(variable, same.iter().fold(kept, |all, (_, values)| all.or(values)));
        }
    }

    /// All that has been assigned since `mark`, on whatever branch.
    pub fn assigned_since(&self, mark: Mark) -> Assigned<'a> {
        joined(self.history[mark.history..].to_vec())
    }

    /// Lets the variables have these values too.
    pub fn widen(&mut self, assigned: &Assigned<'a>) {
        for (variable, values) in assigned {
            self.set(*variable, self.get(*variable).clone().or(values));
        }
    }
}

fn joined(mut all: Assigned<'_>) -> Assigned<'_> {
    all.sort_by_key(|(variable, _)| *variable);
    all.dedup_by(|next, first| {
        let is_same = next.0 == first.0;
        if is_same {
            first.1.join(&next.1);
        }
        is_same
    });
    all
}

/// Adds `new` to `known`, and says whether that has grown.
pub(super) fn grow<'a>(known: &mut Assigned<'a>, new: Assigned<'a>) -> bool {
    let (count, mut has_grown) = (known.len(), false);
    for (variable, values) in new {
        match known[..count].binary_search_by_key(&variable, |(variable, _)| *variable) {
            Ok(index) => has_grown |= known[index].1.join(&values),
            Err(_) => known.push((variable, values)),
        }
    }
    if known.len() > count {
        known.sort_by_key(|(variable, _)| *variable);
    }
    has_grown || known.len() > count
}
