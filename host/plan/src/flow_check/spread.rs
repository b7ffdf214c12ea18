//! The sources of a linked plan, and where they arrive.

use smallvec::SmallVec;

use super::explain::{Arrival, Origin};
use super::linked::Linked;
use super::patterns::Named;
use crate::flow::graph::Node;

/// A call among the plan's steps and those of its tasks: each step on the way to it, outermost
/// first, and whether that is the step's `undo`.
pub(super) type CallPath = SmallVec<[(usize, bool); 2]>;

impl<'a> Linked<'a> {
    /// Adds the outputs of the call at this index that are `named`. Its failure may tell of any.
    pub fn add_outputs(
        &'a self,
        index: usize,
        named: &Named<'_>,
        to: &mut Vec<(Node, Origin<'a>)>,
    ) {
        let call = &self.calls[index];
        let (ports, results) = (&self.actions[call.action].def.outputs, call.results);
        let is_whole = named.has_unlisted(ports);
        let failure = [results.error(), results.fails()].into_iter();
        let others = failure.chain(is_whole.then_some(results.unlisted()));
        for (place, port) in ports.iter().enumerate().filter(|(_, port)| named.has(&port.name)) {
            to.push((
                results.output(place),
                Origin::Call(index, (!is_whole).then_some(&*port.name)),
            ));
        }
        to.extend(others.map(|node| (node, Origin::Call(index, None))));
    }

    pub fn add_inputs(&self, to: &mut Vec<(Node, Origin<'a>)>) {
        let plan = &self.instances[0];
        for (input, node) in plan.program.inputs.iter().zip(&plan.graph.inputs) {
            to.push((plan.node(*node), Origin::Input(&input.port.name)));
        }
    }

    /// The inputs of the call at this index that are `named` and that `is_reached` holds for.
    pub fn arrivals(
        &self,
        index: usize,
        named: &Named<'_>,
        is_reached: impl Fn(Node) -> bool,
    ) -> Vec<Arrival<'a>> {
        let call = &self.calls[index];
        let (instance, def) = (&self.instances[call.instance], &self.actions[call.action].def);
        let given = instance.graph.arguments[call.call.arguments.clone()].iter();
        let given = given.map(|it| (it.name.as_deref(), instance.node(it.node), it.place));
        // Whoever wrote a nested plan's text chose its literals too.
        let text = (call.instance == 0).then_some((None, self.entrances.text, call.call.place));
        let reached = given.chain(text).filter(|(_, node, _)| is_reached(*node));
        reached
            .filter_map(|(argument, node, place)| {
                let input = named.input_set_by(argument, def)?;
                Some(Arrival { node, input: Some(input), place, argument })
            })
            .collect()
    }

    /// How what `is_reached` holds for decides whether the call at this index is made, if it does.
    pub fn decision(&self, index: usize, is_reached: impl Fn(Node) -> bool) -> Option<Arrival<'a>> {
        let call = &self.calls[index];
        // Inputs that do not fit their schemas keep a call from being made.
        let inputs = call.is_handled.then_some(call.inside);
        let node = [call.when, call.stop].into_iter().chain(inputs).find(|it| is_reached(*it))?;
        Some(Arrival { node, input: None, place: call.call.place, argument: None })
    }

    /// The call at this index and its callers, innermost first.
    pub fn callers(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |call| self.instances[self.calls[*call].instance].caller)
    }

    pub fn path(&self, index: usize) -> CallPath {
        let steps = self.callers(index).map(|call| self.calls[call].call);
        let mut path: CallPath = steps.map(|call| (call.step, call.is_undo)).collect();
        path.reverse();
        path
    }
}
