//! Walks a script in the order of evaluation, with each part in the scope that Python gives it.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, Expr, Parameters, Stmt};
use ruff_text_size::{Ranged, TextRange};

use crate::script::analysis::ScopeKind;

pub(super) trait ScopeVisitor<'a>: Visitor<'a> {
    /// Runs `walk` in the scope that the node at `range` opens.
    fn in_scope(&mut self, kind: ScopeKind, range: TextRange, walk: impl FnOnce(&mut Self));

    /// Called inside the function's scope.
    fn bind_parameters(&mut self, _parameters: &'a Parameters) {}
}

pub(super) fn walk_stmt<'a>(visitor: &mut impl ScopeVisitor<'a>, stmt: &'a Stmt) {
    match stmt {
        Stmt::FunctionDef(def) => {
            for decorator in &def.decorator_list {
                visitor.visit_decorator(decorator);
            }
            visitor.visit_parameters(&def.parameters);
            if let Some(returns) = &def.returns {
                visitor.visit_annotation(returns);
            }
            visitor.in_scope(ScopeKind::Function, def.range, |visitor| {
                visitor.bind_parameters(&def.parameters);
                visitor.visit_body(&def.body);
            });
        }
        Stmt::ClassDef(class) => {
            for decorator in &class.decorator_list {
                visitor.visit_decorator(decorator);
            }
            if let Some(arguments) = &class.arguments {
                visitor.visit_arguments(arguments);
            }
            visitor.in_scope(ScopeKind::Class, class.range, |it| it.visit_body(&class.body));
        }
        Stmt::TypeAlias(alias) => {
            visitor.visit_annotation(&alias.value);
            visitor.visit_expr(&alias.name);
        }
        _ => visitor::walk_stmt(visitor, stmt),
    }
}

pub(super) fn walk_expr<'a>(visitor: &mut impl ScopeVisitor<'a>, expr: &'a Expr) {
    match expr {
        Expr::Lambda(lambda) => {
            if let Some(parameters) = &lambda.parameters {
                visitor.visit_parameters(parameters);
            }
            visitor.in_scope(ScopeKind::Lambda, lambda.range, |visitor| {
                if let Some(parameters) = &lambda.parameters {
                    visitor.bind_parameters(parameters);
                }
                visitor.visit_expr(&lambda.body);
            });
        }
        Expr::ListComp(it) => walk_comprehension(visitor, expr, &it.generators, None, &it.elt),
        Expr::SetComp(it) => walk_comprehension(visitor, expr, &it.generators, None, &it.elt),
        Expr::Generator(it) => walk_comprehension(visitor, expr, &it.generators, None, &it.elt),
        Expr::DictComp(it) => {
            walk_comprehension(visitor, expr, &it.generators, it.key.as_deref(), &it.value);
        }
        _ => visitor::walk_expr(visitor, expr),
    }
}

fn walk_comprehension<'a>(
    visitor: &mut impl ScopeVisitor<'a>,
    whole: &Expr,
    loops: &'a [Comprehension],
    key: Option<&'a Expr>,
    value: &'a Expr,
) {
    // The first iterable is evaluated outside.
    if let Some(first) = loops.first() {
        visitor.visit_expr(&first.iter);
    }
    visitor.in_scope(ScopeKind::Comprehension, whole.range(), |visitor| {
        for (index, each) in loops.iter().enumerate() {
            let iterable = (index > 0).then_some(&each.iter);
            for part in iterable.into_iter().chain([&each.target]).chain(&each.ifs) {
                visitor.visit_expr(part);
            }
        }
        for part in key.into_iter().chain([value]) {
            visitor.visit_expr(part);
        }
    });
}
