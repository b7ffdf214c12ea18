//! The graph of a plan together with its tasks, its actions and its stores.

use super::stores::{Moment, Stores};
use crate::CatalogEntry;
use crate::flow::graph::{Call, Graph, Net, Node, Results};
use crate::flow::handover::{Entrance, Handover};
use crate::ir::Program;

pub(super) struct Linked<'a> {
    pub net: Net,
    /// The plan is the first.
    pub instances: Vec<Instance<'a>>,
    pub calls: Vec<LinkedCall<'a>>,
    /// Each action that is called, once.
    pub actions: Vec<CatalogEntry>,
    /// The nodes that lead from what goes into a call to its outputs, each with its action.
    pub gates: Vec<(usize, Node)>,
    pub stores: Stores,
    pub entrances: Entrances,
}

/// What runs the plan.
#[derive(Clone, Copy)]
pub(super) enum Caller<'a> {
    /// It is the outermost plan.
    None,
    Known(&'a Handover),
    Unknown,
}

/// The nodes by which data gets into a nested plan. See [`Entrance`].
#[derive(Default)]
pub(super) struct Entrances {
    pub text: Node,
    pub inputs: Node,
    pub when: Node,
    pub stop: Node,
    pub afterwards: Node,
    /// One for each of [`Handover::flows`].
    pub handed: Vec<Node>,
}

/// The plan, or one call's copy of a task.
pub(super) struct Instance<'a> {
    pub program: &'a Program,
    pub graph: &'a Graph,
    /// Index into [`Linked::calls`].
    pub caller: Option<usize>,
    /// Added to each node of `graph`.
    pub offset: usize,
    /// For each of the program's actions, its index in [`Linked::actions`].
    pub actions: Vec<usize>,
    /// For each call of `graph`, how many were linked once it and its tasks were.
    pub ends: Vec<usize>,
}

pub(super) struct LinkedCall<'a> {
    pub instance: usize,
    pub call: &'a Call,
    /// Index into [`Linked::actions`].
    pub action: usize,
    pub results: Results,
    /// All that goes in.
    pub inside: Node,
    pub when: Node,
    pub stop: Node,
    pub is_handled: bool,
    pub is_cleanup: bool,
    /// Until when it sees the stores.
    pub moment: Moment,
}

impl Instance<'_> {
    pub fn node(&self, local: Node) -> Node {
        if local == Node::CLEAN { local } else { local.plus(self.offset) }
    }
}

impl Linked<'_> {
    /// All that may decide how the plan ends.
    pub fn failure(&self) -> Node {
        self.instances[0].node(self.instances[0].graph.everything)
    }

    /// The index of the first linked call that comes after `moment`.
    pub fn position_of(&self, moment: Moment) -> usize {
        match moment {
            Moment::Before(position) => position,
            Moment::After { instance, calls } => {
                let ends = &self.instances[instance].ends;
                ends[calls.min(ends.len()) - 1]
            }
            Moment::End => self.calls.len(),
        }
    }
}

impl Entrances {
    pub fn new(net: &mut Net, stores: &mut Stores, caller: Caller<'_>) -> Self {
        let flows = match caller {
            Caller::None => return Self::default(),
            Caller::Known(handover) => &handover.flows[..],
            Caller::Unknown => &[],
        };
        let [text, inputs, when, stop, afterwards] = [(); 5].map(|()| net.node());
        let handed = flows.iter().map(|handed| match &handed.entrance {
            Entrance::Text => text,
            Entrance::Inputs => inputs,
            Entrance::When => when,
            Entrance::Stop => stop,
            Entrance::Store(name) => stores.earlier_contents(net, name),
            Entrance::Afterwards => afterwards,
        });
        Self { text, inputs, when, stop, afterwards, handed: handed.collect() }
    }
}
