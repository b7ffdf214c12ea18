//! Comprehensions, and the overlap of their calls.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{Comprehension, Expr, ExprDictComp};
use ruff_text_size::TextRange;

use super::call_graph::{CATCHES, CHANGES, ITERATES, PAUSES, READS, RUNS_FUNCTION};
use super::effects::repeated_parts;
use super::lowering::{Lowering, python_bool};
use super::shapes;
use crate::script::library;

/// A comprehension of any kind.
#[derive(Clone, Copy)]
struct Parts<'a> {
    range: TextRange,
    key: Option<&'a Expr>,
    value: &'a Expr,
    clauses: &'a [Comprehension],
}

impl<'a> Lowering<'a> {
    pub fn list_comprehension(
        &mut self,
        range: TextRange,
        value: &'a Expr,
        clauses: &'a [Comprehension],
    ) -> String {
        self.comprehension(Parts { range, key: None, value, clauses }, None)
    }

    pub fn set_comprehension(
        &mut self,
        range: TextRange,
        value: &'a Expr,
        clauses: &'a [Comprehension],
    ) -> String {
        let set = self.comprehension(Parts { range, key: None, value, clauses }, Some("set"));
        format!("{}({set})", library::SET)
    }

    pub fn dict_comprehension(&mut self, expr: &'a ExprDictComp) -> String {
        if expr.key.is_none() {
            self.refuse(
                expr,
                "`**` in a comprehension is not supported; add a `for` over its `items()`",
            );
        }
        let parts = Parts {
            range: expr.range,
            key: expr.key.as_deref(),
            value: &expr.value,
            clauses: &expr.generators,
        };
        self.comprehension(parts, Some("dict"))
    }

    /// `class` is the type that it makes, if that is not a list.
    fn comprehension(&mut self, parts: Parts<'a>, class: Option<&str>) -> String {
        if parts.value.is_starred_expr() {
            self.refuse(
                parts.value,
                "`*` in a comprehension is not supported; add a `for` over it",
            );
        }
        let repeated = repeated_parts(parts.clauses).chain(parts.key).chain([parts.value]);
        let mut flags = self.effects.of_parts(repeated, parts.range);
        if parts.clauses.len() > 1 && self.has_pausing_iterators {
            flags |= ITERATES;
        }
        if flags & READS != 0
            && self.effects.can_repeat(flags)
            && let Some(list) = self.overlapped(parts, flags & CATCHES != 0)
        {
            return class
                .map_or_else(|| list.clone(), |class| format!("{}({list})", self.native(class)));
        }
        let is_calm = flags & (PAUSES | CHANGES | RUNS_FUNCTION) == 0;
        let clauses = self.clauses(parts.clauses, is_calm);
        match (parts.key.map(|key| self.operand(key)), self.operand(parts.value), class) {
            (Some(key), value, _) => format!("{{{key}: {value}{clauses}}}"),
            (None, value, Some(_)) => format!("{{{value}{clauses}}}"),
            (None, value, None) => format!("[{value}{clauses}]"),
        }
    }

    /// With `is_calm`, nothing in the comprehension could tell when its items are made.
    fn clauses(&mut self, clauses: &'a [Comprehension], is_calm: bool) -> String {
        let mut lowered = String::new();
        for clause in clauses {
            let (target, iter) = (self.target(&clause.target), &clause.iter);
            lowered += &if self.may_pause(iter) {
                format!(" for _ph_n in _PhCursor({}) for {target} in _ph_n.take()", self.expr(iter))
            } else if is_calm && shapes::is_lazy(self.analysis, iter) {
                format!(" for {target} in {}", self.whole(iter))
            } else {
                format!(" for {target} in {}", self.operand(iter))
            };
            lowered += &self.conditions(clause);
        }
        lowered
    }

    fn conditions(&mut self, clause: &'a Comprehension) -> String {
        clause.ifs.iter().map(|test| format!(" if {}", self.test(test))).collect()
    }

    /// The list of its values or pairs, with the calls of its elements sent together.
    fn overlapped(&mut self, parts: Parts<'a>, catches: bool) -> Option<String> {
        // An element is one pass of the last `for` before the first call.
        let reads = |expr| self.effects.of_parts([expr], parts.range) & READS != 0;
        let is_last = |(index, clause): (usize, &'a Comprehension)| {
            clause.ifs.iter().any(reads)
                || parts.clauses.get(index + 1).is_none_or(|next| reads(&next.iter))
        };
        let (outer, rest) =
            parts.clauses.split_at(parts.clauses.iter().enumerate().position(is_last)?);
        let (last, inner) = rest.split_first()?;
        let first = parts.clauses.first()?;
        let is_regrouped = shapes::library_call(self.analysis, &first.iter)
            .is_some_and(|(path, _)| path == "itertools.groupby");
        if is_regrouped
            || repeated_parts(outer)
                .chain(outer.first().map(|_| &last.iter))
                .any(|it| any_over_expr(it, Expr::is_named_expr))
        {
            return None;
        }
        let variables = self.loop_variables(outer.iter().chain([last]));
        let target = if outer.is_empty() { self.target(&last.target) } else { variables.clone() };
        let items = self.expr(&first.iter);
        let element = self.in_lambda(parts.range, |this| {
            let clauses = this.conditions(last) + &this.clauses(inner, false);
            let value = match (parts.key.map(|key| this.expr(key)), this.operand(parts.value)) {
                (Some(key), value) => format!("({key}, {value})"),
                (None, value) => value,
            };
            format!("lambda _ph_x: [{value} for {target} in (_ph_x,){clauses}]")
        });
        let Some(middle) = outer.get(1..) else {
            return Some(format!("_ph_overlap({items}, {element}, {})", python_bool(catches)));
        };
        let mut clauses =
            format!(" for {} in (_ph_x,){}", self.target(&first.target), self.conditions(first));
        clauses += &self.clauses(middle, false);
        clauses += &format!(" for {} in {}", self.target(&last.target), self.operand(&last.iter));
        let spread = format!("lambda _ph_x, _ph_add: [_ph_add({variables}){clauses}]");
        Some(format!("_ph_overlap_nested({items}, {spread}, {element}, {})", python_bool(catches)))
    }

    /// A tuple of the variables that these clauses bind.
    fn loop_variables(&self, clauses: impl Iterator<Item = &'a Comprehension>) -> String {
        let mut names = String::new();
        for clause in clauses {
            any_over_expr(&clause.target, |expr| {
                names.extend(
                    self.analysis.variable(expr).map(|variable| self.variable(variable) + ","),
                );
                false
            });
        }
        format!("({names})")
    }
}
