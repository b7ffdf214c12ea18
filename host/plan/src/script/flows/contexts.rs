//! The script's definitions, and the ways of calls on which each function has been reached.

use foldhash::HashMap;
use ruff_python_ast::{ExprLambda, Parameters, StmtClassDef, StmtFunctionDef};
use ruff_text_size::TextRange;

use super::values::{ContextId, ObjectId};
use crate::flow::graph::Node;
use crate::script::analysis::{Analysis, ScopeId};

#[derive(Clone, Copy)]
pub(super) enum Definition<'a> {
    Function(&'a StmtFunctionDef),
    Lambda(&'a ExprLambda),
    Class(&'a StmtClassDef),
}

pub(super) struct Functions<'a> {
    /// By scope, once the definition has been run.
    pub definitions: Vec<Option<Definition<'a>>>,
    /// For each scope, that of the function that it is part of, or 0.
    owners: Vec<ScopeId>,
    pub contexts: Vec<Context>,
    /// By the caller, the place of the call, and the function.
    pub context_places: HashMap<(ContextId, TextRange, ObjectId), ContextId>,
    /// The calls that are being followed.
    pub open: Vec<(ObjectId, ContextId)>,
}

#[derive(Default)]
pub(super) struct Context {
    pub scope: ScopeId,
    /// Where the function was defined.
    pub parent: ContextId,
    /// When this pass first entered it, or 0.
    pub born: u32,
    /// If it calls itself: what decides whether it does, whether it fails, and which closure it is.
    pub recursion: Option<[Node; 3]>,
}

impl Functions<'_> {
    pub fn new(analysis: &Analysis<'_>) -> Self {
        let mut owners = Vec::with_capacity(analysis.scopes.len());
        for (index, scope) in analysis.scopes.iter().enumerate() {
            owners.push(scope.parent.filter(|_| !scope.is_deferred).map_or(index, |it| owners[it]));
        }
        Self {
            definitions: vec![None; owners.len()],
            owners,
            contexts: vec![Context::default()],
            context_places: HashMap::default(),
            open: Vec::new(),
        }
    }

    pub fn start_pass(&mut self, now: u32) {
        self.contexts.iter_mut().for_each(|context| context.born = 0);
        self.contexts[0].born = now;
    }

    pub fn born(&self, context: ContextId) -> u32 {
        self.contexts[context as usize].born
    }

    pub fn scope(&self, context: ContextId) -> ScopeId {
        self.contexts[context as usize].scope
    }

    /// The call that holds the variables of `scope`, for code in `context`.
    pub fn home(&self, mut context: ContextId, scope: ScopeId) -> ContextId {
        while context != 0 && self.scope(context) != self.owners[scope] {
            context = self.contexts[context as usize].parent;
        }
        context
    }
}

impl<'a> Definition<'a> {
    pub fn parameters(self) -> Option<&'a Parameters> {
        match self {
            Self::Function(def) => Some(&def.parameters),
            Self::Lambda(lambda) => lambda.parameters.as_deref(),
            Self::Class(_) => None,
        }
    }

    pub fn range(self) -> TextRange {
        match self {
            Self::Function(def) => def.range,
            Self::Lambda(lambda) => lambda.range,
            Self::Class(class) => class.range,
        }
    }
}
