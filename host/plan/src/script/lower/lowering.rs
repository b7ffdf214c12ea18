//! The state of one lowering, which the other modules add their methods to.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::appending::Appends;
use super::awaited::calls_awaited_later;
use super::call_graph::{PAUSES, RECURSES};
use super::code::Code;
use super::effects::Effects;
use super::facts::Facts;
use super::limits::{self, Bounds};
use super::pieces;
use crate::script::analysis::{Analysis, ScopeId, ScopeKind, VariableId};

pub(super) struct Lowering<'a> {
    pub analysis: &'a Analysis<'a>,
    pub facts: &'a Facts<'a>,
    pub effects: &'a Effects<'a>,
    pub iterator_effects: u8,
    /// Whether every loop takes its items with `next`. While Monty takes one itself, it cannot pause,
    /// and it nests only twelve such steps.
    pub has_pausing_iterators: bool,
    /// Choose between the variants of the prelude's pieces.
    pub modes: Vec<&'static str>,
    pub awaited_later: HashSet<TextRange>,
    /// The variables that live in each function, those of its classes included.
    pub locals: HashMap<ScopeId, Vec<VariableId>>,
    /// The names of all variables but the top level's.
    pub local_names: HashSet<&'a str>,
    pub code: Code,
    /// Statements that go before the prelude.
    pub header: BTreeSet<String>,
    pub frame: Frame<'a>,
    /// The line of the plan that is being lowered.
    pub line: u32,
    /// How many statements and expressions enclose this one.
    pub depth: usize,
    bounds: Bounds,
    /// The place of a statement on each line.
    pub places: HashMap<u32, TextRange>,
    pub appends: Appends,
    /// The variables of class bodies that have been assigned.
    pub members: HashSet<VariableId>,
    pub refusals: Vec<(TextRange, String)>,
    temporaries: usize,
}

/// The function that is being lowered, or the top level.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub scope: ScopeId,
    /// Where it yields, in order.
    pub yields: &'a [TextSize],
    /// Whether it is a generator that `with` always runs to its end.
    pub is_context_manager: bool,
    /// How many `return`, `yield`, `break` and `continue` statements it has had.
    pub jumps: usize,
    pub temporaries: Vec<String>,
    /// Statements that go before its first.
    pub preamble: Vec<String>,
    /// The variable that holds the exception which is being handled.
    pub handled: Option<String>,
    /// The variable that will hold the class whose body this is, or is in.
    pub class: Option<String>,
    /// A method's first parameter.
    pub receiver: Option<VariableId>,
    /// The strings that the loops around this point build, and the lists that hold their parts.
    pub texts: Vec<(VariableId, String)>,
    /// The innermost comprehension around this point that is lowered to a `lambda`.
    pub in_lambda: Option<TextRange>,
}

impl<'a> Lowering<'a> {
    pub fn new(analysis: &'a Analysis<'a>, facts: &'a Facts<'a>, effects: &'a Effects<'a>) -> Self {
        let iterator_effects = effects.of_iterators();
        let has_pausing_iterators = iterator_effects & (PAUSES | RECURSES) != 0;
        let modes = [
            ("stoppable", facts.has_finally),
            ("catching", facts.catches),
            ("awaiting", facts.keeps_awaitables),
            ("pausing", has_pausing_iterators),
            ("truthful", facts.has_truth),
            ("sized", facts.has_length),
            ("ordered", facts.has_order || facts.has_compared_keys),
            ("guarded", !facts.guarded.is_empty()),
        ];
        let (mut locals, mut local_names) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
        for (id, variable) in analysis.variables.iter().enumerate().filter(|(_, it)| it.scope != 0)
        {
            local_names.insert(variable.name);
            if !facts.yields.is_empty() {
                locals.entry(home(analysis, variable.scope)).or_default().push(id);
            }
        }
        Self {
            analysis,
            facts,
            effects,
            iterator_effects,
            has_pausing_iterators,
            modes: modes.iter().filter(|(_, is_on)| *is_on).map(|(mode, _)| *mode).collect(),
            awaited_later: if facts.keeps_awaitables {
                calls_awaited_later(analysis)
            } else {
                HashSet::default()
            },
            locals,
            local_names,
            code: Code::default(),
            header: BTreeSet::new(),
            frame: Frame::default(),
            line: 0,
            depth: 0,
            bounds: Bounds::default(),
            places: HashMap::default(),
            appends: if facts.appends_text { Appends::of(analysis) } else { Appends::default() },
            members: HashSet::default(),
            refusals: Vec::new(),
            temporaries: 0,
        }
    }

    /// The program with its prelude, and the plan's line for each of its lines.
    pub fn finish(&mut self) -> (String, Vec<u32>) {
        let mut prelude = String::new();
        for statement in &self.header {
            prelude.extend([statement, "\n"]);
        }
        pieces::append_needed(self.code.text(), &self.modes, &mut prelude);
        let (program, lines) = self.code.render(prelude);
        if self.refusals.is_empty()
            && let Some((offset, advice)) = limits::excess(&program, &self.bounds)
        {
            let line =
                lines.get(program.bytes().take(offset).filter(|byte| *byte == b'\n').count());
            let place = line.and_then(|line| self.places.get(line)).copied().unwrap_or_default();
            self.refuse(&place, advice);
        }
        (program, lines)
    }

    pub fn refuse(&mut self, node: &impl Ranged, message: impl Into<String>) {
        self.refusals.push((node.range(), message.into()));
    }

    pub fn emit(&mut self, statement: impl AsRef<str>) {
        self.code.push(self.line, statement.as_ref());
    }

    /// Emits `head:`, and under it what `body` emits.
    pub fn suite(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.emit(format!("{}:", head.as_ref()));
        let (line, start) = (self.line, self.code.text().len());
        self.code.indent += 1;
        body(self);
        self.line = line;
        if self.code.text().len() == start {
            self.emit("pass");
        }
        self.code.indent -= 1;
    }

    /// A new variable, which keeps its value across a `yield`.
    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        let name = format!("_ph_v{}", self.temporaries);
        self.frame.temporaries.push(name.clone());
        name
    }

    /// The bytes of code so far, each counted as often as Monty compiles it.
    fn size(&self) -> usize {
        self.code.text().len().saturating_add(self.bounds.copied)
    }

    /// Runs `lower`, which emits a branch or a loop.
    pub fn jumping(&mut self, lower: impl FnOnce(&mut Self)) {
        let start = self.size();
        lower(self);
        self.bounds.jump = self.bounds.jump.max(self.size() - start);
    }

    /// Runs `lower`, which emits the function of `frame`.
    pub fn in_frame(&mut self, frame: Frame<'a>, lower: impl FnOnce(&mut Self)) {
        let (outer, start) = (std::mem::replace(&mut self.frame, frame), self.size());
        lower(self);
        self.frame = outer;
        if self.frame.scope == 0 {
            let size = self.size() - start;
            self.bounds.function = self.bounds.function.max(size);
            self.bounds.functions = self.bounds.functions.saturating_add(size);
        }
    }

    /// Runs `lower`, which emits code that Monty compiles this many times.
    pub fn copied(&mut self, times: usize, lower: impl FnOnce(&mut Self)) {
        let start = self.size();
        lower(self);
        let more = (self.size() - start).saturating_mul(times - 1);
        self.bounds.copied = self.bounds.copied.saturating_add(more);
    }

    /// Runs `lower` one level further down the tree.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        self.bounds.depth = self.bounds.depth.max(self.depth);
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    pub fn scope_kind(&self, variable: VariableId) -> Option<ScopeKind> {
        let scope = self.analysis.variables.get(variable)?.scope;
        Some(self.analysis.scopes.get(scope)?.kind)
    }
}

/// The scope where a variable lives once class bodies are lowered to plain statements.
fn home(analysis: &Analysis<'_>, scope: ScopeId) -> ScopeId {
    match analysis.scopes.get(scope) {
        Some(it) if it.kind == ScopeKind::Class => home(analysis, it.parent.unwrap_or(0)),
        _ => scope,
    }
}

pub(super) fn python_bool(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}
