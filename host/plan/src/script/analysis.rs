//! What each name and call of a script means. The passes after [`resolve`](super::resolve) read this.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ruff_python_ast::{Expr, ExprCall, Identifier, Stmt, StmtExpr, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};

use super::text::ScriptText;
use crate::CatalogEntry;
use crate::call::Trigger;

/// An index into [`Analysis::scopes`]. The top level is 0.
pub(super) type ScopeId = usize;
/// An index into [`Analysis::variables`].
pub(super) type VariableId = usize;

pub(super) struct Analysis<'a> {
    pub text: &'a ScriptText,
    pub body: &'a [Stmt],
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable<'a>>,
    /// In the order of the text. A site's index is that of its step.
    pub sites: Vec<CallSite<'a>>,
    pub main: Option<Main<'a>>,
    /// The last statement, if it is an expression; also inside a final `if __name__ == "__main__":`.
    pub last_expression: Option<&'a StmtExpr>,
    /// By the range of a name, an attribute or an identifier that binds.
    pub meanings: HashMap<TextRange, Meaning<'a>>,
    /// By the range of the call.
    pub site_places: HashMap<TextRange, usize>,
    /// By the range of the `def`, `class`, `lambda` or comprehension.
    pub scope_places: HashMap<TextRange, ScopeId>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Meaning<'a> {
    Variable(VariableId),
    /// One of Python's supported builtins, or `ActionError`.
    Builtin(&'a str),
    /// A supported module or something in it, by its whole dotted path.
    Library(Rc<str>),
}

pub(super) struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// Whether its code runs later than where it stands: a function or a lambda.
    pub is_deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ScopeKind {
    Module,
    Function,
    Lambda,
    Class,
    /// Also a generator expression.
    Comprehension,
}

pub(super) struct Variable<'a> {
    pub name: &'a str,
    /// Where it lives, after `global`, `nonlocal` and `:=` are followed.
    pub scope: ScopeId,
    /// How many places bind or delete it, a parameter included.
    pub bindings: usize,
    /// How many places read it.
    pub reads: usize,
    /// Whether another function reads it.
    pub is_captured: bool,
    /// Whether another function binds it, through `global` or `nonlocal`.
    pub is_bound_elsewhere: bool,
    /// What it is given, if its only binding is `name = value`.
    pub value: Option<&'a Expr>,
    /// The function, if its only binding is a `def`.
    pub function: Option<&'a StmtFunctionDef>,
    /// The path that an import gives it, where the script also binds it in another way.
    pub import: Option<Rc<str>>,
}

/// A call of an action, or its registration with `defer` or `undo`.
pub(super) struct CallSite<'a> {
    pub call: &'a ExprCall,
    /// `None` after a reported fault.
    pub action: Option<&'a CatalogEntry>,
    /// Where the action is named.
    pub callee: TextRange,
    pub hook: Option<Trigger>,
    /// In the order of evaluation. Nothing else in `call` is evaluated.
    pub arguments: Vec<Argument<'a>>,
    /// Whether it is in the body of a `try` that has an `except`.
    pub is_handled: bool,
    /// Whether it is in the top level or in `main`, outside any branch, loop or `try`.
    pub is_certain: bool,
    /// The id of its step.
    pub id: Arc<str>,
}

pub(super) struct Argument<'a> {
    /// The input's declared name, `_retry` or `_timeout_ms`; `None` for `**value`.
    pub name: Option<&'a str>,
    pub value: &'a Expr,
    /// The keyword, or the value where there is none.
    pub range: TextRange,
}

/// The top level's last `def main`.
pub(super) struct Main<'a> {
    pub def: &'a StmtFunctionDef,
    /// Whether the script uses it itself. If not, its parameters are the plan's inputs.
    pub is_called: bool,
}

impl<'a> Analysis<'a> {
    /// What a name means, whether it is read, bound or deleted. Each attribute of a module has a
    /// meaning too: `a.b` and `a.b.c`. `None` for any other expression, and after a reported fault.
    pub fn meaning(&self, expr: &Expr) -> Option<&Meaning<'a>> {
        matches!(expr, Expr::Name(_) | Expr::Attribute(_))
            .then(|| self.meanings.get(&expr.range()))?
    }

    /// The variable that a `def`, `class`, parameter, `except … as`, pattern, `global` or `nonlocal`
    /// names. An import has one only if [`Variable::import`] is set.
    pub fn bound(&self, name: &Identifier) -> Option<VariableId> {
        match self.meanings.get(&name.range)? {
            Meaning::Variable(variable) => Some(*variable),
            _ => None,
        }
    }

    /// The variable that `expr` names.
    pub fn variable(&self, expr: &Expr) -> Option<VariableId> {
        match self.meaning(expr)? {
            Meaning::Variable(variable) => Some(*variable),
            _ => None,
        }
    }

    /// The index of the site, if `call` is one.
    pub fn site(&self, call: &ExprCall) -> Option<usize> {
        self.site_places.get(&call.range()).copied()
    }

    /// The scope that a `def`, `class`, `lambda` or comprehension opens.
    pub fn scope_of(&self, node: &impl Ranged) -> Option<ScopeId> {
        self.scope_places.get(&node.range()).copied()
    }
}
