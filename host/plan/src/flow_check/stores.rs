//! Files, servers and whatever else keeps what a `write` gives it for later calls.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::patterns::{touches, writes};
use crate::flow::graph::{Net, Node};
use crate::{CatalogEntry, Effect, Runs};

/// A nested plan may write to any store. It writes to this one, and every call sees it.
pub(super) const ANY: &str = "$any";

/// The time up to which a call may see what is written.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    /// That of the linked call at this index.
    Before(usize),
    /// When so many calls of an instance's graph have ended.
    After { instance: usize, calls: usize },
    /// The end of the outermost run.
    End,
}

#[derive(Default)]
pub(super) struct Stores {
    all: Vec<Store>,
    places: HashMap<Arc<str>, usize>,
    /// One for each linked action.
    uses: Vec<Use>,
    late_reads: Vec<Read>,
    /// The node of what a call leaves in its stores, with the call's index.
    pub written: Vec<(usize, Node)>,
    /// The node of what a call finds there.
    pub found: Vec<(usize, Node)>,
}

struct Store {
    name: Arc<str>,
    /// For each write, the first call that sees it, and a node for all that has been written so far.
    contents: Vec<(usize, Node)>,
}

#[derive(Default)]
struct Use {
    sees: SmallVec<[usize; 4]>,
    sees_all: bool,
    writes: SmallVec<[usize; 4]>,
}

/// A call that may see writes which are linked after it.
struct Read {
    action: usize,
    moment: Moment,
    is_cleanup: bool,
    node: Node,
}

impl Store {
    fn contents_at(&self, position: usize) -> Node {
        let seen = self.contents.partition_point(|(first, _)| *first <= position);
        self.contents[..seen].last().map_or(Node::CLEAN, |(_, node)| *node)
    }
}

impl Stores {
    fn place(&mut self, name: &str) -> usize {
        *self.places.entry(name.into()).or_insert_with(|| {
            self.all.push(Store { name: name.into(), contents: Vec::new() });
            self.all.len() - 1
        })
    }

    pub fn add_action(&mut self, entry: &CatalogEntry) {
        let mut usage = Use::default();
        if matches!(entry.runs, Runs::NestedPlan) {
            usage.sees_all = true;
            usage.writes.push(self.place(ANY));
        } else if entry.def.effect != Effect::Pure {
            let touches = touches(entry);
            let own = entry.def.name.split_once('.').map_or("", |(plugin, _)| plugin);
            let names = [(own, true), ("$files", touches.files), ("$network", touches.network)];
            usage.sees = names.iter().filter(|it| it.1).map(|it| self.place(it.0)).collect();
            if writes(entry) {
                usage.writes.clone_from(&usage.sees);
            }
            usage.sees.push(self.place(ANY));
        }
        self.uses.push(usage);
    }

    /// The node for what the store held before the plan began. Call this before any write.
    pub fn earlier_contents(&mut self, net: &mut Net, name: &str) -> Node {
        let place = self.place(name);
        let contents = &mut self.all[place].contents;
        if contents.is_empty() {
            contents.push((0, net.node()));
        }
        contents[0].1
    }

    /// What the call at `position` finds in the stores of its action, unless that is surely nothing.
    pub fn read(
        &mut self,
        net: &mut Net,
        (position, action): (usize, usize),
        moment: Moment,
        is_cleanup: bool,
    ) -> Option<Node> {
        let usage = &self.uses[action];
        let is_late = is_cleanup || usage.sees_all || !matches!(moment, Moment::Before(_));
        let is_written = |store: &usize| !self.all[*store].contents.is_empty();
        if !usage.sees_all && !usage.sees.iter().any(|store| is_late || is_written(store)) {
            return None;
        }
        let node = net.node();
        self.found.push((position, node));
        if is_late {
            self.late_reads.push(Read { action, moment, is_cleanup, node });
        } else {
            for (_, contents) in usage.sees.iter().filter_map(|it| self.all[*it].contents.last()) {
                net.edge(*contents, node);
            }
        }
        Some(node)
    }

    pub fn write(&mut self, net: &mut Net, (position, action): (usize, usize), parts: [Node; 2]) {
        if self.uses[action].writes.is_empty() {
            return;
        }
        let written = net.node();
        self.written.push((position, written));
        parts.into_iter().for_each(|part| net.edge(part, written));
        for store in &self.uses[action].writes {
            let contents = &mut self.all[*store].contents;
            let before = contents.last().map_or(Node::CLEAN, |(_, node)| *node);
            contents.push((position + 1, net.join([before, written])));
        }
    }

    /// Gives the late reads their edges, once all is linked. `failure` may cut the plan short, and
    /// `afterwards` is what happens between the end of a nested plan and that of its run.
    pub fn connect_late_reads(
        &self,
        net: &mut Net,
        [failure, afterwards]: [Node; 2],
        position_of: impl Fn(Moment) -> usize,
    ) {
        for read in &self.late_reads {
            let (usage, position) = (&self.uses[read.action], position_of(read.moment));
            let all = 0..if usage.sees_all { self.all.len() } else { 0 };
            for store in usage.sees.iter().copied().chain(all) {
                let contents = self.all[store].contents_at(position);
                net.edge(contents, read.node);
                // Cleanup can tell which of the writes were made.
                if read.is_cleanup && contents != Node::CLEAN {
                    net.edge(failure, read.node);
                }
            }
            if matches!(read.moment, Moment::End) {
                net.edge(afterwards, read.node);
            }
        }
    }

    /// Each store, with what it holds for the call at `position`.
    pub fn contents_at(&self, position: usize) -> impl Iterator<Item = (&Arc<str>, Node)> {
        self.all.iter().map(move |store| (&store.name, store.contents_at(position)))
    }
}
