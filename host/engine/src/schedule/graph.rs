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
            collect_needed(step, index, &mut named);
            edges.extend(named.drain(..).map(|needed| (index, needed)));

            let effect = program.actions[step.action].effect;
            let gate = match effect {
                _ if step.background || index >= program.first_finally => index,
                // A call with an `undo` has something to take back, whatever it declares.
                Effect::Pure if step.undo.is_none() => 0,
                Effect::Read if step.undo.is_none() => after_last_write,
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
/// Each call site of a script has a stage of its own.
pub fn stages(list: &ActionList) -> Vec<usize> {
    let program = list.program();
    if program.script.is_some() {
        return (0..program.steps.len()).collect();
    }
    let graph = Graph::new(program);
    let mut stages = vec![0; program.steps.len()];
    let (mut after_foreground, mut after_all) = (0, 0);
    for (index, step) in program.steps.iter().enumerate() {
        let gate = if index >= program.first_finally { after_all } else { after_foreground };
        for &gated in graph.gated_at(index) {
            stages[gated] = gate;
        }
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
        for (key, _) in pairs.clone() {
            starts[key] += 1;
        }
        for key in 1..=keys {
            starts[key] += starts[key - 1];
        }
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

/// The steps that the one at `index` names in a reference, `when` or `after`, in plan order.
pub fn needed_steps(list: &ActionList, index: usize) -> Vec<usize> {
    let mut named = Vec::new();
    if let Some(step) = list.program().steps.get(index) {
        collect_needed(step, index, &mut named);
    }
    named
}

/// As [`needed_steps`], into an empty list that can be reused.
fn collect_needed(step: &Step, index: usize, named: &mut Vec<usize>) {
    named.extend(&step.after);
    for condition in &step.when {
        named_by_condition(condition, named);
    }
    for expr in step.args.iter().map(|arg| &arg.value).chain(step.for_each.as_deref()) {
        named_by(expr, named);
    }
    if let Some(undo) = &step.undo {
        for arg in &undo.args {
            named_by(&arg.value, named);
        }
        named.retain(|needed| *needed != index);
    }
    named.sort_unstable();
    named.dedup();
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
