//! Calls of actions, builtins, the library, methods and the script's own functions.

use ruff_python_ast::{Expr, ExprAttribute, ExprCall, Operator};
use ruff_text_size::Ranged;

use super::effects::{CATCHES, CHANGES, PAUSES, READS, RUNS_FUNCTION};
use super::limits::MAX_ARGUMENTS;
use super::lowering::{Lowering, python_bool};
use super::shapes::{self, is_among};
use super::strings;
use crate::script::analysis::{Meaning, ScopeKind};
use crate::script::library;

/// The parts of the library whose callbacks may pause.
const PAUSING_CALLERS: &str = "asyncio contextlib dataclasses functools re heapq \
    json.dumps json.dump
    itertools.takewhile itertools.dropwhile";

/// The parts of `itertools` that take no iterator, or can pause while they take an item.
const PAUSING_ITERTOOLS: &str =
    "chain chain.from_iterable islice takewhile dropwhile batched count repeat";

impl<'a> Lowering<'a> {
    pub fn call(&mut self, call: &'a ExprCall) -> String {
        if let Some(site) = self.analysis.site(call) {
            return self.site_call(site, call);
        }
        let func = &*call.func;
        if let Some(Meaning::Builtin(name)) = self.analysis.meaning(func)
            && let Some(lowered) = self.builtin_call(name, call)
        {
            return lowered;
        }
        if let Some(Meaning::Library(path)) = self.analysis.meaning(func)
            && let Some(lowered) = self.library_call(path, call)
        {
            return lowered;
        }
        if self.awaited_later.contains(&call.range()) && self.is_own_function(func) {
            let (flags, func) = (self.effects.of_calling(func), self.operand(func));
            return format!(
                "_ph_later({}, {func}, {})",
                self.overlap_flags(flags),
                self.arguments(call)
            );
        }
        let swapped = match self.analysis.meaning(func) {
            Some(Meaning::Builtin(name)) => {
                library::called(&format!("builtins.{name}"), &call.arguments)
            }
            Some(Meaning::Library(path)) => library::called(path, &call.arguments),
            _ => None,
        };
        let func = match func {
            _ if let Some(piece) = swapped => piece.into(),
            Expr::Attribute(node) => {
                match self.known_attribute(func, node).or_else(|| self.method_of_class(node)) {
                    Some(known) => known,
                    None => return self.method_call(node, call),
                }
            }
            _ => self.operand(func),
        };
        format!("{func}({})", self.arguments(call))
    }

    /// Whether `expr` is one of the script's functions or methods, and not known to be `async`.
    fn is_own_function(&self, expr: &Expr) -> bool {
        if let Expr::Attribute(it) = expr {
            return self.facts.methods.contains(it.attr.as_str())
                && self.analysis.meaning(expr).is_none();
        }
        let variable = self.analysis.variable(expr).and_then(|it| self.analysis.variables.get(it));
        variable.is_some_and(|it| it.function.is_none_or(|def| !def.is_async))
    }

    /// The arguments `overlaps` and `catches` of an awaitable.
    pub fn overlap_flags(&self, flags: u8) -> String {
        let overlaps = flags & READS != 0 && self.effects.can_repeat(flags);
        format!("{}, {}", python_bool(overlaps), python_bool(flags & CATCHES != 0))
    }

    fn site_call(&mut self, index: usize, call: &'a ExprCall) -> String {
        let Some(site) = self.analysis.sites.get(index) else { return "None".into() };
        let mut inputs = Vec::new();
        for argument in &site.arguments {
            let mut value = self.expr(argument.value);
            if self.has_pausing_iterators && !shapes::is_plain(self.analysis, argument.value) {
                value = format!("_ph_drain_generator({value})");
            }
            inputs.push((argument.name, value));
        }
        let inputs = keyword_dict(inputs);
        if site.hook.is_some() {
            format!("_ph_hook({index}, {inputs})")
        } else if self.awaited_later.contains(&call.range()) {
            let is_read = site.action.is_some_and(|it| it.def.effect != crate::Effect::Write);
            format!("_ph_later({}, False, _ph_act, {index}, {inputs})", python_bool(is_read))
        } else {
            format!("_ph_act({index}, {inputs})")
        }
    }

    pub fn arguments(&mut self, call: &'a ExprCall) -> String {
        let consumed = shapes::consumed_argument(self.analysis, call);
        self.arguments_with(call, |this, index, argument| match argument {
            _ if Some(index) == consumed && !argument.is_starred_expr() => this.whole(argument),
            _ => this.expr(argument),
        })
    }

    pub fn lazy_arguments(&mut self, call: &'a ExprCall) -> String {
        self.arguments_with(call, |this, _, argument| this.expr(argument))
    }

    fn arguments_with(
        &mut self,
        call: &'a ExprCall,
        positional: impl Fn(&mut Self, usize, &'a Expr) -> String,
    ) -> String {
        let arguments = &call.arguments;
        if arguments.len() > MAX_ARGUMENTS {
            self.refuse(
                arguments,
                format!("a call has at most {MAX_ARGUMENTS} arguments; unpack a list with `*`"),
            );
        }
        let mut parts: Vec<_> = arguments
            .args
            .iter()
            .enumerate()
            .map(|(index, it)| positional(self, index, it))
            .collect();
        let keywords = arguments
            .keywords
            .iter()
            .map(|it| (it.arg.as_ref().map(|name| name.as_str()), self.operand(&it.value)));
        let keywords: Vec<_> = keywords.collect();
        // Monty takes `**` only once, and puts it last.
        if keywords.iter().rev().skip(1).any(|(name, _)| name.is_none()) {
            parts.push(format!("**{}", keyword_dict(keywords)));
        } else {
            parts.extend(keywords.into_iter().map(|(name, value)| match name {
                Some(name) => format!("{name}={value}"),
                None => format!("**{value}"),
            }));
        }
        parts.join(", ")
    }

    /// Whether Monty's own sorting would go wrong: it cannot pause in a key, recurse far, or call `__lt__`.
    fn needs_own_sorting(&self, call: &'a ExprCall) -> bool {
        let key = call.arguments.find_keyword("key");
        self.modes.contains(&"ordered")
            || call.arguments.keywords.iter().any(|it| it.arg.is_none())
            || key.is_some_and(|key| !self.is_simple_callback(&key.value))
    }

    pub fn is_simple_callback(&self, callback: &'a Expr) -> bool {
        self.effects.of_calling(callback) & (PAUSES | RUNS_FUNCTION) == 0
    }

    /// The call, where it needs more than the builtin as a value.
    fn builtin_call(&mut self, name: &str, call: &'a ExprCall) -> Option<String> {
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
                let test = if self.is_native_type(kinds) {
                    self.eager_builtin(name)
                } else {
                    "_ph_builtins_isinstance".into()
                };
                format!("{test}({}, {})", self.expr(value), self.kinds(kinds))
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
    fn library_call(&mut self, path: &str, call: &'a ExprCall) -> Option<String> {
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
        if self.has_pausing_iterators && is_lazy {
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

    fn method_call(&mut self, method: &'a ExprAttribute, call: &'a ExprCall) -> String {
        let (name, base) = (method.attr.as_str(), &*method.value);
        let is_own = self.facts.methods.contains(name);
        if self.facts.properties.contains(name) || name == "__class__" {
            let receiver = self.receiver(base);
            let func = format!("(lambda _ph_o: {})({receiver})", self.read("_ph_o", name));
            if name == "__class__" || self.is_receiver(base) {
                return format!("{func}({})", self.arguments(call));
            }
            let arguments = self.arguments(call);
            return self.call_method(&receiver, name, &arguments);
        }
        if !is_own && matches!(name, "cancel" | "add_done_callback") && self.facts.keeps_awaitables
        {
            self.refuse(
                &method.attr,
                "a task runs to its end when it is created; use a loop that decides when to stop",
            );
        }
        if !is_own
            && matches!(name, "send" | "throw" | "__next__")
            && !self.facts.yields.is_empty()
            && self.is_generator(base)
        {
            self.refuse(
                &method.attr,
                format!("a generator has no `{name}`; use `next`, or a class"),
            );
        }
        let receiver = self.receiver(base);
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
                && ruff_python_ast::helpers::any_over_expr(target, |it| {
                    self.analysis.variable(it) == variable
                })
        };
        shapes::is_lazy(self.analysis, items)
            && (self.facts.catches
                || self.effects.of(items) & RUNS_FUNCTION != 0
                || ruff_python_ast::helpers::any_over_expr(items, is_shared))
    }
}

/// A dict of keyword arguments. One without a name stands for `**value`.
fn keyword_dict(keywords: Vec<(Option<&str>, String)>) -> String {
    let is_unpacked = keywords.iter().any(|(name, _)| name.is_none());
    let entries = keywords.into_iter().map(|(name, value)| match name {
        Some(name) if is_unpacked => format!("{{{}: {value}}}", strings::string(name)),
        Some(name) => format!("{}: {value}", strings::string(name)),
        None => value,
    });
    let entries = entries.collect::<Vec<_>>().join(", ");
    if is_unpacked { format!("_ph_keywords([{entries}])") } else { format!("{{{entries}}}") }
}
