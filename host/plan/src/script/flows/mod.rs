//! Makes the [graph](crate::flow::graph) of a script, by running it on what its values may be.
//!
//! The graph may have too many edges, and never too few. These rules see to that:
//!
//! 1. A [value](values::Value) is a node, for which value it is, and the objects that it may be.
//!    What is read through it, or written through it, depends on that node.
//! 2. A function is followed afresh at each call. Its own variables are followed statement by
//!    statement. The [heap](heap) and captured variables hold all that they are ever given.
//! 3. Where branches meet, a variable that they leave different depends on their conditions. A write
//!    to an object depends on the conditions that began since the object was made. See [`levels`].
//! 4. Code that runs at an unknown time, such as a generator's, is followed where it is created, and
//!    depends on whatever uses it. See [`deferred`].
//! 5. A library function may give back any part of its arguments, and call any function among them,
//!    unless it is known to do less. A method that is not known may also change its receiver.
//! 6. If the script does anything else, or takes too long to follow, every source reaches every call.
//!
//! A pass is repeated while a place gains objects after it was read. The last pass makes the graph.

mod attributes;
mod builtins;
mod calls;
mod classes;
mod comprehensions;
mod containers;
mod contexts;
mod deferred;
mod exceptions;
mod expressions;
mod functions;
mod heap;
mod instances;
mod kinds;
mod levels;
mod library;
mod loops;
mod methods;
mod names;
mod opaque;
mod outline;
mod parameters;
mod sites;
mod statements;
mod top_level;
mod uses;
mod values;
mod variables;

use foldhash::HashMap;
use ruff_text_size::{Ranged, TextRange};

use self::contexts::Functions;
use self::heap::Heap;
use self::levels::Control;
use self::outline::Outline;
use self::values::Value;
use self::variables::Frame;
use super::analysis::{Analysis, VariableId};
use super::literal::literal;
use crate::flow::graph::{Call, Graph, Node, Place, Results, What};
use crate::ir::Program;
use crate::source::Span;

const MAX_PASSES: usize = 16;
/// How many expressions, statements and calls may be open at once, to bound the stack.
const MAX_DEPTH: usize = 240;
/// How many steps all passes may take together: so many, and so many more for each byte.
const BASE_WORK: usize = 1_000_000;
const WORK_PER_BYTE: usize = 40;

const TOO_ENTANGLED: &str = "the script's functions and values are too entangled to follow";

pub(super) fn graph(analysis: &Analysis<'_>, program: &Program) -> Graph {
    let mut graph = Graph::new(program.inputs.len());
    let mut tracer = Tracer {
        analysis,
        program,
        outline: Outline::of(analysis),
        printed: graph.net.node(),
        random: graph.net.node(),
        graph,
        heap: Heap::default(),
        control: Control::default(),
        frame: Frame::default(),
        functions: Functions::new(analysis),
        is_shared: analysis
            .variables
            .iter()
            .map(|it| it.is_captured || it.is_bound_elsewhere)
            .collect(),
        imports: HashMap::default(),
        main_results: Value::default(),
        at: TextRange::default(),
        depth: 0,
        work: 0,
        max_work: BASE_WORK + WORK_PER_BYTE * analysis.text.code().len(),
        lost: None,
    };
    let is_stable = (0..MAX_PASSES).any(|_| {
        tracer.pass();
        tracer.is_lost() || !std::mem::take(&mut tracer.heap.has_grown)
    });
    if !is_stable {
        tracer.lose(TOO_ENTANGLED);
    }
    let Tracer { mut graph, lost, .. } = tracer;
    if let Some((range, cause)) = lost {
        return all_reaches_all(program, Some(analysis), analysis.text.span(range), cause);
    }
    let mut is_followed = vec![false; analysis.sites.len()];
    graph.calls.iter().for_each(|call| is_followed[call.step] = true);
    for (step, site) in analysis.sites.iter().enumerate().filter(|(step, _)| !is_followed[*step]) {
        let place = Place::Text(analysis.text.span(site.call.range()));
        let what = What::Lost("nothing is seen to run this code; remove it if nothing does");
        let all = graph.net.label(graph.everything, place, what);
        assume_call(&mut graph, program, Some(analysis), step, all);
    }
    graph
}

/// The graph of a script whose text is not at hand as it was checked.
pub(super) fn unread(program: &Program) -> Graph {
    all_reaches_all(program, None, Span::default(), "the script names an action inexactly")
}

fn all_reaches_all(
    program: &Program,
    analysis: Option<&Analysis<'_>>,
    span: Span,
    cause: &'static str,
) -> Graph {
    let mut graph = Graph::new(program.inputs.len());
    let all = graph.net.label(graph.everything, Place::Text(span), What::Lost(cause));
    for step in 0..program.steps.len() {
        assume_call(&mut graph, program, analysis, step, all);
    }
    Graph { outputs: vec![all; program.output_ports.len()], ..graph }
}

/// Adds a call that may be made at any time, and whose inputs depend on `all` unless they are literal.
fn assume_call(
    graph: &mut Graph,
    program: &Program,
    analysis: Option<&Analysis<'_>>,
    step: usize,
    all: Node,
) {
    let (first, mut place) = (graph.arguments.len(), Place::Text(Span::default()));
    if let Some(analysis) = analysis {
        place = Place::Text(analysis.text.span(analysis.sites[step].callee));
        for given in analysis.sites[step].arguments.iter().filter(|it| literal(it.value).is_none())
        {
            let place = Place::Text(analysis.text.span(given.value.range()));
            graph.add_argument(given.name.map(Into::into).as_ref(), all, place);
        }
    } else {
        graph.add_argument(None, all, place);
    }
    let action = program.steps[step].action;
    let results = Results::new(&mut graph.net, &program.actions[action]);
    graph.calls.push(Call {
        arguments: first..graph.arguments.len(),
        when: all,
        is_handled: true,
        hook: program.script.as_ref().and_then(|script| script.sites[step].hook),
        follows_until: Some(usize::MAX),
        ..Call::new(step, action, place, results)
    });
}

struct Tracer<'a> {
    analysis: &'a Analysis<'a>,
    program: &'a Program,
    outline: Outline,
    /// Its nodes last through all passes, since the heap holds some. The rest is made anew.
    graph: Graph,
    heap: Heap<'a>,
    control: Control,
    frame: Frame,
    functions: Functions<'a>,
    /// For each variable, whether code may read it that runs at another time than its function's.
    is_shared: Vec<bool>,
    /// For each variable that an import binds too, where that is.
    imports: HashMap<VariableId, TextRange>,
    printed: Node,
    /// The state of the one generator of random numbers.
    random: Node,
    main_results: Value,
    /// The innermost expression or statement that is being followed. It names the objects made there.
    at: TextRange,
    depth: usize,
    work: usize,
    max_work: usize,
    /// What could not be followed, and where.
    lost: Option<(TextRange, &'static str)>,
}

impl Tracer<'_> {
    /// `cause` completes "since …".
    fn lose(&mut self, cause: &'static str) -> Value {
        self.lost.get_or_insert((self.at, cause));
        Value::default()
    }

    fn is_lost(&mut self) -> bool {
        if self.depth > MAX_DEPTH || self.work + self.graph.net.edges.len() > self.max_work {
            self.lose(TOO_ENTANGLED);
        }
        self.lost.is_some()
    }

    /// Runs `follow` for the code at `range`, unless the script is already lost.
    fn at<T: Default>(&mut self, range: TextRange, follow: impl FnOnce(&mut Self) -> T) -> T {
        if self.is_lost() {
            return T::default();
        }
        let outer = std::mem::replace(&mut self.at, range);
        self.work += 1;
        self.depth += 1;
        let result = follow(self);
        self.depth -= 1;
        self.at = outer;
        result
    }

    fn label(&mut self, node: Node, range: TextRange, what: What) -> Node {
        if node == Node::CLEAN {
            return node;
        }
        self.graph.net.label(node, Place::Text(self.analysis.text.span(range)), what)
    }

    fn join(&mut self, parts: impl IntoIterator<Item = Node>) -> Node {
        self.graph.net.join(parts)
    }

    fn edge(&mut self, from: Node, to: Node) {
        self.graph.net.edge(from, to);
    }

    /// `value`, depending on `node` too.
    fn with(&mut self, value: Value, node: Node) -> Value {
        Value { node: self.join([value.node, node]), ..value }
    }

    /// Makes `value` one that may also be `other`.
    fn include(&mut self, value: &mut Value, other: &Value) {
        self.work += other.objects.len();
        value.node = self.join([value.node, other.node]);
        value.objects.include(&other.objects);
    }

    fn either(&mut self, mut value: Value, other: &Value) -> Value {
        self.include(&mut value, other);
        value
    }
}
