//! Follows the results of actions through a script, and reports each use that cannot work.
//!
//! The script is run on sets of possible [`values`] in place of real ones:
//!
//! 1. A set holds every value that can reach its place, so a use is a fault only if it fits none.
//! 2. Variables are followed statement by statement. A list, dict or instance stands for all that its
//!    expression makes, and holds whatever is ever put into it.
//! 3. A function is run once for each chain of calls that reaches it, within a budget, and after that
//!    once for all further calls.
//! 4. A loop's body is run once. The whole script is run again until no set grows, and only the last
//!    pass reports.
//! 5. What is not modelled gives a value that allows everything, and is validated at the call.

mod branches;
mod builtins;
mod calls;
mod classes;
mod containers;
mod expressions;
mod faults;
mod frames;
mod functions;
mod heap;
mod members;
mod methods;
mod modules;
mod outputs;
mod parts;
mod reads;
mod schemas;
mod sites;
mod statements;
mod stores;
mod targets;
mod values;

use foldhash::{HashMap, HashSet};
use ruff_text_size::TextRange;

use self::branches::Branches;
use self::faults::Findings;
use self::frames::{Activation, Frames};
use self::heap::Heap;
use self::values::{Atom, Values};
use super::analysis::{Analysis, ScopeKind};
use super::report::Report;
use crate::diagnostic::Code;
use crate::ir::PlanInput;
use crate::schema::Types;
use crate::{Port, Schema};

const MAX_PASSES: usize = 24;
/// How many expressions and calls are followed in all: so many, and so many more for each byte.
const BASE_FUEL: usize = 200_000;
const FUEL_PER_BYTE: usize = 12;

/// Checks the script, and gives its outputs as a task.
pub(super) fn check(
    analysis: &Analysis<'_>,
    inputs: &[PlanInput],
    report: &mut Report<'_>,
) -> Vec<Port> {
    let schemas = schemas::given(analysis, report);
    let size = analysis.text.code().len();
    let mut inferrer = Inferrer {
        analysis,
        inputs,
        schemas: &schemas,
        types: Types::default(),
        heap: Heap::default(),
        branches: Branches::new(analysis.variables.len()),
        frames: Frames::new(analysis),
        now: Activation::default(),
        depth: 0,
        fuel: BASE_FUEL + FUEL_PER_BYTE * size,
        guards: Guards::default(),
        findings: Findings::default(),
        method_names: (analysis.variables.iter())
            .filter(|it| analysis.scopes[it.scope].kind == ScopeKind::Class)
            .map(|it| it.name)
            .collect(),
        looped_results: HashMap::default(),
        last_value: Values::default(),
    };
    for _ in 0..MAX_PASSES {
        let value = inferrer.pass();
        if inferrer.fuel == 0 {
            break;
        }
        if !std::mem::take(&mut inferrer.heap.has_grown) {
            inferrer.report(report);
            return inferrer.output_ports(&value);
        }
    }
    let message = "the script's values are too entangled to follow, so its outputs are not checked";
    report.warning(Code::UnverifiedOutput, TextRange::default(), message);
    inferrer.output_ports(&Atom::Any.into())
}

struct Inferrer<'a> {
    analysis: &'a Analysis<'a>,
    inputs: &'a [PlanInput],
    /// The sites with a literal `schema`, each with the index of the output that it types.
    schemas: &'a HashMap<usize, (usize, Schema)>,
    types: Types<'a>,
    heap: Heap<'a>,
    branches: Branches<'a>,
    frames: Frames<'a>,
    now: Activation,
    /// How deeply statements, expressions and calls are nested now.
    depth: usize,
    fuel: usize,
    guards: Guards<'a>,
    findings: Findings<'a>,
    /// All that the script's own classes define.
    method_names: HashSet<&'a str>,
    /// The places that loop over a whole result, each with its site.
    looped_results: HashMap<TextRange, usize>,
    /// Of [`Analysis::last_expression`].
    last_value: Values<'a>,
}

/// What the script does that makes a use valid which otherwise could not work.
#[derive(Default)]
struct Guards<'a> {
    /// Keys that it tests for, as in `"x" in r`.
    tested_keys: HashSet<&'a str>,
    /// Keys that it reads from its own dicts with `get`.
    probed_keys: HashSet<&'a str>,
    /// Keys that it sets on a value which is not known, and so may be any.
    stored_keys: HashSet<&'a str>,
    /// Values whose type it tests, as with `isinstance`.
    tested_values: HashSet<Atom<'a>>,
}

impl<'a> Inferrer<'a> {
    /// Runs the whole script once, and gives its value.
    fn pass(&mut self) -> Values<'a> {
        self.findings.clear();
        self.heap.opened.clear();
        self.frames.pass += 1;
        self.now = Activation::default();
        self.branches.reset();
        self.block(self.analysis.body);
        let value = self.script_value();
        self.run_remaining_functions();
        value
    }
}
