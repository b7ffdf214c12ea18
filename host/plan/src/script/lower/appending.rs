//! `text += …` in a loop. Monty copies the whole text each time, so the loop collects the parts instead.

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Operator, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::script::analysis::{Analysis, VariableId};

/// Where a script appends to strings.
#[derive(Default)]
pub(super) struct Appends {
    /// In the order of the text.
    places: Vec<(TextSize, VariableId)>,
    /// Every other mention of each variable, in order.
    mentions: HashMap<VariableId, Vec<TextSize>>,
    /// The variables that more than one function mentions.
    shared: HashSet<VariableId>,
}

impl Appends {
    pub fn of<'a>(analysis: &'a Analysis<'a>) -> Self {
        let mut walk =
            Walk { analysis, appends: Self::default(), function: None, homes: HashMap::default() };
        walk.visit_body(analysis.body);
        for mentions in walk.appends.mentions.values_mut() {
            mentions.sort_unstable();
        }
        walk.appends
    }

    /// The variables that the loop at `range` appends to, and that nothing looks at while it runs.
    pub fn unseen_in(&self, range: TextRange) -> Vec<VariableId> {
        let first = self.places.partition_point(|(place, _)| *place < range.start());
        let inside = self.places.iter().skip(first).take_while(|(place, _)| *place < range.end());
        let mut variables: Vec<_> = inside.map(|(_, variable)| *variable).collect();
        variables.sort_unstable();
        variables.dedup();
        variables.retain(|variable| {
            let mentions = self.mentions.get(variable).map_or(&[][..], Vec::as_slice);
            let next = mentions.get(mentions.partition_point(|place| *place < range.start()));
            !self.shared.contains(variable) && next.is_none_or(|place| *place >= range.end())
        });
        variables
    }
}

/// Whether `expr` is written as only a string is.
pub(super) fn is_text(expr: &Expr) -> bool {
    match expr {
        Expr::StringLiteral(_) | Expr::FString(_) => true,
        Expr::BinOp(it) => is_text(&it.left) || is_text(&it.right),
        Expr::If(it) => is_text(&it.body) || is_text(&it.orelse),
        Expr::Call(call) => call.func.as_attribute_expr().is_some_and(|it| is_text(&it.value)),
        _ => false,
    }
}

struct Walk<'a> {
    analysis: &'a Analysis<'a>,
    appends: Appends,
    /// The start of the function, `lambda` or generator expression being visited.
    function: Option<TextSize>,
    homes: HashMap<VariableId, Option<TextSize>>,
}

impl Walk<'_> {
    fn variable(&mut self, expr: &Expr) -> Option<VariableId> {
        let variable = self.analysis.variable(expr)?;
        if *self.homes.entry(variable).or_insert(self.function) != self.function {
            self.appends.shared.insert(variable);
        }
        Some(variable)
    }
}

impl<'a> Visitor<'a> for Walk<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let outer = self.function;
        match statement {
            Stmt::AugAssign(it)
                if it.op == Operator::Add
                    && let Some(variable) = self.variable(&it.target) =>
            {
                self.appends.places.extend(is_text(&it.value).then_some((it.start(), variable)));
                return self.visit_expr(&it.value);
            }
            Stmt::Global(it) => self
                .appends
                .shared
                .extend(it.names.iter().filter_map(|name| self.analysis.bound(name))),
            Stmt::Nonlocal(it) => self
                .appends
                .shared
                .extend(it.names.iter().filter_map(|name| self.analysis.bound(name))),
            Stmt::FunctionDef(def) => self.function = Some(def.start()),
            _ => {}
        }
        visitor::walk_stmt(self, statement);
        self.function = outer;
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let outer = self.function;
        if let Some(variable) = self.variable(expr) {
            self.appends.mentions.entry(variable).or_default().push(expr.start());
        } else if matches!(expr, Expr::Lambda(_) | Expr::Generator(_)) {
            self.function = Some(expr.start());
        }
        visitor::walk_expr(self, expr);
        self.function = outer;
    }
}
