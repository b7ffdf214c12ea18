//! The syntax errors that CPython finds after parsing, such as a `break` outside a loop.
//!
//! A script differs in that `await` may stand anywhere, and `return` at the top level.

use std::cell::OnceCell;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, PythonVersion, Stmt};
use ruff_python_parser::semantic_errors::{
    LazyImportContext, SemanticSyntaxChecker, SemanticSyntaxContext, SemanticSyntaxError,
    SemanticSyntaxErrorKind,
};
use ruff_text_size::TextRange;

pub(super) fn first_broken(code: &str, body: &[Stmt]) -> Option<SemanticSyntaxError> {
    let context = Context { code, place: Place::default(), error: OnceCell::new() };
    let mut walk = Walk { checker: SemanticSyntaxChecker::new(), context };
    walk.visit_body(body);
    walk.context.error.into_inner()
}

#[derive(Clone, Copy, Default)]
struct Place {
    in_function: bool,
    in_class: bool,
    in_loop: bool,
}

const IN_FUNCTION: Place = Place { in_function: true, in_class: false, in_loop: false };

struct Context<'c> {
    code: &'c str,
    place: Place,
    error: OnceCell<SemanticSyntaxError>,
}

struct Walk<'c> {
    checker: SemanticSyntaxChecker,
    context: Context<'c>,
}

impl Walk<'_> {
    fn within(&mut self, place: Place, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.context.place, place);
        walk(self);
        self.context.place = outer;
    }

    fn visit_loop(&mut self, head: &[&Expr], body: &[Stmt], orelse: &[Stmt]) {
        for expr in head {
            self.visit_expr(expr);
        }
        self.within(Place { in_loop: true, ..self.context.place }, |walk| walk.visit_body(body));
        self.visit_body(orelse);
    }
}

impl Visitor<'_> for Walk<'_> {
    fn visit_stmt(&mut self, stmt: &Stmt) {
        self.checker.visit_stmt(stmt, &self.context);
        let place = match stmt {
            Stmt::For(it) => return self.visit_loop(&[&it.iter, &it.target], &it.body, &it.orelse),
            Stmt::While(it) => return self.visit_loop(&[&it.test], &it.body, &it.orelse),
            Stmt::FunctionDef(_) => IN_FUNCTION,
            Stmt::ClassDef(_) => Place { in_class: true, ..Place::default() },
            _ => self.context.place,
        };
        self.within(place, |walk| visitor::walk_stmt(walk, stmt));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.checker.visit_expr(expr, &self.context);
        let place = if expr.is_lambda_expr() { IN_FUNCTION } else { self.context.place };
        self.within(place, |walk| visitor::walk_expr(walk, expr));
    }
}

impl SemanticSyntaxContext for Context<'_> {
    fn report_semantic_error(&self, error: SemanticSyntaxError) {
        // Every function counts as async here, so that it may `await`.
        if !matches!(error.kind, SemanticSyntaxErrorKind::YieldFromInAsyncFunction) {
            self.error.get_or_init(|| error);
        }
    }

    fn source(&self) -> &str {
        self.code
    }

    fn python_version(&self) -> PythonVersion {
        PythonVersion::PY313
    }

    fn in_loop_context(&self) -> bool {
        self.place.in_loop
    }

    fn in_module_scope(&self) -> bool {
        !self.place.in_function && !self.place.in_class
    }

    fn in_function_scope(&self) -> bool {
        !self.place.in_class
    }

    fn in_yield_allowed_context(&self) -> bool {
        self.place.in_function
    }

    fn in_async_context(&self) -> bool {
        true
    }

    fn in_await_allowed_context(&self) -> bool {
        true
    }

    // Scopes are not known yet. The resolver checks `nonlocal`.
    fn has_nonlocal_binding(&self, _: &str) -> bool {
        true
    }

    fn global(&self, _: &str) -> Option<TextRange> {
        None
    }

    fn is_bound_parameter(&self, _: &str) -> bool {
        false
    }

    fn future_annotations_or_stub(&self) -> bool {
        false
    }

    fn lazy_import_context(&self) -> Option<LazyImportContext> {
        None
    }

    fn in_sync_comprehension(&self) -> bool {
        false
    }

    fn in_class_body_comprehension(&self) -> bool {
        false
    }

    fn in_generator_context(&self) -> bool {
        false
    }

    fn in_notebook(&self) -> bool {
        false
    }
}
