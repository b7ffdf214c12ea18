//! The graph of a JSON plan.

use crate::call::Trigger;
use crate::flow::graph::{Call, Graph, Node, Place, Results, What};
use crate::ir::{Arg, Condition, Expr, Program, Root, Segment, Step};

/// In a longer `for_each` array that is written out, the fields of `$item` are not told apart.
const MAX_PROJECTED: usize = 64;

pub(super) fn graph(program: &Program) -> Graph {
    let mut is_handled: Vec<bool> =
        program.steps.iter().map(|step| step.continue_on_error || step.background).collect();
    for condition in program.steps[..program.first_finally].iter().flat_map(|step| &step.when) {
        if let Condition::Failed(step) = condition {
            is_handled[*step] = true;
        }
    }
    let mut builder = Builder {
        program,
        graph: Graph::new(program.inputs.len()),
        steps: Vec::with_capacity(program.steps.len()),
        list: None,
        needs: Vec::new(),
        is_in_finally: false,
    };
    builder.graph.calls.reserve(program.steps.len());
    for (index, step) in program.steps.iter().enumerate() {
        builder.step(index, step, is_handled[index] || index >= program.first_finally);
    }
    builder.outputs();
    builder.graph
}

struct Builder<'p> {
    program: &'p Program,
    graph: Graph,
    steps: Vec<Ended>,
    /// The current step's `for_each`, and its value.
    list: Option<(&'p Expr, Node)>,
    /// What decides whether the steps that were referred to have a value.
    needs: Vec<Node>,
    is_in_finally: bool,
}

/// What later steps can learn of one.
#[derive(Clone, Copy, Default)]
struct Ended {
    results: Results,
    when: Node,
    /// What decides whether it has outputs, in a run that goes on.
    presence: Node,
    /// For a `for_each`: what decides the length of its arrays, and where they hold `null`.
    layout: Node,
    /// For a `for_each`: its array.
    items: Node,
}

impl<'p> Builder<'p> {
    fn step(&mut self, index: usize, step: &'p Step, is_handled: bool) {
        let place = Place::Step(index as u32);
        let results = Results::new(&mut self.graph.net, &self.program.actions[step.action]);
        self.steps.push(Ended { results, ..Ended::default() });
        (self.list, self.is_in_finally) = (None, index >= self.program.first_finally);
        step.when.iter().for_each(|condition| self.condition(condition));
        let mut length = Node::CLEAN;
        if let Some(list) = step.for_each.as_deref() {
            let whole = self.value(list);
            self.list = Some((list, whole));
            if !matches!(list, Expr::Array(_)) {
                length = self.graph.net.label(whole, place, What::Repetition);
            }
        }
        let mut call = Call::new(index, step.action, place, results);
        self.arguments(&mut call, &step.args);
        // A call is made only if its `undo` could be.
        let undo = step.undo.as_deref().map(|undo| {
            let results = Results::new(&mut self.graph.net, &self.program.actions[undo.action]);
            let mut call = Call::new(index, undo.action, Place::Undo(index as u32), results);
            self.arguments(&mut call, &undo.args);
            Call { is_undo: true, hook: Some(Trigger::OnFailure), ..call }
        });

        let net = &mut self.graph.net;
        let needs = net.join(self.needs.drain(..));
        let needs = net.label(needs, place, What::Condition);
        let when = net.join([needs, length]);
        let if_fails = |is_seen| if is_seen { results.fails() } else { Node::CLEAN };
        let has_gaps = step.for_each.is_some() && step.continue_on_error;
        self.steps[index] = Ended {
            results,
            when,
            presence: net.join([when, if_fails(is_handled)]),
            layout: net.join([length, if_fails(has_gaps)]),
            items: self.list.map_or(Node::CLEAN, |(_, whole)| whole),
        };
        let follows_until = match step.background {
            true => Some(usize::MAX),
            false => step.for_each.as_ref().map(|_| self.graph.calls.len() + 1),
        };
        let is_cleanup = self.is_in_finally;
        self.graph.calls.push(Call { when, is_handled, is_cleanup, follows_until, ..call });
        if let Some(undo) = undo {
            let when = self.graph.net.join([when, results.fails()]);
            self.graph.calls.push(Call { when, ..undo });
        }
    }

    fn arguments(&mut self, call: &mut Call, args: &'p [Arg]) {
        let (first, ports) =
            (self.graph.arguments.len(), &self.program.actions[call.action].inputs);
        for arg in args {
            match &arg.value {
                Expr::Object(fields) if ports[arg.port].collects_others => {
                    for (name, value) in fields {
                        let node = self.value(value);
                        self.graph.add_argument(Some(name), node, call.place);
                    }
                }
                value => {
                    let node = self.value(value);
                    self.graph.add_argument(Some(&ports[arg.port].name), node, call.place);
                }
            }
        }
        call.arguments = first..self.graph.arguments.len();
    }

    fn condition(&mut self, condition: &'p Condition) {
        match condition {
            Condition::Succeeded(step) | Condition::Failed(step) => {
                self.need(*step);
                self.needs.push(self.steps[*step].results.fails());
            }
            Condition::Holds(flag) => {
                let flag = self.value(flag);
                self.needs.push(flag);
            }
            Condition::Not(inner) => self.condition(inner),
            Condition::All(all) => all.iter().for_each(|inner| self.condition(inner)),
        }
    }

    fn need(&mut self, step: usize) {
        self.needs.push(self.steps[step].presence);
        // Any failure may have kept that step from running.
        if self.is_in_finally && step < self.program.first_finally {
            self.needs.push(self.graph.everything);
        }
    }

    fn value(&mut self, expr: &'p Expr) -> Node {
        match expr {
            Expr::Literal(_) => Node::CLEAN,
            Expr::Ref(root, path) => self.reference(*root, path),
            Expr::Template(parts) | Expr::Array(parts) => self.join(parts, Self::value),
            Expr::Object(fields) => self.join(fields, |builder, (_, value)| builder.value(value)),
            Expr::First(options) => self.join(options, Self::value_or_absence),
        }
    }

    fn join<T>(&mut self, parts: &'p [T], mut value: impl FnMut(&mut Self, &'p T) -> Node) -> Node {
        parts.iter().fold(Node::CLEAN, |joined, part| {
            let part = value(self, part);
            self.graph.net.join([joined, part])
        })
    }

    /// For a place where it shows whether `expr` has a value.
    fn value_or_absence(&mut self, expr: &'p Expr) -> Node {
        let known = self.needs.len();
        let value = self.value(expr);
        let needs = self.graph.net.join(self.needs.drain(known..));
        self.needs.push(needs);
        self.graph.net.join([value, needs])
    }

    fn reference(&mut self, root: Root, path: &'p [Segment]) -> Node {
        let (Root::Output { step, .. }
        | Root::Result(step)
        | Root::Error(step)
        | Root::Failed(step)) = root
        else {
            return match (root, self.list) {
                (Root::Input(input), _) => self.graph.inputs[input],
                (Root::Item, Some((Expr::Array(items), _))) if items.len() <= MAX_PROJECTED => {
                    self.join(items, |builder, item| builder.part(item, path))
                }
                (Root::Item, Some((_, whole))) => whole,
                _ => Node::CLEAN,
            };
        };
        self.need(step);
        let Ended { results, when, layout, items, .. } = self.steps[step];
        let value = match root {
            Root::Output { port, .. } => results.output(port),
            Root::Result(_) => self.all_outputs(step),
            Root::Error(_) => self.graph.net.join([results.error(), when]),
            _ => self.graph.net.join([results.error(), when, items]),
        };
        self.graph.net.join([value, layout])
    }

    /// The part of `expr` at `path`.
    fn part(&mut self, expr: &'p Expr, path: &'p [Segment]) -> Node {
        let inner = match (expr, path.first()) {
            (Expr::Object(fields), Some(Segment::Field(name))) if fields.len() <= MAX_PROJECTED => {
                fields.iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
            }
            (Expr::Array(items), Some(Segment::Index(index))) => items.get(*index),
            _ => return self.value(expr),
        };
        inner.map_or(Node::CLEAN, |inner| self.part(inner, &path[1..]))
    }

    fn all_outputs(&mut self, step: usize) -> Node {
        let ports = self.program.actions[self.program.steps[step].action].outputs.len();
        let results = self.steps[step].results;
        self.graph.net.join((0..ports).map(|port| results.output(port)).chain([results.unlisted()]))
    }

    fn outputs(&mut self) {
        // They count only if the plan succeeds, and then no step was cut short.
        (self.list, self.is_in_finally) = (None, false);
        self.graph.outputs = match &self.program.outputs {
            Some(outputs) => outputs.iter().map(|(_, it)| self.value_or_absence(it)).collect(),
            None => vec![self.last_result(); self.program.output_ports.len()],
        };
    }

    /// The outputs of the last step that succeeds.
    fn last_result(&mut self) -> Node {
        let result = self.graph.net.node();
        let is_skippable =
            |step: &Step| !step.when.is_empty() || step.continue_on_error || step.background;
        let steps = &self.program.steps;
        let may_skip = steps.iter().any(is_skippable) || self.program.has_finally();
        let first = if may_skip { 0 } else { steps.len().saturating_sub(1) };
        for step in first..steps.len() {
            let (outputs, ended) = (self.all_outputs(step), self.steps[step]);
            for part in [outputs, ended.presence, ended.layout] {
                self.graph.net.edge(part, result);
            }
        }
        result
    }
}
