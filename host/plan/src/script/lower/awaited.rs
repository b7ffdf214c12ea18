//! Finds the calls whose results are awaited later, such as those in a list for `asyncio.gather`.
//!
//! Such a call must wait, though it is not one of an `async def`: its failure belongs to the `await`.

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, Expr, ExprCall, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::shapes;
use crate::script::analysis::{Analysis, VariableId};

/// How many containers lie between a value and what is awaited.
type Level = i8;

/// The ranges of the calls.
pub(in crate::script) fn calls_awaited_later<'a>(analysis: &'a Analysis<'a>) -> HashSet<TextRange> {
    let mut flow = Flow { analysis, sources: HashMap::default(), pending: Vec::new() };
    flow.visit_body(analysis.body);
    let (mut calls, mut followed) = (HashSet::default(), HashSet::default());
    while let Some((expr, level)) = flow.pending.pop() {
        let pending = &mut flow.pending;
        match expr {
            _ if !(0..=2).contains(&level) => {}
            Expr::Name(_) => {
                if let Some(variable) = analysis.variable(expr)
                    && followed.insert((variable, level))
                {
                    let sources = flow.sources.get(&variable).into_iter().flatten();
                    pending.extend(sources.map(|(source, shift)| (*source, level + shift)));
                }
            }
            Expr::Call(call) if level == 0 => calls.extend([call.range()]),
            Expr::Call(call) => match &*call.func {
                Expr::Attribute(it) if it.attr.as_str() == "values" => {
                    pending.push((&it.value, level))
                }
                func if matches!(shapes::path(analysis, func), Some("list" | "tuple")) => {
                    pending.extend(call.arguments.args.iter().map(|it| (it, level)));
                }
                _ => {}
            },
            Expr::If(it) => pending.extend([(&*it.body, level), (&*it.orelse, level)]),
            Expr::BinOp(it) => pending.extend([(&*it.left, level), (&*it.right, level)]),
            Expr::Starred(it) => pending.push((&it.value, level + 1)),
            Expr::Subscript(it) => {
                pending.push((&it.value, level + Level::from(!it.slice.is_slice_expr())))
            }
            Expr::List(it) => pending.extend(it.iter().map(|item| (item, level - 1))),
            Expr::Tuple(it) => pending.extend(it.iter().map(|item| (item, level - 1))),
            Expr::Dict(it) => pending.extend(it.iter_values().map(|item| (item, level - 1))),
            Expr::ListComp(it) => pending.push((&it.elt, level - 1)),
            Expr::Generator(it) => pending.push((&it.elt, level - 1)),
            Expr::DictComp(it) => pending.push((&it.value, level - 1)),
            _ => {}
        }
    }
    calls
}

struct Flow<'a> {
    analysis: &'a Analysis<'a>,
    /// What each variable is given, and how the level changes on the way there.
    sources: HashMap<VariableId, Vec<(&'a Expr, Level)>>,
    pending: Vec<(&'a Expr, Level)>,
}

impl<'a> Flow<'a> {
    fn give(&mut self, target: &Expr, source: &'a Expr, shift: Level) {
        if let Expr::Subscript(it) = target {
            self.give(&it.value, source, shift.saturating_sub(1));
        } else if let Some(variable) = self.analysis.variable(target) {
            self.sources.entry(variable).or_default().push((source, shift));
        }
    }

    fn call(&mut self, call: &'a ExprCall) {
        let (analysis, arguments) = (self.analysis, &call.arguments.args);
        match (shapes::path(analysis, &call.func), &*call.func, arguments.first()) {
            (Some("asyncio.gather"), ..) if !shapes::gathers_sites(analysis, call) => {
                self.pending.extend(arguments.iter().map(|it| (it, 0)));
            }
            (Some("asyncio.create_task" | "asyncio.ensure_future"), _, Some(it)) => {
                self.pending.push((it, 0))
            }
            (Some("asyncio.as_completed"), _, Some(it)) => self.pending.push((it, 1)),
            (None, Expr::Attribute(method), Some(it)) => match method.attr.as_str() {
                "append" => self.give(&method.value, it, -1),
                "extend" => self.give(&method.value, it, 0),
                _ => {}
            },
            (None, func, _) => {
                let def =
                    analysis.variable(func).and_then(|it| analysis.variables.get(it)?.function);
                for (parameter, argument) in
                    def.iter().flat_map(|def| def.parameters.iter()).zip(arguments)
                {
                    if let Some(variable) = analysis.bound(parameter.name()) {
                        self.sources.entry(variable).or_default().push((argument, 0));
                    }
                }
            }
            _ => {}
        }
    }
}

impl<'a> Visitor<'a> for Flow<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Assign(it) => {
                it.targets.iter().for_each(|target| self.give(target, &it.value, 0))
            }
            Stmt::AnnAssign(it) => {
                it.value.iter().for_each(|value| self.give(&it.target, value, 0))
            }
            Stmt::AugAssign(it) => self.give(&it.target, &it.value, 0),
            Stmt::For(it) => self.give(&it.target, &it.iter, 1),
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_comprehension(&mut self, clause: &'a Comprehension) {
        self.give(&clause.target, &clause.iter, 1);
        visitor::walk_comprehension(self, clause);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Await(it) if !it.value.is_call_expr() => self.pending.push((&it.value, 0)),
            Expr::Call(call) => self.call(call),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}
