//! Puts a way through the linked graph into words, hop by hop.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::linked::Linked;
use super::patterns::INPUTS;
use super::places::Places;
use super::search::{Reach, Ways};
use crate::flow::graph::{Label, Node, Place, What};
use crate::flow::handover::Handed;
use crate::flow::{Flow, Hop};
use crate::ir::Program;
use crate::source::Span;
use crate::text::Quoted;

/// Of a longer way, only the source and the last hops are shown.
const MAX_HOPS: usize = 12;

pub(super) const READ_BACK: &str = "may be read back by";

/// Why a node is a source.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// A linked call, and the output if the rule names one.
    Call(usize, Option<&'a str>),
    /// A linked call of a nested plan, which may call any source.
    Nested(usize),
    Input(&'a str),
    Handed(&'a Handed),
    /// Nothing is known of the plan that runs this nested one.
    UnknownCaller,
}

/// What some sources reach.
pub(super) struct Spread<'a> {
    pub reach: Reach,
    sources: Vec<(Node, Origin<'a>)>,
    ways: OnceCell<(Ways, HashMap<u32, Origin<'a>>)>,
}

/// Where data arrives at a call.
pub(super) struct Arrival<'a> {
    pub node: Node,
    /// `None` if the data only decides whether the call is made.
    pub input: Option<String>,
    pub place: Place,
    /// The name under which the plan gives the input.
    pub argument: Option<&'a str>,
}

#[derive(Clone, Copy)]
enum Mark<'a> {
    /// In the instance at this index.
    Label(usize, &'a Label),
    Inside(usize),
    Written(usize),
    Found(usize),
}

pub(super) struct Explainer<'a> {
    linked: &'a Linked<'a>,
    /// Made only when something is to be explained.
    marks: OnceCell<Vec<Option<Mark<'a>>>>,
    places: HashMap<*const Program, Places<'a>>,
}

impl<'a> Spread<'a> {
    pub fn new(reach: Reach, sources: Vec<(Node, Origin<'a>)>) -> Self {
        Self { reach, sources, ways: OnceCell::new() }
    }
}

impl<'a> Explainer<'a> {
    pub fn new(linked: &'a Linked<'a>) -> Self {
        Self { linked, marks: OnceCell::new(), places: HashMap::default() }
    }

    pub fn places(&mut self, instance: usize) -> &Places<'a> {
        let program = self.linked.instances[instance].program;
        self.places.entry(std::ptr::from_ref(program)).or_insert_with(|| Places::new(program))
    }

    /// The flow to the linked call at this index, without a rule.
    pub fn flow(&mut self, spread: &Spread<'a>, call: usize, arrival: &Arrival<'_>) -> Flow {
        let (instance, sink) = (self.linked.calls[call].instance, self.action(call));
        let what = match &arrival.input {
            Some(_) if arrival.node == self.linked.entrances.text => {
                format!("may set any input of {}", Quoted(sink))
            }
            Some(input) => format!("reaches input {} of {}", Quoted(input), Quoted(sink)),
            None => format!("decides whether {} is called", Quoted(sink)),
        };
        let span = self.places(instance).span(arrival.place, arrival.argument);
        let last = self.hop(instance, span, what);
        let (source, hops) = self.way(spread, arrival.node, last);
        Flow { source, sink: sink.to_owned(), input: arrival.input.clone(), hops, rule: None }
    }

    /// The source that reaches `node`, and the hops from it to `last`.
    pub fn way(&mut self, spread: &Spread<'a>, node: Node, last: Hop) -> (String, Vec<Hop>) {
        let marks = self.marks.get_or_init(|| marks(self.linked));
        let (ways, origins) = spread.ways.get_or_init(|| {
            let origins = spread.sources.iter().map(|(node, origin)| (node.0, *origin));
            (spread.reach.ways(|node| marks[node.index()].is_some()), origins.collect())
        });
        let passed = ways.back_from(node).filter_map(|node| marks[node.index()]);
        let passed: Vec<Mark<'a>> = passed.take(MAX_HOPS - 2).collect();
        let mut hops: Vec<Hop> = passed.into_iter().rev().map(|mark| self.passing(mark)).collect();
        hops.push(last);
        hops.dedup_by(|one, other| (one.line, &one.what) == (other.line, &other.what));

        let origin = origins.get(&ways.source(node).0).copied().unwrap_or(Origin::UnknownCaller);
        // An input has no place of its own, so it is shown where it is first used.
        let at_first_use = |what: String| vec![Hop { what, ..hops[0].clone() }];
        let (source, mut start) = match origin {
            Origin::Call(call, output) => {
                let source = self.action(call);
                let what = match output {
                    Some(name) => {
                        format!("comes from output {} of {}", Quoted(name), Quoted(source))
                    }
                    None => format!("comes from {}", Quoted(source)),
                };
                (source, vec![self.at_call(call, what)])
            }
            Origin::Nested(call) => {
                let what = "comes from a nested plan, which may call any of the rule's sources";
                (self.action(call), vec![self.at_call(call, what.into())])
            }
            Origin::Input(name) => {
                (INPUTS, at_first_use(format!("comes from the plan's input {}", Quoted(name))))
            }
            Origin::Handed(handed) => (&*handed.source, handed.hops.clone()),
            Origin::UnknownCaller => {
                ("the calling plan", at_first_use("may have shaped this plan".into()))
            }
        };
        start.truncate(MAX_HOPS);
        start.append(&mut hops);
        (source.to_owned(), start)
    }

    fn passing(&mut self, mark: Mark<'a>) -> Hop {
        let (call, what) = match mark {
            Mark::Label(instance, label) => return self.at_label(instance, label),
            Mark::Inside(call) => (call, "goes into"),
            Mark::Written(call) => (call, "is kept for later calls by"),
            Mark::Found(call) => (call, READ_BACK),
        };
        self.at_call(call, format!("{what} {}", Quoted(self.action(call))))
    }

    fn at_label(&mut self, instance: usize, label: &Label) -> Hop {
        let places = self.places(instance);
        let span = places.span(label.place, None);
        let name = Quoted(places.text(span));
        let what = match label.what {
            What::Assigned => format!("is assigned to {name}"),
            What::Passed => format!("is passed as {name}"),
            What::Returned => "is returned".into(),
            What::PutInContainer => "is put into this container".into(),
            What::DecidesChange => "decides whether this change is made".into(),
            What::Condition => "decides this condition".into(),
            What::Repetition => "decides how often this repeats".into(),
            What::Ends => "decides whether the script ends here".into(),
            What::Caught => "may cause a failure that is handled here".into(),
            What::Lost(cause) => format!("is taken to get here, since {cause}"),
        };
        self.hop(instance, span, what)
    }

    pub fn at_call(&mut self, call: usize, what: String) -> Hop {
        let linked = &self.linked.calls[call];
        let span = self.places(linked.instance).span(linked.call.place, None);
        self.hop(linked.instance, span, what)
    }

    fn hop(&mut self, instance: usize, span: Span, what: String) -> Hop {
        let (line, column) = self.places(instance).line_and_column(span);
        let caller = self.linked.instances[instance].caller;
        let within = caller.map(|call| format!("task {}", Quoted(self.action(call))));
        Hop { within, line, column, what }
    }

    fn action(&self, call: usize) -> &'a str {
        &self.linked.actions[self.linked.calls[call].action].def.name
    }
}

fn marks<'a>(linked: &'a Linked<'a>) -> Vec<Option<Mark<'a>>> {
    let mut marks = vec![None; linked.net.last.index() + 1];
    for (index, instance) in linked.instances.iter().enumerate() {
        for label in &instance.graph.net.labels {
            marks[instance.node(label.node).index()] = Some(Mark::Label(index, label));
        }
    }
    for (index, call) in linked.calls.iter().enumerate() {
        marks[call.inside.index()] = Some(Mark::Inside(index));
    }
    for (call, node) in &linked.stores.written {
        marks[node.index()] = Some(Mark::Written(*call));
    }
    for (call, node) in &linked.stores.found {
        marks[node.index()] = Some(Mark::Found(*call));
    }
    marks
}
