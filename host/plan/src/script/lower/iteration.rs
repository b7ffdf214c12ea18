//! Generator expressions and the other iterators: lazy where that could be noticed, and lists elsewhere.

use ruff_python_ast::{Comprehension, Expr, ExprGenerator};
use ruff_text_size::TextRange;

use super::lowering::Lowering;
use super::shapes;

impl<'a> Lowering<'a> {
    /// Something whose items Monty is about to take all at once.
    pub fn whole(&mut self, expr: &'a Expr) -> String {
        if let Expr::Generator(it) = expr {
            return self.nested(|this| this.list_comprehension(it.range, &it.elt, &it.generators));
        }
        if let Some((name, call)) = shapes::library_call(self.analysis, expr) {
            let is_native = match (name, call.arguments.args.first()) {
                ("map" | "filter", Some(callback)) => {
                    self.is_simple_callback(callback) && !self.facts.has_truth
                }
                ("reversed", _) => !self.facts.methods.contains("__reversed__"),
                _ => matches!(name, "zip" | "enumerate"),
            };
            if is_native && !self.has_pausing_iterators {
                return self.on_its_line(expr, |this| {
                    format!("{}({})", this.eager_builtin(name), this.lazy_arguments(call))
                });
            }
        }
        let lowered = self.expr(expr);
        let is_lazy = shapes::is_lazy(self.analysis, expr);
        if is_lazy || self.may_pause(expr) { format!("_ph_drain({lowered})") } else { lowered }
    }

    /// Whether taking an item from `expr` may make a request.
    pub fn may_pause(&self, expr: &Expr) -> bool {
        self.has_pausing_iterators && !shapes::is_plain(self.analysis, expr)
    }

    /// Runs `lower` on parts of the expression at `range` that go into a `lambda`.
    pub fn in_lambda(
        &mut self,
        range: TextRange,
        lower: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = self.frame.in_lambda.replace(range);
        let lowered = lower(self);
        self.frame.in_lambda = outer;
        lowered
    }

    pub fn generator_expression(&mut self, expr: &'a ExprGenerator) -> String {
        self.generate(expr, &expr.generators)
    }

    /// The iterator for these of the expression's clauses.
    fn generate(&mut self, expr: &'a ExprGenerator, clauses: &'a [Comprehension]) -> String {
        let Some((clause, inner)) = clauses.split_first() else { return self.operand(&expr.elt) };
        let items = self.expr(&clause.iter);
        self.depth += 1;
        let element = self.element(expr.range, clause, |this| this.generate(expr, inner), None);
        self.depth -= 1;
        let iterator = format!("_ph_generate({items}, {element})");
        if inner.is_empty() { iterator } else { format!("_ph_flatten({iterator})") }
    }

    /// A `lambda` from an item to its value, or to `_ph_end` where a condition leaves it out.
    /// `last_test` is one more condition, with the prefix that it takes.
    fn element(
        &mut self,
        range: TextRange,
        clause: &'a Comprehension,
        value: impl FnOnce(&mut Self) -> String,
        last_test: Option<(&str, &'a Expr)>,
    ) -> String {
        self.in_lambda(range, |this| {
            let mut tests: Vec<_> = clause.ifs.iter().map(|test| this.test(test)).collect();
            tests.extend(last_test.map(|(prefix, test)| format!("{prefix}{}", this.test(test))));
            let (mut body, target) = (value(this), this.target(&clause.target));
            if !tests.is_empty() {
                body = format!("{body} if {} else _ph_end", tests.join(" and "));
            }
            if clause.target.is_name_expr() {
                format!("lambda {target}: {body}")
            } else {
                format!("lambda _ph_x: [{body} for {target} in (_ph_x,)][0]")
            }
        })
    }

    /// `any`, `all` or `next` of a generator expression with one `for`, as a single loop.
    pub fn search(
        &mut self,
        name: &str,
        expr: &'a ExprGenerator,
        rest: &'a [Expr],
    ) -> Option<String> {
        let [clause] = &*expr.generators else { return None };
        if self.may_pause(&clause.iter) || rest.len() > usize::from(name == "next") {
            return None;
        }
        let items = self.expr(&clause.iter);
        let (element, default) = match name {
            "any" => (
                self.element(expr.range, clause, |_| "True".into(), Some(("", &expr.elt))),
                "False".into(),
            ),
            "all" => (
                self.element(expr.range, clause, |_| "False".into(), Some(("not ", &expr.elt))),
                "True".into(),
            ),
            _ => (
                self.element(expr.range, clause, |this| this.operand(&expr.elt), None),
                self.optional(rest.first(), ""),
            ),
        };
        Some(format!("_ph_first({items}, {element}, {default})"))
    }
}
