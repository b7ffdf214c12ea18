//! The script's functions, and a frame for each way in which one is called.

use foldhash::HashMap;
use ruff_python_ast::{Expr, Parameters, Stmt};
use ruff_text_size::TextRange;

use super::branches::Assigned;
use super::values::{FunctionId, ObjectId, Values};
use crate::script::analysis::{Analysis, ScopeId, VariableId};

/// An index into [`Frames::all`]. The top level is 0.
pub(super) type FrameId = usize;

/// How many bytes of functions get frames of their own: so many, and so many for each of the script's.
const BASE_BUDGET: usize = 32 << 10;
const BUDGET_PER_BYTE: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

/// What a decorator makes of a method.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    Static,
    OfClass,
    Property,
}

/// A `def` or a `lambda`, as one frame made it.
pub(super) struct Function<'a> {
    pub range: TextRange,
    pub scope: ScopeId,
    pub parameters: Option<&'a Parameters>,
    pub body: Body<'a>,
    pub role: Role,
    /// The frame that made it.
    pub closure: FrameId,
    /// One for each parameter but `*args` and `**kwargs`.
    pub defaults: Vec<Values<'a>>,
    /// The class in whose body it stands.
    pub class: Option<ObjectId>,
    /// The last pass that made it, and the last that ran it.
    pub made_in: usize,
    pub run_in: usize,
    /// Its frame, while it runs.
    pub running: Option<FrameId>,
}

#[derive(Default)]
pub(super) struct Frame<'a> {
    /// `None` at the top level.
    pub function: Option<FunctionId>,
    /// Whether it stands for calls from several places.
    pub is_shared: bool,
    /// One for each parameter.
    pub parameters: Vec<Values<'a>>,
    pub returned: Values<'a>,
    /// What holds its values, if it is a generator.
    pub yielded: Option<ObjectId>,
    /// The last pass that ran it.
    pub run_in: usize,
}

/// The call that is being run.
#[derive(Clone, Copy, Default)]
pub(super) struct Activation {
    pub frame: FrameId,
    /// The class whose body is being run.
    pub class: Option<ObjectId>,
    /// Whether a test may keep some calls of the function from getting here.
    pub is_conditional: bool,
    /// Whether a `return`, `raise`, `break` or `continue` has been passed.
    pub may_have_left: bool,
    /// Whether a handler expects a key or an attribute to be missing.
    pub expects_missing: bool,
    /// Whether the code may really run at another time, when its callers' variables have changed.
    pub is_untimely: bool,
    /// Whether the innermost loop has a `break`.
    pub has_break: bool,
}

pub(super) struct Frames<'a> {
    /// From 1.
    pub pass: usize,
    pub all: Vec<Frame<'a>>,
    pub functions: Vec<Function<'a>>,
    pub function_places: HashMap<(TextRange, FrameId), FunctionId>,
    /// By the function, and by the call with its own frame. Without a call, it is shared.
    places: HashMap<(FunctionId, Option<(TextRange, FrameId)>), FrameId>,
    budget: usize,
    /// All that is ever assigned to each variable that another function can see.
    pub captured: HashMap<(FrameId, VariableId), Values<'a>>,
    /// All that each loop assigns.
    pub loops: HashMap<(TextRange, FrameId), Assigned<'a>>,
    /// Frames that were called too deeply to be run there.
    pub postponed: Vec<FrameId>,
    /// For the scope of each function that is running, and of the top level, its innermost frame.
    pub innermost: Vec<Option<FrameId>>,
    /// For each scope, the function or top level that runs it.
    owners: Vec<ScopeId>,
}

impl<'a> Frames<'a> {
    pub fn new(analysis: &Analysis<'a>) -> Self {
        let mut owners = Vec::with_capacity(analysis.scopes.len());
        for (index, scope) in analysis.scopes.iter().enumerate() {
            let parent = scope.parent.filter(|_| !scope.is_deferred);
            owners.push(parent.map_or(index, |parent| owners[parent]));
        }
        Self {
            pass: 0,
            all: vec![Frame::default()],
            functions: Vec::new(),
            function_places: HashMap::default(),
            places: HashMap::default(),
            budget: BASE_BUDGET + BUDGET_PER_BYTE * analysis.text.code().len(),
            captured: HashMap::default(),
            loops: HashMap::default(),
            postponed: Vec::new(),
            innermost: (0..owners.len()).map(|scope| (scope == 0).then_some(0)).collect(),
            owners,
        }
    }

    /// The frame for a call, or the one that all further calls share.
    pub fn for_call(&mut self, function: FunctionId, call: TextRange, caller: FrameId) -> FrameId {
        let mut key = (function, Some((call, caller)));
        if let Some(frame) = self.functions[function].running.or(self.places.get(&key).copied()) {
            return frame;
        }
        match self.budget.checked_sub(self.functions[function].range.len().to_usize()) {
            Some(left) => self.budget = left,
            None => key.1 = None,
        }
        *self.places.entry(key).or_insert_with(|| {
            let is_shared = key.1.is_none();
            self.all.push(Frame { function: Some(function), is_shared, ..Frame::default() });
            self.all.len() - 1
        })
    }

    /// Whether the current values of the variables of `scope` are those of `frame`.
    pub fn is_current(&self, frame: FrameId, scope: ScopeId) -> bool {
        self.innermost[self.owners[scope]] == Some(frame)
    }

    /// The frame that holds the variables of `scope`, as `frame` sees them.
    pub fn holder(&self, mut frame: FrameId, scope: ScopeId) -> FrameId {
        while let Some(function) = self.all[frame].function.map(|id| &self.functions[id]) {
            if function.scope == self.owners[scope] {
                break;
            }
            frame = function.closure;
        }
        frame
    }
}
