//! Says why a name cannot be used, and what to write instead.

use ruff_text_size::TextRange;

use super::names::Names;
use super::paths::{Root, WRAPPERS, find};
use super::{Chain, Resolver};
use crate::diagnostic::Code;
use crate::script::library::{self, Found};
use crate::text::Quoted;

impl<'a> Resolver<'a, '_, '_> {
    pub(super) fn report_value(&mut self, chain: &Chain<'a>, root: &Root) {
        let path = chain.path(&root.path);
        let quoted = Quoted(&path);
        if root.is_bound_later {
            self.report_unknown_name(chain, root);
        } else if self.actions.exact(&path).is_some() {
            self.names_the_catalog = true;
            let message = format_args!(
                "action {quoted} is used as a value; call it where it is needed, in a function or a `lambda`"
            );
            self.report.unsupported(chain.range(), message);
        } else if WRAPPERS.contains(&&*path) {
            let message = format_args!("{quoted} is used as a value; call it where it is needed");
            self.report.unsupported(chain.range(), message);
        } else if self.actions.is_plugin(&path) {
            let message = format_args!(
                "there is no variable {quoted}, and the plugin of that name is no value; call one of its actions"
            );
            self.report.unsupported(chain.range(), message);
        } else if self.actions.is_plugin(&root.path) && find(&root.path, root) != Found::Module {
            self.report_unknown_action(&path, chain.range());
        } else if !self.report_library(chain, root) {
            self.report_unknown_name(chain, root);
        }
    }

    /// Reports a part of Python's library that a script lacks, and says whether the chain names one.
    pub(super) fn report_library(&mut self, chain: &Chain<'a>, root: &Root) -> bool {
        let is_module = library::find_path(&root.path) != Found::Missing;
        match find(&root.path, root) {
            Found::Missing => return false,
            Found::Unsupported(advice) if !is_module => {
                let message = format_args!("{} is not supported; {advice}", Quoted(chain.name));
                self.report.unsupported(chain.root_range(), message);
            }
            // `email` or `queue` alone is a variable that was never assigned.
            _ if chain.links.len() == 1 && !root.is_imported => return false,
            _ => self.report_unsupported(&chain.path(&root.path), chain.range()),
        }
        true
    }

    pub(super) fn report_unsupported(&mut self, path: &str, range: TextRange) {
        let quoted = Quoted(path);
        let mut parents = path.rmatch_indices('.').map(|(dot, _)| &path[..dot]);
        let module = parents.find(|parent| library::find_path(parent) == Found::Module);
        match (library::find_path(path), module) {
            (Found::Unsupported(advice), _) => {
                self.report.unsupported(range, format_args!("{quoted} is not supported; {advice}"));
            }
            (Found::Module, _) => {
                let message = format_args!("{quoted} is a module; call one of its members");
                self.report
                    .error(Code::Unsupported, range, message)
                    .candidates("", || library::members(path));
            }
            (_, Some(module)) => {
                let member = path[module.len() + 1..].split('.').next().unwrap_or_default();
                let message = format_args!("module `{module}` has no {} here", Quoted(member));
                self.report
                    .error(Code::Unsupported, range, message)
                    .candidates(member, || library::members(module));
            }
            _ => {
                let message = format_args!("there is no module or plugin {quoted} here");
                self.report
                    .error(Code::Unsupported, range, message)
                    .candidates(path, library::modules);
            }
        }
    }

    pub(super) fn report_unknown_name(&mut self, chain: &Chain<'a>, root: &Root) {
        let (name, range) = (chain.name, chain.root_range());
        if root.is_bound_later {
            let message = format_args!("{} is used before it is assigned", Quoted(name));
            self.report.error(Code::UnknownName, range, message);
            return;
        }
        let hint = match name {
            "true" => "; write `True`".to_owned(),
            "false" => "; write `False`".to_owned(),
            "null" => "; write `None`".to_owned(),
            _ => self
                .module_with(name)
                .map_or_else(String::new, |it| format!("; write `{it}.{name}`")),
        };
        let message = format_args!("{} is not defined{hint}", Quoted(name));
        let entry = self.report.error(Code::UnknownName, range, message);
        if hint.is_empty() {
            let builtins = library::builtins().filter(|it| crate::diagnostic::is_typo_of(name, it));
            entry.candidates(name, || {
                Names::visible(&self.analysis, self.scope)
                    .chain(builtins.map(|it| -> &'a str { it }))
            });
        }
    }

    /// A module that has this member. Searching is slow, so only the first faults get one.
    pub(super) fn module_with(&self, name: &str) -> Option<&'static str> {
        let mut modules = library::modules().filter(|_| self.report.is_detailed());
        modules.find(|module| library::members(module).any(|member| member == name))
    }

    pub(super) fn report_unassigned(&mut self, name: &str, range: TextRange) {
        let quoted = Quoted(name);
        if self.is_in_catalog(name) {
            self.names_the_catalog = true;
            let message = format_args!(
                "the variable {quoted} hides the plugin or action of that name in this whole function; rename the variable"
            );
            self.report.error(Code::UnknownName, range, message);
        } else {
            let message = format_args!(
                "{quoted} is used before this function assigns it; rename it, or declare it `global` or `nonlocal`"
            );
            self.report.error(Code::UnknownName, range, message);
        }
    }
}
