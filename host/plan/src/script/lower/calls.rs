//! Calls: which kind each is, those of actions, and arguments.

use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::Ranged;

use super::call_graph::{CATCHES, READS};
use super::limits::MAX_ARGUMENTS;
use super::lowering::{Lowering, python_bool};
use super::shapes::{self};
use super::strings;
use crate::script::analysis::Meaning;
use crate::script::library;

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
        let inputs =
            keyword_dict(site.arguments.iter().map(|it| (it.name, self.expr(it.value))).collect());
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

    pub fn arguments_with(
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
