//! The calls of builtins and of the library that take iterators, callbacks or classes.

use ruff_python_ast::{Expr, ExprCall, Operator};
use ruff_text_size::Ranged;

use super::call_graph::{CHANGES, PAUSES, RUNS_FUNCTION};
use super::lowering::Lowering;
use super::shapes::{self, is_among};
use crate::script::analysis::Meaning;

/// The parts of the library whose callbacks may pause.
const PAUSING_CALLERS: &str = "asyncio contextlib dataclasses functools re heapq \
    json.dumps json.dump
    itertools.takewhile itertools.dropwhile";

/// The parts of `itertools` that take no iterator, or can pause while they take an item.
const PAUSING_ITERTOOLS: &str =
    "chain chain.from_iterable islice takewhile dropwhile batched count repeat";

impl<'a> Lowering<'a> {
    /// Whether Monty's own sorting would go wrong: it cannot pause in a key, recurse far, or call `__lt__`.
    pub fn needs_own_sorting(&self, call: &'a ExprCall) -> bool {
        let key = call.arguments.find_keyword("key");
        self.modes.contains(&"ordered")
            || call.arguments.keywords.iter().any(|it| it.arg.is_none())
            || key.is_some_and(|key| !self.is_simple_callback(&key.value))
    }

    pub fn is_simple_callback(&self, callback: &'a Expr) -> bool {
        self.effects.of_calling(callback) & (PAUSES | RUNS_FUNCTION) == 0
    }

    /// The call, where it needs more than the builtin as a value.
    pub fn builtin_call(&mut self, name: &str, call: &'a ExprCall) -> Option<String> {
        let has_keywords = !call.arguments.keywords.is_empty();
        Some(match (name, &*call.arguments.args) {
            ("any" | "all" | "next", [Expr::Generator(it), rest @ ..]) if !has_keywords => {
                self.search(name, it, rest)?
            }
            ("any" | "all", [items])
                if !self.facts.has_truth && shapes::is_plain(self.analysis, items) =>
            {
                format!("{}({})", self.eager_builtin(name), self.expr(items))
            }
            ("sum" | "min" | "max", [first, ..])
                if shapes::is_lazy(self.analysis, first)
                    && self.effects.of(first) & (PAUSES | CHANGES) == PAUSES | CHANGES =>
            {
                format!("_ph_{name}({})", self.lazy_arguments(call))
            }
            ("sorted" | "min" | "max", _) if !self.needs_own_sorting(call) => {
                format!("{}({})", self.eager_builtin(name), self.arguments(call))
            }
            ("set", [Expr::Generator(it)]) => {
                self.set_comprehension(it.range, &it.elt, &it.generators)
            }
            ("iter", [_, _]) => format!("_ph_iterate_until({})", self.arguments(call)),
            ("bool", [value]) if self.facts.has_truth && !value.is_starred_expr() => {
                self.test(value)
            }
            ("object", []) => format!("{}(\"object\", (), {{}})()", self.native("type")),
            ("isinstance", [value, kinds]) if !kinds.is_starred_expr() => {
                let (value, classes) = (self.expr(value), self.kinds(kinds));
                if self.is_native_type(kinds) {
                    format!("{}({}, {classes})", self.eager_builtin(name), self.unwrapped(value))
                } else {
                    format!("_ph_builtins_isinstance({value}, {classes})")
                }
            }
            ("map", [function, items])
                if self.has_pausing_iterators
                    && !items.is_starred_expr()
                    && matches!(
                        shapes::path(self.analysis, function),
                        Some("list" | "tuple" | "set" | "dict" | "sum")
                    ) =>
            {
                format!(
                    "_ph_builtins_map(lambda _ph_x: {}(_ph_drain(_ph_x)), {})",
                    self.expr(function),
                    self.expr(items)
                )
            }
            ("type", [_, _, _]) => {
                self.refuse(call, "`type` cannot make a class; write a `class` statement");
                return None;
            }
            _ => return None,
        })
    }

    fn is_native_type(&self, kinds: &Expr) -> bool {
        match kinds {
            Expr::Tuple(it) => it.iter().all(|kind| self.is_native_type(kind)),
            Expr::BinOp(it) => self.is_native_type(&it.left) && self.is_native_type(&it.right),
            _ => {
                matches!(self.analysis.meaning(kinds), Some(Meaning::Builtin(name)) if !shapes::is_exception(name))
            }
        }
    }

    /// The second argument of `isinstance`, with `A | B` as a tuple.
    fn kinds(&mut self, kinds: &'a Expr) -> String {
        match kinds {
            Expr::BinOp(it) if it.op == Operator::BitOr => {
                format!("({}, {})", self.kinds(&it.left), self.kinds(&it.right))
            }
            Expr::NoneLiteral(_) => format!("{}(None)", self.native("type")),
            _ => self.expr(kinds),
        }
    }

    /// The call, where it needs more than the member as a value.
    pub fn library_call(&mut self, path: &str, call: &'a ExprCall) -> Option<String> {
        let module = path.split('.').next().unwrap_or(path);
        if !is_among(module, PAUSING_CALLERS) && !is_among(path, PAUSING_CALLERS) {
            self.refuse_pausing_callbacks(path, call);
        }
        match path {
            "asyncio.gather" if shapes::gathers_sites(self.analysis, call) => {
                if let [Expr::Starred(it)] = &*call.arguments.args {
                    return Some(self.whole(&it.value));
                }
                let calls = self.arguments_with(call, |this, _, argument| {
                    let flags = this.overlap_flags(this.effects.of(argument));
                    format!(
                        "_PhAwaitable(lambda: {}, {flags})",
                        this.in_lambda(argument.range(), |this| this.expr(argument))
                    )
                });
                return Some(format!("_ph_asyncio_gather({calls})"));
            }
            "json.dumps" | "json.dump" if self.facts.has_mixed_enum => {
                let arguments =
                    self.arguments_with(call, |this, index, argument| match this.expr(argument) {
                        value if index == 0 && !argument.is_starred_expr() => {
                            format!("_ph_plain({value})")
                        }
                        other => other,
                    });
                return Some(format!("{}({arguments})", self.member(path)?));
            }
            "enum.Enum" => self.refuse(call, "`Enum` cannot be called; write a `class` statement"),
            _ => {}
        }
        let can_pause =
            path.strip_prefix("itertools.").is_some_and(|it| is_among(it, PAUSING_ITERTOOLS));
        let is_lazy = (module == "itertools" || path == "heapq.merge") && !can_pause;
        if self.iterator_effects & PAUSES != 0 && is_lazy {
            let consumed = shapes::consumed_argument(self.analysis, call);
            for (index, argument) in call.arguments.args.iter().enumerate() {
                let is_safe =
                    argument.is_lambda_expr() || shapes::path(self.analysis, argument).is_some();
                if !is_safe && Some(index) != consumed && !shapes::is_plain(self.analysis, argument)
                {
                    let advice = "pass `list(…)` of it";
                    self.refuse(argument, format!("`{path}` cannot take items from a generator that calls actions; {advice}"));
                }
            }
        }
        None
    }

    fn refuse_pausing_callbacks(&mut self, path: &str, call: &'a ExprCall) {
        let first = call.arguments.args.first().filter(|_| path == "collections.defaultdict");
        let key = call.arguments.find_keyword("key").map(|it| &it.value);
        let values =
            call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|it| &it.value));
        for value in values {
            let variable =
                self.analysis.variable(value).and_then(|it| self.analysis.variables.get(it));
            let is_function = value.is_lambda_expr()
                || variable.is_some_and(|it| {
                    it.function.is_some() || it.value.is_some_and(Expr::is_lambda_expr)
                })
                || [first, key].iter().flatten().any(|it| it.range() == value.range());
            if is_function && self.effects.of_calling(value) & PAUSES != 0 {
                let advice = "make those calls in a loop first";
                self.refuse(
                    value,
                    format!(
                        "a function given to `{path}` cannot call an action or sleep; {advice}"
                    ),
                );
            }
        }
    }
}
