//! Refuses a script that defines functions with calls, and runs none of them.

use foldhash::HashSet;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use crate::diagnostic::Code;
use crate::script::analysis::{Analysis, VariableId};
use crate::script::report::Report;
use crate::text::Quoted;

pub(super) fn check(analysis: &Analysis<'_>, report: &mut Report<'_>) {
    let Some(site) = analysis.sites.first().filter(|_| analysis.main.is_none()) else { return };
    let mut top = TopLevel { analysis, acting: HashSet::default(), may_act: false };
    top.visit_body(analysis.body);
    if top.may_act {
        return;
    }
    let functions = || analysis.body.iter().filter_map(Stmt::as_function_def_stmt);
    let is_unused = |variable: VariableId| analysis.variables[variable].reads == 0;
    let unused = functions().rfind(|def| analysis.bound(&def.name).is_some_and(is_unused));
    let Some(def) = unused.or_else(|| functions().next_back()) else {
        let message = "the script only defines things, so this never runs; call it from a `main`";
        report.error(Code::InvalidPlan, site.call.range(), message);
        return;
    };
    let message = format_args!(
        "the script never runs {}, and so does nothing; call it at the top level, or name it `main`",
        Quoted(&def.name)
    );
    report.error(Code::InvalidPlan, def.name.range, message);
}

/// Walks the code that runs without being called.
struct TopLevel<'s, 'a> {
    analysis: &'s Analysis<'a>,
    /// The functions and classes so far, whose use may lead to a call site.
    acting: HashSet<VariableId>,
    may_act: bool,
}

impl<'a> Visitor<'a> for TopLevel<'_, 'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(def) => {
                def.decorator_list.iter().for_each(|it| self.visit_decorator(it));
                self.visit_parameters(&def.parameters);
                self.acting.extend(self.analysis.bound(&def.name));
            }
            Stmt::ClassDef(class) => {
                visitor::walk_stmt(self, stmt);
                if class.body.iter().any(Stmt::is_function_def_stmt) {
                    self.acting.extend(self.analysis.bound(&class.name));
                }
            }
            Stmt::Assign(_) | Stmt::AnnAssign(_) => visitor::walk_stmt(self, stmt),
            Stmt::Import(_) | Stmt::ImportFrom(_) | Stmt::TypeAlias(_) | Stmt::Pass(_) => {}
            Stmt::Expr(docstring) if docstring.value.is_string_literal_expr() => {}
            _ => self.may_act = true,
        }
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.may_act |= expr.as_call_expr().is_some_and(|call| self.analysis.site(call).is_some())
            || self.analysis.variable(expr).is_some_and(|it| self.acting.contains(&it));
        visitor::walk_expr(self, expr);
    }
}
