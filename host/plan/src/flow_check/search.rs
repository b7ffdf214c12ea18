//! Which nodes some sources reach, and by which shortest way.

use crate::flow::graph::{Net, Node};

const UNREACHED: u32 = 0;
const BLOCKED: u32 = u32::MAX;

/// The edges of a net, by their start.
pub(super) struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<Node>,
}

pub(super) struct Reach {
    /// For each node, the one that it was reached from. That of a source is itself.
    parents: Vec<u32>,
    /// The nodes that were reached, each after its parent.
    order: Vec<Node>,
}

/// For each node that was reached: its source, and the last node before it that is a hop.
pub(super) struct Ways(Vec<(Node, Node)>);

impl Adjacency {
    pub fn new(net: &Net) -> Self {
        let mut starts = vec![0; net.last.index() + 2];
        for (from, _) in &net.edges {
            starts[from.index()] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut targets = vec![Node::CLEAN; net.edges.len()];
        for (from, to) in net.edges.iter().rev() {
            starts[from.index()] -= 1;
            targets[starts[from.index()] as usize] = *to;
        }
        Self { starts, targets }
    }

    pub fn reach(
        &self,
        sources: impl Iterator<Item = Node>,
        blocked: impl Iterator<Item = Node>,
    ) -> Reach {
        let mut parents = vec![UNREACHED; self.starts.len()];
        blocked.for_each(|node| parents[node.index()] = BLOCKED);
        let mut order: Vec<Node> = sources.collect();
        order.iter().for_each(|node| parents[node.index()] = node.0);
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            next += 1;
            let edges = self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize;
            for &target in &self.targets[edges] {
                if parents[target.index()] == UNREACHED {
                    parents[target.index()] = node.0;
                    order.push(target);
                }
            }
        }
        Reach { parents, order }
    }
}

impl Reach {
    pub fn has(&self, node: Node) -> bool {
        !matches!(self.parents[node.index()], UNREACHED | BLOCKED)
    }

    pub fn ways(&self, is_hop: impl Fn(Node) -> bool) -> Ways {
        let mut ways = vec![(Node::CLEAN, Node::CLEAN); self.parents.len()];
        for &node in &self.order {
            let parent = Node(self.parents[node.index()]);
            let (source, last_hop) = ways[parent.index()];
            ways[node.index()] = match parent == node {
                true => (node, Node::CLEAN),
                false => (source, if is_hop(parent) { parent } else { last_hop }),
            };
        }
        Ways(ways)
    }
}

impl Ways {
    pub fn source(&self, node: Node) -> Node {
        self.0[node.index()].0
    }

    /// `node`, and then the hops before it, backwards.
    pub fn back_from(&self, node: Node) -> impl Iterator<Item = Node> {
        let earlier = |node: &Node| Some(self.0[node.index()].1).filter(|it| *it != Node::CLEAN);
        std::iter::successors(Some(node), earlier)
    }
}
