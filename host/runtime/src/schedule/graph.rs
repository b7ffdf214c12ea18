//! What each step waits for.

use planhost_plan::ir::{Condition, Expr, Program, Root, Step};
use planhost_plan::{ActionList, Effect};

/// The order that a plan's references and effects impose.
pub(super) struct Graph {
    /// For each step, the steps that it names.
    needs: Adjacency,
    /// For each step, the steps that name it.
    needed_by: Adjacency,
    /// For each position, the steps that may not start until every step before it has committed.
    gated_at: Adjacency,
}

impl Graph {
    pub fn new(program: &Program) -> Self {
        let count = program.steps.len();
        let (mut edges, mut gates, mut named) =
            (Vec::with_capacity(count), Vec::with_capacity(count), Vec::new());
        let mut after_last_write = 0;
        for (index, step) in program.steps.iter().enumerate() {
            named_by_step(step, &mut named);
            named.sort_unstable();
            named.dedup();
            edges.extend(named.drain(..).map(|needed| (index, needed)));

            let effect = program.actions[step.action].effect;
            let gate = match effect {
                _ if step.background || index >= program.first_finally => index,
                Effect::Pure => 0,
                Effect::Read => after_last_write,
                _ => {
                    after_last_write = index + 1;
                    index
                }
            };
            gates.push((gate, index));
        }
        Self {
            needs: Adjacency::new(count, edges.iter().copied()),
            needed_by: Adjacency::new(count, edges.iter().map(|&(step, needed)| (needed, step))),
            gated_at: Adjacency::new(count + 1, gates.iter().copied()),
        }
    }

    pub fn needs(&self, step: usize) -> &[usize] {
        self.needs.of(step)
    }

    pub fn needed_by(&self, step: usize) -> &[usize] {
        self.needed_by.of(step)
    }

    pub fn gated_at(&self, position: usize) -> &[usize] {
        self.gated_at.of(position)
    }
}

/// For each step, the earliest stage at which it can start. Steps of one stage may overlap.
pub fn stages(list: &ActionList) -> Vec<usize> {
    let program = list.program();
    let graph = Graph::new(program);
    let mut stages = vec![0; program.steps.len()];
    let (mut after_foreground, mut after_all) = (0, 0);
    for (index, step) in program.steps.iter().enumerate() {
        let gate = if index >= program.first_finally { after_all } else { after_foreground };
        graph.gated_at(index).iter().for_each(|&gated| stages[gated] = gate);
        stages[index] = graph
            .needs(index)
            .iter()
            .map(|&needed| stages[needed] + 1)
            .fold(stages[index], usize::max);
        after_all = after_all.max(stages[index] + 1);
        if !step.background {
            after_foreground = after_foreground.max(stages[index] + 1);
        }
    }
    stages
}

/// Lists of steps, one for each key, in two allocations.
struct Adjacency {
    starts: Vec<usize>,
    steps: Vec<usize>,
}

impl Adjacency {
    fn new(
        keys: usize,
        pairs: impl DoubleEndedIterator<Item = (usize, usize)> + ExactSizeIterator + Clone,
    ) -> Self {
        let mut starts = vec![0; keys + 1];
        pairs.clone().for_each(|(key, _)| starts[key] += 1);
        (1..=keys).for_each(|key| starts[key] += starts[key - 1]);
        let mut steps = vec![0; pairs.len()];
        for (key, step) in pairs.rev() {
            starts[key] -= 1;
            steps[starts[key]] = step;
        }
        Self { starts, steps }
    }

    fn of(&self, key: usize) -> &[usize] {
        &self.steps[self.starts[key]..self.starts[key + 1]]
    }
}

/// Adds the steps that `step` names, some perhaps twice.
pub(crate) fn named_by_step(step: &Step, named: &mut Vec<usize>) {
    named.extend(&step.after);
    step.when.iter().for_each(|condition| named_by_condition(condition, named));
    step.args
        .iter()
        .map(|arg| &arg.value)
        .chain(step.for_each.as_deref())
        .for_each(|expr| named_by(expr, named));
}

fn named_by_condition(condition: &Condition, named: &mut Vec<usize>) {
    match condition {
        Condition::Succeeded(step) | Condition::Failed(step) => named.push(*step),
        Condition::Holds(expr) => named_by(expr, named),
        Condition::Not(inner) => named_by_condition(inner, named),
        Condition::All(all) => all.iter().for_each(|inner| named_by_condition(inner, named)),
    }
}

/// Adds the steps that `expr` refers to.
pub(super) fn named_by(expr: &Expr, named: &mut Vec<usize>) {
    match expr {
        Expr::Literal(_) | Expr::Ref(Root::Input(_) | Root::Item | Root::Index, _) => {}
        Expr::Ref(
            Root::Output { step, .. } | Root::Result(step) | Root::Error(step) | Root::Failed(step),
            _,
        ) => {
            named.push(*step);
        }
        Expr::Template(parts) | Expr::Array(parts) | Expr::First(parts) => {
            parts.iter().for_each(|part| named_by(part, named));
        }
        Expr::Object(fields) => fields.iter().for_each(|(_, value)| named_by(value, named)),
    }
}
