//! What must be known of code before it is run: what a loop assigns, and which functions yield.

use foldhash::HashSet;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Alias, ExceptHandler, Expr, Identifier, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::script::analysis::{Analysis, ScopeKind, VariableId};
use crate::script::lower::calls_awaited_later;

#[derive(Default)]
pub(super) struct Outline {
    /// Each place that binds a variable of the function that it is in, with that function.
    bindings: Vec<(TextRange, TextSize, VariableId)>,
    /// The ranges of the functions.
    pub generators: HashSet<TextRange>,
    /// The ranges of the calls that are made only when their result is awaited.
    pub awaited_later: HashSet<TextRange>,
}

impl Outline {
    pub fn of(analysis: &Analysis<'_>) -> Self {
        let code = analysis.text.code();
        let mut walk = Walk { analysis, outline: Self::default(), function: TextRange::default() };
        if ["for", "while", "yield"].iter().any(|word| code.contains(word)) {
            walk.visit_body(analysis.body);
        }
        let mut outline = walk.outline;
        outline.bindings.sort_unstable_by_key(|(_, offset, _)| *offset);
        if code.contains("await") || code.contains("asyncio") {
            outline.awaited_later = calls_awaited_later(analysis);
        }
        outline
    }

    /// The variables that the code in `range` assigns, apart from the functions in it.
    pub fn assigned_in(&self, range: TextRange) -> Vec<VariableId> {
        let [first, end] = [range.start(), range.end()]
            .map(|offset| self.bindings.partition_point(|(_, at, _)| *at < offset));
        let own = self.bindings[first..end]
            .iter()
            .filter(|(function, ..)| function.is_empty() || !range.contains_range(*function));
        let mut variables: Vec<_> = own.map(|(.., variable)| *variable).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }
}

struct Walk<'w, 'a> {
    analysis: &'w Analysis<'a>,
    outline: Outline,
    /// Empty at the top level.
    function: TextRange,
}

impl Walk<'_, '_> {
    fn bind(&mut self, variable: Option<VariableId>, offset: TextSize) {
        let Analysis { variables, scopes, .. } = self.analysis;
        let is_own = |it: &VariableId| {
            !variables[*it].is_bound_elsewhere
                && scopes[variables[*it].scope].kind != ScopeKind::Comprehension
        };
        self.outline.bindings.extend(variable.filter(is_own).map(|it| (self.function, offset, it)));
    }

    fn bind_name(&mut self, name: Option<&Identifier>) {
        if let Some(name) = name {
            self.bind(self.analysis.bound(name), name.start());
        }
    }

    fn in_function(&mut self, range: TextRange, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.function, range);
        walk(self);
        self.function = outer;
    }
}

impl<'w> Visitor<'w> for Walk<'w, '_> {
    fn visit_stmt(&mut self, stmt: &'w Stmt) {
        match stmt {
            Stmt::FunctionDef(def) => {
                self.bind_name(Some(&def.name));
                def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.visit_parameters(&def.parameters);
                return self.in_function(def.range, |walk| walk.visit_body(&def.body));
            }
            Stmt::ClassDef(class) => self.bind_name(Some(&class.name)),
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'w Expr) {
        match expr {
            Expr::Name(name) if !name.ctx.is_load() => {
                self.bind(self.analysis.variable(expr), name.start())
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                _ = self.outline.generators.insert(self.function)
            }
            Expr::Lambda(lambda) => {
                lambda.parameters.iter().for_each(|parameters| self.visit_parameters(parameters));
                return self.in_function(lambda.range, |walk| walk.visit_expr(&lambda.body));
            }
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }

    fn visit_alias(&mut self, alias: &'w Alias) {
        self.bind_name(alias.asname.as_ref().or(Some(&alias.name)));
    }

    fn visit_except_handler(&mut self, handler: &'w ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        self.bind_name(clause.name.as_ref());
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'w Pattern) {
        self.bind_name(captured_by(pattern));
        visitor::walk_pattern(self, pattern);
    }
}

/// The name that a pattern itself binds.
pub(super) fn captured_by(pattern: &Pattern) -> Option<&Identifier> {
    match pattern {
        Pattern::MatchAs(it) => it.name.as_ref(),
        Pattern::MatchStar(it) => it.name.as_ref(),
        Pattern::MatchMapping(it) => it.rest.as_ref(),
        _ => None,
    }
}
