//! What depends on what in one plan, whatever the rules are and whatever lies behind its actions.
//!
//! A node stands for a value, or for a decision. An edge says that its start may influence its end.
//! A call has no edge from its inputs to its outputs: `flow_check` adds those, and the stores.

use std::ops::Range;
use std::sync::Arc;

use crate::ActionDef;
use crate::call::Trigger;
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Node(pub u32);

impl Node {
    /// What depends on nothing. No edge starts or ends here.
    pub const CLEAN: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Another of the nodes that were made together with this one.
    pub fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset as u32)
    }
}

/// Nodes and edges, with labels on the nodes that a person would want to be shown.
#[derive(Debug, Default)]
pub(crate) struct Net {
    pub last: Node,
    pub edges: Vec<(Node, Node)>,
    pub labels: Vec<Label>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub node: Node,
    pub place: Place,
    pub what: What,
}

/// A JSON plan keeps no spans, so its places are looked up only when one is shown.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Text(Span),
    Step(u32),
    Undo(u32),
}

/// What happens to data at a label.
#[derive(Clone, Copy, Debug)]
pub(crate) enum What {
    /// The place holds the variable's name.
    Assigned,
    /// The place holds the parameter's name.
    Passed,
    Returned,
    PutInContainer,
    DecidesChange,
    Condition,
    Repetition,
    Caught,
    Ends,
    /// The script does this, which the analysis cannot follow.
    Lost(&'static str),
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub net: Net,
    /// In the order in which they may first be made. A script's site is here once for each way to it.
    pub calls: Vec<Call>,
    pub arguments: Vec<Argument>,
    /// One for each of the plan's inputs.
    pub inputs: Vec<Node>,
    /// One for each of its output ports.
    pub outputs: Vec<Node>,
    /// All that comes into the plan or out of a call, and so may decide how the plan ends.
    pub everything: Node,
    /// What decides whether a script succeeds without getting to its end.
    pub early_success: Node,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub step: usize,
    pub is_undo: bool,
    /// Index into the program's actions.
    pub action: usize,
    pub place: Place,
    /// Indices into [`Graph::arguments`]. Those that depend on nothing are left out.
    pub arguments: Range<usize>,
    /// What decides whether it is made, and how often.
    pub when: Node,
    /// What decides whether the script has ended itself before. No value depends on that.
    pub stop: Node,
    /// What sets its retries and its time limit.
    pub settings: Node,
    pub results: Results,
    /// Whether the plan may go on after it has failed.
    pub is_handled: bool,
    /// Whether it is made even after a failure has cut the other steps short.
    pub is_cleanup: bool,
    pub hook: Option<Trigger>,
    /// If it may be made after later calls: the index of the first one that it cannot follow.
    pub follows_until: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    /// `None` if it may set any input.
    pub name: Option<Arc<str>>,
    pub node: Node,
    pub place: Place,
}

/// The nodes for what a call gives.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Results(pub Node);

impl Results {
    pub fn new(net: &mut Net, action: &ActionDef) -> Self {
        Self(net.nodes(3 + action.outputs.len()))
    }

    /// What its failure says.
    pub fn error(self) -> Node {
        self.0
    }

    /// Whether it fails.
    pub fn fails(self) -> Node {
        self.0.plus(1)
    }

    /// The outputs that the action does not list.
    pub fn unlisted(self) -> Node {
        self.0.plus(2)
    }

    pub fn output(self, port: usize) -> Node {
        self.0.plus(3 + port)
    }
}

impl Net {
    pub fn node(&mut self) -> Node {
        self.nodes(1)
    }

    /// The first of `count` new nodes.
    pub fn nodes(&mut self, count: usize) -> Node {
        let first = self.last.plus(1);
        self.last = self.last.plus(count);
        first
    }

    /// `to` must come from [`node`](Self::node): the result of a join may be one of its parts.
    pub fn edge(&mut self, from: Node, to: Node) {
        debug_assert_ne!(to, Node::CLEAN);
        if from != Node::CLEAN && from != to {
            self.edges.push((from, to));
        }
    }

    /// A node that depends on just these.
    pub fn join(&mut self, parts: impl IntoIterator<Item = Node>) -> Node {
        let mut parts = parts.into_iter().filter(|part| *part != Node::CLEAN);
        let Some(first) = parts.next() else { return Node::CLEAN };
        let Some(second) = parts.find(|part| *part != first) else { return first };
        let joined = self.node();
        self.edges.extend([first, second].into_iter().chain(parts).map(|part| (part, joined)));
        joined
    }

    /// A node that depends on `from`, and shows as a hop.
    pub fn label(&mut self, from: Node, place: Place, what: What) -> Node {
        if from == Node::CLEAN {
            return from;
        }
        let node = self.node();
        self.edges.push((from, node));
        self.labels.push(Label { node, place, what });
        node
    }
}

impl Graph {
    /// A graph without calls for a plan with so many inputs.
    pub fn new(inputs: usize) -> Self {
        let mut net = Net::default();
        let everything = net.node();
        let inputs = (0..inputs).map(|_| net.node()).collect();
        Self { net, inputs, everything, ..Self::default() }
    }

    pub fn add_argument(&mut self, name: Option<&Arc<str>>, node: Node, place: Place) {
        if node != Node::CLEAN {
            self.arguments.push(Argument { name: name.cloned(), node, place });
        }
    }
}

impl Call {
    /// A call without arguments that is surely made.
    pub fn new(step: usize, action: usize, place: Place, results: Results) -> Self {
        Self {
            step,
            is_undo: false,
            action,
            place,
            arguments: 0..0,
            when: Node::CLEAN,
            stop: Node::CLEAN,
            settings: Node::CLEAN,
            results,
            is_handled: false,
            is_cleanup: false,
            hook: None,
            follows_until: None,
        }
    }
}
