//! Operators, displays and the other plain expressions.

use ruff_python_ast::{
    BoolOp, CmpOp, Expr, ExprBoolOp, ExprCompare, ExprDict, ExprNamed, ExprSubscript, Operator,
    UnaryOp,
};
use ruff_text_size::Ranged;

use super::appending::is_text;
use super::code::{HERE, line_break};
use super::lowering::{Lowering, python_bool};
use super::{shapes, strings};
use crate::script::analysis::ScopeKind;
use crate::script::library;

impl<'a> Lowering<'a> {
    /// Fit for wherever Python takes a whole expression.
    pub fn expr(&mut self, expr: &'a Expr) -> String {
        self.on_its_line(expr, |this| this.bare_expr(expr))
    }

    /// Fit for an operand, or to be called or indexed.
    pub fn operand(&mut self, expr: &'a Expr) -> String {
        let lowered = self.expr(expr);
        match expr {
            Expr::BoolOp(_)
            | Expr::BinOp(_)
            | Expr::UnaryOp(_)
            | Expr::If(_)
            | Expr::Compare(_) => {
                format!("({lowered})")
            }
            _ => lowered,
        }
    }

    /// An operand of which only the truth matters.
    pub fn test(&mut self, expr: &'a Expr) -> String {
        let lowered = self.operand(expr);
        if self.facts.has_truth { format!("_ph_truth({lowered})") } else { lowered }
    }

    /// Keeps an expression that can fail on a line of its own, if it has one in the plan.
    pub fn on_its_line(
        &mut self,
        expr: &'a Expr,
        lower: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let can_fail = matches!(
            expr,
            Expr::Call(_)
                | Expr::Subscript(_)
                | Expr::Attribute(_)
                | Expr::BinOp(_)
                | Expr::Compare(_)
        );
        let outer = self.line;
        // In a chain of calls, each is on the line of its method's name.
        let attribute = expr.as_call_expr().map_or(expr, |call| &call.func).as_attribute_expr();
        let start = attribute.map_or(expr.start(), |it| it.attr.start());
        let line = if can_fail { self.analysis.text.line(start) } else { outer };
        self.line = line;
        let lowered = self.nested(lower);
        self.line = outer;
        if line == outer {
            return lowered;
        }
        let (enter, leave) = (line_break(line), line_break(outer));
        if self.facts.catches {
            format!("({enter}_ph_l := {HERE}, {lowered}, {leave}_ph_l := {HERE})[1]")
        } else {
            format!("({enter}{lowered}{leave})")
        }
    }

    fn bare_expr(&mut self, expr: &'a Expr) -> String {
        match expr {
            Expr::Name(_) => self.name(expr),
            Expr::Attribute(it) => self.attribute(expr, it),
            Expr::Call(it) => self.call(it),
            Expr::Subscript(it) => self.subscript(it),
            Expr::StringLiteral(it) => strings::string(it.value.to_str()),
            Expr::BytesLiteral(it) => strings::bytes(it.value.bytes()),
            Expr::FString(it) => self.f_string(it),
            Expr::NumberLiteral(it) => self.analysis.text.code()[it.range].into(),
            Expr::BooleanLiteral(it) => python_bool(it.value).into(),
            Expr::NoneLiteral(_) => "None".into(),
            Expr::EllipsisLiteral(_) => "...".into(),
            Expr::BoolOp(it) => self.bool_op(it),
            Expr::BinOp(it) if let Some(piece) = self.library_operator(it.op) => {
                format!("{piece}({}, {})", self.expr(&it.left), self.expr(&it.right))
            }
            Expr::BinOp(it) => {
                let continues = it.left.as_bin_op_expr().is_some_and(|left| left.op == it.op);
                let left = if continues && it.op != Operator::Pow {
                    self.expr(&it.left)
                } else {
                    self.operand(&it.left)
                };
                format!("{left} {} {}", it.op.as_str(), self.operand(&it.right))
            }
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => format!("not {}", self.test(&it.operand)),
            Expr::UnaryOp(it) => format!("{}{}", it.op.as_str(), self.operand(&it.operand)),
            Expr::Compare(it) => self.compare(it),
            Expr::If(it) => {
                let (body, test) = (self.operand(&it.body), self.test(&it.test));
                format!("{body} if {test} else {}", self.expr(&it.orelse))
            }
            Expr::Named(it) => self.named(it),
            Expr::Lambda(it) => self.lambda(it),
            Expr::List(it) => format!("[{}]", self.items(&it.elts)),
            Expr::Set(it) if it.iter().any(Expr::is_string_literal_expr) => {
                format!("{{{}}}", self.items(&it.elts))
            }
            Expr::Set(it) => format!("{}({{{}}})", library::SET, self.items(&it.elts)),
            Expr::Tuple(it) => {
                format!("({}{})", self.items(&it.elts), if it.len() == 1 { "," } else { "" })
            }
            Expr::Dict(it) => self.dict(it),
            Expr::Starred(it) => format!("*({})", self.whole(&it.value)),
            Expr::ListComp(it) => self.list_comprehension(it.range, &it.elt, &it.generators),
            Expr::SetComp(it) => self.set_comprehension(it.range, &it.elt, &it.generators),
            Expr::DictComp(it) => self.dict_comprehension(it),
            Expr::Generator(it) => self.generator_expression(it),
            Expr::Await(it) => self.awaited(&it.value),
            Expr::Slice(it) => {
                let parts = [&it.lower, &it.upper, &it.step]
                    .map(|part| self.optional(part.as_deref(), "None"));
                format!("{}({})", self.native("slice"), parts.join(", "))
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.refuse(
                    expr,
                    "the value of a `yield` is not supported; write it as a statement of its own",
                );
                "None".into()
            }
            Expr::TString(_) | Expr::IpyEscapeCommand(_) => {
                self.refuse(expr, "template strings are not supported; write an f-string");
                "None".into()
            }
        }
    }

    pub fn library_operator(&self, op: Operator) -> Option<&'static str> {
        library::operator(op).filter(|_| self.facts.has_dates)
    }

    /// `value`, for where Monty takes a real `str` or `int`, and no member of an enumeration.
    pub fn unwrapped(&self, value: String) -> String {
        if self.facts.has_mixed_enum { format!("_ph_unwrap({value})") } else { value }
    }

    pub fn optional(&mut self, expr: Option<&'a Expr>, absent: &str) -> String {
        expr.map_or_else(|| absent.into(), |expr| self.operand(expr))
    }

    fn items(&mut self, items: &'a [Expr]) -> String {
        items.iter().map(|item| self.expr(item)).collect::<Vec<_>>().join(", ")
    }

    pub fn subscript(&mut self, expr: &'a ExprSubscript) -> String {
        if self.own_class(&expr.value).is_some_and(|class| !self.derives_from(class, "enum.")) {
            // The parameters of a generic class change nothing.
            return self.name(&expr.value);
        }
        let (container, index) = (self.operand(&expr.value), self.index(&expr.slice));
        if self.facts.shows_keys && !expr.slice.is_slice_expr() && !is_text(&expr.slice) {
            format!("{container}[(_ph_key := {index})]")
        } else {
            format!("{container}[{index}]")
        }
    }

    /// What goes between square brackets.
    pub fn index(&mut self, index: &'a Expr) -> String {
        let Expr::Slice(it) = index else { return self.expr(index) };
        [&it.lower, &it.upper, &it.step].map(|part| self.optional(part.as_deref(), "")).join(":")
    }

    fn dict(&mut self, dict: &'a ExprDict) -> String {
        let mut entries = Vec::new();
        for item in dict {
            entries.push(match &item.key {
                Some(key) => format!("{}: {}", self.expr(key), self.expr(&item.value)),
                None => format!("**{}", self.operand(&item.value)),
            });
        }
        format!("{{{}}}", entries.join(", "))
    }

    pub fn awaited(&mut self, expr: &'a Expr) -> String {
        let lowered = self.operand(expr);
        let is_site = expr.as_call_expr().is_some_and(|call| self.analysis.site(call).is_some());
        if self.facts.keeps_awaitables && !is_site {
            format!("_ph_await({lowered})")
        } else {
            lowered
        }
    }

    fn bool_op(&mut self, expr: &'a ExprBoolOp) -> String {
        // Monty nests each operand in the one before.
        self.depth += expr.values.len();
        let operands: Vec<_> = expr.values.iter().map(|value| self.operand(value)).collect();
        self.depth -= expr.values.len();
        if !self.facts.has_truth {
            return operands.join(&format!(" {} ", expr.op.as_str()));
        }
        let stops_if = if expr.op == BoolOp::And { "not " } else { "" };
        let choose =
            |rest, first| format!("_ph_t if {stops_if}_ph_truth(_ph_t := {first}) else {rest}");
        operands.into_iter().rev().reduce(choose).unwrap_or_default()
    }

    fn compare(&mut self, expr: &'a ExprCompare) -> String {
        let mut left = self.operand(&expr.left);
        if matches!(*expr.ops, [CmpOp::In | CmpOp::NotIn]) {
            left = self.unwrapped(left);
        }
        if let ([op @ (CmpOp::In | CmpOp::NotIn)], [items]) = (&*expr.ops, &*expr.comparators)
            && self.has_pausing_iterators
            && !shapes::is_plain(self.analysis, items)
        {
            let negation = if *op == CmpOp::NotIn { "not " } else { "" };
            return format!("{negation}_ph_contains({left}, {})", self.expr(items));
        }
        if let ([op @ (CmpOp::In | CmpOp::NotIn)], [Expr::Set(it)]) =
            (&*expr.ops, &*expr.comparators)
        {
            return format!("{left} {} {{{}}}", op.as_str(), self.items(&it.elts));
        }
        let pairs = expr.ops.iter().zip(&expr.comparators);
        if !self.facts.has_order {
            for (op, right) in pairs {
                left = format!("{left} {} {}", op.as_str(), self.operand(right));
            }
            return left;
        }
        let mut parts = Vec::new();
        for (op, right) in pairs {
            let mut right = self.operand(right);
            if parts.len() + 1 < expr.ops.len() {
                right = format!("(_ph_t := {right})");
            }
            parts.push(match op {
                CmpOp::Lt => format!("_ph_compare(\"__lt__\", {left}, {right})"),
                CmpOp::LtE => format!("_ph_compare(\"__le__\", {left}, {right})"),
                CmpOp::Gt => format!("_ph_compare(\"__gt__\", {left}, {right})"),
                CmpOp::GtE => format!("_ph_compare(\"__ge__\", {left}, {right})"),
                _ => format!("{left} {} {right}", op.as_str()),
            });
            left = "_ph_t".into();
        }
        parts.join(" and ")
    }

    fn named(&mut self, expr: &'a ExprNamed) -> String {
        let (name, value) = (self.name(&expr.target), self.expr(&expr.value));
        let outer = self.analysis.variable(&expr.target).filter(|variable| {
            self.frame.in_lambda.is_some_and(|range| !self.facts.is_confined(*variable, range))
        });
        let Some(variable) = outer else { return format!("({name} := {value})") };
        // The comprehension has become a `lambda`, which cannot bind a variable outside itself.
        let declaration = match self.scope_kind(variable) {
            Some(ScopeKind::Module) => "global",
            Some(ScopeKind::Function) => "nonlocal",
            _ => {
                self.refuse(expr, "this `:=` is not supported in a `lambda`; write a `def`");
                return value;
            }
        };
        let scope = self.analysis.variables.get(variable).map(|it| it.scope);
        if declaration == "nonlocal"
            && scope == Some(self.frame.scope)
            && self.frame.yields.is_empty()
        {
            self.frame.preamble.push(format!("if False: {name} = None"));
        }
        let setter = format!("_ph_set{variable}");
        self.frame.preamble.push(format!(
            "def {setter}(_ph_x): {declaration} {name}; {name} = _ph_x; return _ph_x"
        ));
        format!("{setter}({value})")
    }
}
