//! Matches the arguments of a call with the parameters of the script's own function.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{ExceptHandler, Expr, ExprCall, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::{classes, python_name};
use crate::diagnostic::Code;
use crate::script::analysis::Analysis;
use crate::script::report::Report;
use crate::text::Quoted;

/// Each call is compared with every parameter.
const MAX_PARAMETERS: usize = 64;

pub(super) fn check(analysis: &Analysis<'_>, report: &mut Report<'_>) {
    Calls { analysis, report, is_handled: false }.visit_body(analysis.body);
}

struct Calls<'s, 'a, 'r> {
    analysis: &'s Analysis<'a>,
    report: &'s mut Report<'r>,
    /// Whether the code around it expects a `TypeError`.
    is_handled: bool,
}

impl<'a> Calls<'_, 'a, '_> {
    /// The function that `call` surely calls, if all of its arguments are spelt out.
    fn callee(&self, call: &ExprCall) -> Option<&'a StmtFunctionDef> {
        let def = self.analysis.variables[self.analysis.variable(&call.func)?].function?;
        let is_spread = call.arguments.args.iter().any(Expr::is_starred_expr)
            || call.arguments.keywords.iter().any(|it| it.arg.is_none());
        (!is_spread && def.decorator_list.is_empty() && def.parameters.len() <= MAX_PARAMETERS)
            .then_some(def)
    }

    fn is_type_error(&self, class: &Expr) -> bool {
        let name = python_name(self.analysis, class);
        matches!(name, Some("TypeError" | "Exception" | "BaseException"))
    }

    fn within(&mut self, is_handled: bool, walk: impl FnOnce(&mut Self)) {
        let outer = self.is_handled;
        self.is_handled |= is_handled;
        walk(self);
        self.is_handled = outer;
    }
}

impl<'a> Visitor<'a> for Calls<'_, 'a, '_> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Try(attempt) => {
                let is_handled = attempt.handlers.iter().any(|ExceptHandler::ExceptHandler(it)| {
                    let caught = it.type_.as_deref();
                    caught.is_none_or(|it| classes(it).iter().any(|it| self.is_type_error(it)))
                });
                self.within(is_handled, |it| it.visit_body(&attempt.body));
                attempt.handlers.iter().for_each(|it| self.visit_except_handler(it));
                self.visit_body(&attempt.orelse);
                self.visit_body(&attempt.finalbody);
            }
            // As in `suppress(TypeError)`.
            Stmt::With(with) => {
                let managers = with.items.iter().filter_map(|it| it.context_expr.as_call_expr());
                let mut given = managers.flat_map(|it| &it.arguments.args);
                let is_handled = given.any(|it| self.is_type_error(it));
                self.within(is_handled, |it| visitor::walk_stmt(it, stmt));
            }
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Expr::Call(call) = expr
            && !self.is_handled
            && let Some(def) = self.callee(call)
        {
            report_first_fault(call, def, self.report);
        }
        visitor::walk_expr(self, expr);
    }
}

fn report_first_fault(call: &ExprCall, def: &StmtFunctionDef, report: &mut Report<'_>) {
    let (parameters, function) = (&def.parameters, Quoted(&def.name));
    let all: Vec<_> = parameters.iter_non_variadic_params().collect();
    let unnamed = parameters.posonlyargs.len();
    let by_position = unnamed + parameters.args.len();
    let names = || all.iter().skip(unnamed).map(|it| it.name().as_str());
    if let Some(surplus) = call.arguments.args.get(by_position)
        && parameters.vararg.is_none()
    {
        let message = format_args!("function {function} has no parameter left for this argument");
        report.error(Code::UnknownInput, surplus.range(), message).candidates("", names);
        return;
    }
    let filled = by_position.min(call.arguments.args.len());
    let mut is_given: Vec<bool> = (0..all.len()).map(|index| index < filled).collect();
    for keyword in call.arguments.keywords.iter().filter_map(|it| it.arg.as_ref()) {
        let (name, quoted) = (keyword.as_str(), Quoted(keyword));
        match names().position(|it| it == name).map(|index| unnamed + index) {
            Some(index) if is_given[index] => {
                let message = format_args!("parameter {quoted} of {function} is given twice");
                report.error(Code::InvalidPlan, keyword.range, message);
                return;
            }
            Some(index) => is_given[index] = true,
            None if parameters.kwarg.is_some() => {}
            None => {
                let message = format_args!("function {function} takes no keyword {quoted}");
                report.error(Code::UnknownInput, keyword.range, message).candidates(name, names);
                return;
            }
        }
    }
    let mut unfilled = all.iter().zip(is_given).filter(|(_, is_given)| !is_given);
    if let Some((missing, _)) = unfilled.find(|(it, _)| it.default.is_none()) {
        let message = format_args!("function {function} needs {}", Quoted(missing.name()));
        report.error(Code::MissingInput, call.func.range(), message);
    }
}
