//! Tells the calls of actions from all others.

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::names::Names;
use super::paths::{Root, WRAPPERS, find};
use super::sites::Callee;
use super::{Chain, Resolver};
use crate::CatalogEntry;
use crate::call::Trigger;
use crate::diagnostic::{Code, is_typo_of};
use crate::script::library::{self, Found};
use crate::script::literal;
use crate::text::Quoted;

/// The methods of Python's own values that an action may well be named like.
const METHODS: &str = "add append clear close copy count date decode difference discard encode \
    endswith exists extend find findall format get group groups hex index insert intersection items \
    join keys lower match open partition pop read remove rename replace reverse search sort split \
    startswith strip sub time timestamp title total translate union update upper values write";

fn is_method(name: &str) -> bool {
    METHODS.split(' ').any(|method| method == name)
}

impl<'a> Resolver<'a, '_, '_> {
    pub(super) fn call(&mut self, call: &'a ExprCall) {
        match self.callee(call) {
            Some(callee) => self.add_site(call, callee),
            None => self.visit_arguments(&call.arguments),
        }
    }

    /// `None` if it is an ordinary call, whose function has then been resolved.
    fn callee(&mut self, call: &'a ExprCall) -> Option<Callee<'a>> {
        let chain = Chain::of(&call.func).map_err(|inner| self.visit_expr(inner)).ok()?;
        let errors = self.report.errors();
        let Some(root) = self.root(&chain) else {
            return (self.report.errors() == errors).then(|| self.hidden(&chain, call))?;
        };
        let path = chain.path(&root.path);
        let (action, range) = (self.actions.exact(&path), chain.range());
        // Python's own functions take positional arguments, so names mean an action of the same name.
        let is_named = call.arguments.args.is_empty() && !call.arguments.keywords.is_empty();
        if WRAPPERS.contains(&&*path) && (action.is_none() || !call.arguments.args.is_empty()) {
            return Some(self.wrapped(&path, call));
        }
        if !(action.is_some() && is_named) && self.bind_to_library(&chain, &root, true) {
            return None;
        }
        let action = action.or_else(|| self.inexact(&chain, &root, &path, is_named));
        Some(Callee { action, range, hook: None, skipped: 0 })
    }

    /// The action of `call(name, …)`, `defer(action, …)` or `undo(action, …)`.
    fn wrapped(&mut self, wrapper: &str, call: &'a ExprCall) -> Callee<'a> {
        let hook = match wrapper {
            "defer" => Some(Trigger::Always),
            "undo" => Some(Trigger::OnFailure),
            _ => None,
        };
        let mut args = &call.arguments.args[..];
        // `defer(call, "Any Name", …)`
        if let [Expr::Name(first), name, ..] = args
            && hook.is_some()
            && first.id == "call"
            && name.is_string_literal_expr()
        {
            args = &args[1..];
        }
        let range = args.first().map_or(call.func.range(), Ranged::range);
        let skipped = call.arguments.args.len() - args.len().saturating_sub(1);
        let action = match (args.first().and_then(literal::text), args.first()) {
            (Some(name), _) => self.actions.exact(name).or_else(|| {
                let action = self.loosely_named(name, range);
                action.unwrap_or_else(|| self.report_unknown_action(name, range))
            }),
            (None, Some(action)) if hook.is_some() => self.hooked(wrapper, action),
            _ => {
                let message = format_args!(
                    "`{wrapper}` needs the action's name spelt out; to choose among actions, use `if`"
                );
                self.report.unsupported(range, message);
                None
            }
        };
        Callee { action, range, hook, skipped }
    }

    fn hooked(&mut self, wrapper: &str, action: &'a Expr) -> Option<&'a CatalogEntry> {
        let errors = self.report.errors();
        if let Ok(chain) = Chain::of(action)
            && let Some(root) = self.root(&chain)
        {
            let path = chain.path(&root.path);
            let action = self.actions.exact(&path);
            if action.is_some() || find(&path, &root) != Found::Value {
                return action.or_else(|| self.inexact(&chain, &root, &path, true));
            }
        }
        if self.report.errors() == errors {
            let message = format_args!(
                "`{wrapper}` takes an action and then its inputs, as in `{wrapper}(fs.remove, path=path)`; for other code, use `try` and `finally`"
            );
            self.report.unsupported(action.range(), message);
        }
        None
    }

    /// The action that a name means which is not exactly one's. Reports it either way.
    fn inexact(
        &mut self,
        chain: &Chain<'a>,
        root: &Root,
        path: &str,
        is_named: bool,
    ) -> Option<&'a CatalogEntry> {
        let range = chain.range();
        let is_plugin = self.actions.is_plugin(&root.path);
        self.names_the_catalog |= is_plugin;
        // `open(…)` means the builtin, and not some plugin's `open`.
        let is_python = !is_plugin && find(&root.path, root) != Found::Missing;
        if (is_named || !is_python)
            && !root.is_bound_later
            && let Some(action) = self.loosely_named(path, range)
        {
            return action;
        }
        let is_unsupported = matches!(library::find_path(path), Found::Unsupported(_));
        if (is_python || is_unsupported && !is_named) && self.report_library(chain, root) {
            self.unknown_callees.push(path.to_owned());
        } else if root.is_bound_later || !is_plugin && self.is_meant_as_variable(chain, is_named) {
            self.unknown_callees.push(path.to_owned());
            self.report_unknown_name(chain, root);
        } else {
            self.report_unknown_action(path, range);
        }
        None
    }

    fn is_meant_as_variable(&self, chain: &Chain<'a>, is_named: bool) -> bool {
        let name = chain.name;
        let is_misspelt = self.report.is_detailed()
            && (Names::visible(&self.analysis, self.scope).any(|known| is_typo_of(name, known))
                || !is_named && library::builtins().any(|known| is_typo_of(name, known)));
        match chain.attributes().last() {
            Some(method) => is_misspelt || !is_named && method != "get" && is_method(method),
            None => is_misspelt || !is_named && self.module_with(name).is_some(),
        }
    }

    /// `None` if no action has the name when its case and its plugin are left aside. Otherwise it is
    /// reported, and this is the only one that has it.
    fn loosely_named(
        &mut self,
        written: &str,
        range: TextRange,
    ) -> Option<Option<&'a CatalogEntry>> {
        let (catalog, quoted) = (self.actions.catalog, Quoted(written));
        let name_of = |index: &usize| &*catalog.entry(*index).def.name;
        match catalog.aliases().loosely_named(written) {
            [] => None,
            [only] => {
                let message = format_args!("{quoted} is taken to mean {}", Quoted(name_of(only)));
                self.report
                    .warning(Code::InexactAction, range, message)
                    .candidates("", || [name_of(only)]);
                Some(Some(catalog.entry(*only)))
            }
            several => {
                let count = several.len();
                let message =
                    format_args!("{quoted} could mean {count} actions; write the full name");
                self.report
                    .error(Code::UnknownAction, range, message)
                    .candidates("", || several.iter().map(name_of));
                Some(None)
            }
        }
    }

    /// Gives `None`, as the action that was not found.
    pub(super) fn report_unknown_action(
        &mut self,
        written: &str,
        range: TextRange,
    ) -> Option<&'a CatalogEntry> {
        self.unknown_callees.push(written.to_owned());
        if let Some((plugin, method)) = written.rsplit_once(['.', '_'])
            && matches!(method, "post" | "put" | "patch" | "delete" | "head" | "options")
            && let Some(request) = self.actions.exact(&format!("{plugin}.request"))
            && !request.disabled
            && request.def.inputs.iter().any(|input| &*input.name == "method")
        {
            let (name, method) = (&*request.def.name, method.to_uppercase());
            let message = format_args!(
                "there is no action {}; write `{plugin}.request(method=\"{method}\", …)`",
                Quoted(written)
            );
            self.report.error(Code::UnknownAction, range, message).candidates("", || [name]);
            return None;
        }
        // Where a module shares the plugin's name, one of its members may have been meant.
        let (module, member) = written.rsplit_once('.').unwrap_or_default();
        let near = library::members(module).filter(|known| is_typo_of(member, known));
        let near: Vec<String> = near.map(|member| format!("{module}.{member}")).collect();
        let actions = self.actions.enabled_names();
        self.report
            .error(
                Code::UnknownAction,
                range,
                format_args!("there is no action {}", Quoted(written)),
            )
            .candidates(written, || {
                let mut known: Vec<&str> = actions.collect();
                known.extend(near.iter().map(String::as_str));
                known
            });
        None
    }

    /// Reports a method of a variable that can only be meant as an action of the plugin it hides.
    fn hidden(&mut self, chain: &Chain<'a>, call: &'a ExprCall) -> Option<Callee<'a>> {
        let method = chain.attributes().next().filter(|_| chain.links.len() == 2)?;
        self.analysis.variable(chain.links[0]).filter(|_| self.actions.is_plugin(chain.name))?;
        let def = &self.actions.exact(&chain.path(chain.name))?.def;
        let names_first_input = !matches!(method, "format" | "update")
            && def.inputs.first().is_some_and(|it| call.arguments.find_keyword(&it.name).is_some());
        if self.members.contains(method) || is_method(method) && !names_first_input {
            return None;
        }
        self.names_the_catalog = true;
        let message = format_args!(
            "the variable {} hides the plugin of that name, so this does not call {}; rename the variable",
            Quoted(chain.name),
            Quoted(&def.name)
        );
        self.report.error(Code::UnknownAction, chain.range(), message);
        Some(Callee { action: None, range: chain.range(), hook: None, skipped: 0 })
    }
}
