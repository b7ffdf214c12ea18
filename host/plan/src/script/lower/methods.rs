//! Calls of methods.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{Expr, ExprAttribute, ExprCall};
use ruff_text_size::Ranged;

use super::call_graph::RUNS_FUNCTION;
use super::lowering::Lowering;
use super::shapes;
use crate::script::analysis::ScopeKind;

/// The methods whose arguments are strings.
const TEXT_METHODS: &str =
    "startswith endswith replace split rsplit partition find removeprefix removesuffix";

impl<'a> Lowering<'a> {
    pub fn method_call(&mut self, method: &'a ExprAttribute, call: &'a ExprCall) -> String {
        let (name, base) = (method.attr.as_str(), &*method.value);
        let is_own = self.facts.methods.contains(name);
        self.check_special(method);
        let is_property = self.facts.properties.contains(name)
            && (self.is_receiver(base) || !shapes::is_native_method(name));
        if is_property || name == "__class__" {
            return format!("{}({})", self.attribute(&call.func, method), self.arguments(call));
        }
        if !is_own && matches!(name, "cancel" | "add_done_callback") && self.facts.keeps_awaitables
        {
            self.refuse(
                &method.attr,
                "a task runs to its end when it is created; use a loop that decides when to stop",
            );
        }
        if !is_own
            && matches!(name, "send" | "throw")
            && !self.facts.yields.is_empty()
            && self.is_generator(base)
        {
            self.refuse(
                &method.attr,
                format!("a generator has no `{name}`; use `next`, or a class"),
            );
        }
        let mut receiver = self.receiver(base);
        if !is_own && shapes::is_among(name, shapes::UNCHANGING_METHODS) {
            receiver = self.unwrapped(receiver);
        }
        let arguments = match (name, &*call.arguments.args) {
            _ if is_own && self.is_receiver(base) => {
                return format!("{receiver}.{name}({})", self.lazy_arguments(call));
            }
            ("sort", _) if self.needs_own_sorting(call) => {
                return format!("_ph_sort({receiver}, {})", self.arguments(call));
            }
            ("extend" | "update", [items])
                if call.arguments.keywords.is_empty() && self.sees_additions(base, items) =>
            {
                return format!("_ph_{name}({receiver}, {})", self.expr(items));
            }
            ("join", [items]) if self.facts.has_mixed_enum && !items.is_starred_expr() => {
                format!("_ph_plain([*({})])", self.whole(items))
            }
            _ if !is_own && shapes::is_among(name, TEXT_METHODS) => {
                self.arguments_with(call, |this, _, argument| {
                    let value = this.expr(argument);
                    if argument.is_starred_expr() { value } else { this.unwrapped(value) }
                })
            }
            _ => self.arguments(call),
        };
        self.call_method(&receiver, name, &arguments)
    }

    fn is_generator(&self, expr: &Expr) -> bool {
        let variables = &self.analysis.variables;
        let value =
            self.analysis.variable(expr).and_then(|it| variables.get(it)?.value).unwrap_or(expr);
        let def = value
            .as_call_expr()
            .and_then(|call| variables.get(self.analysis.variable(&call.func)?)?.function);
        def.is_some_and(|def| self.facts.yields.contains_key(&def.start()))
    }

    /// Whether it could be noticed that `items` are all made before the first is added to `target`.
    fn sees_additions(&self, target: &'a Expr, items: &'a Expr) -> bool {
        let is_shared = |expr: &Expr| {
            let variable = self.analysis.variable(expr);
            variable.is_some_and(|it| self.scope_kind(it) != Some(ScopeKind::Comprehension))
                && any_over_expr(target, |it| self.analysis.variable(it) == variable)
        };
        shapes::is_lazy(self.analysis, items)
            && (self.facts.catches
                || self.effects.of(items) & RUNS_FUNCTION != 0
                || any_over_expr(items, is_shared))
    }
}
