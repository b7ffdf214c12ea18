//! Variables, builtins, and the members of modules.

use std::sync::LazyLock;

use foldhash::HashSet;
use ruff_python_ast::{Expr, Identifier, Stmt};

use super::lowering::Lowering;
use super::{pieces, shapes};
use crate::script::analysis::{Meaning, ScopeKind, VariableId};
use crate::script::library::{self, Found};

static SUPPORTED: LazyLock<HashSet<&str>> = LazyLock::new(|| library::builtins().collect());

/// Whether a global of this name would hide something from the prelude.
fn is_builtin(name: &str) -> bool {
    SUPPORTED.contains(name) || matches!(name, "id" | "hash" | "eval" | "exec" | "locals" | "open")
}

impl<'a> Lowering<'a> {
    pub fn variable(&self, id: VariableId) -> String {
        let name = self.analysis.variables.get(id).map_or("_", |variable| variable.name);
        match self.scope_kind(id) {
            Some(ScopeKind::Class) => format!("_ph_{id}_{name}"),
            Some(ScopeKind::Module) if is_builtin(name) => format!("_ph_{id}_{name}"),
            _ => name.into(),
        }
    }

    /// The variable that a `def`, parameter, pattern or the like names.
    pub fn bound(&self, name: &Identifier) -> String {
        self.analysis.bound(name).map_or_else(|| name.to_string(), |id| self.variable(id))
    }

    pub fn name(&mut self, expr: &Expr) -> String {
        match self.analysis.meaning(expr) {
            Some(Meaning::Variable(id)) if self.is_unassigned_member(*id, expr) => {
                self.global_like(*id, expr)
            }
            Some(Meaning::Variable(id)) => self.variable(*id),
            Some(Meaning::Builtin(name)) => self.builtin(name, expr),
            Some(Meaning::Library(path)) => self.library_value(path, expr),
            None => "_".into(),
        }
    }

    fn is_unassigned_member(&self, id: VariableId, expr: &Expr) -> bool {
        self.scope_kind(id) == Some(ScopeKind::Class)
            && expr.as_name_expr().is_some_and(|name| name.ctx.is_load())
            && !self.members.contains(&id)
    }

    /// In a class's body, `limit = limit` reads the global.
    fn global_like(&mut self, id: VariableId, place: &Expr) -> String {
        let variables = &self.analysis.variables;
        let name = variables.get(id).map_or("", |it| it.name);
        match variables.iter().position(|it| it.scope == 0 && it.name == name) {
            Some(global) => self.variable(global),
            None if SUPPORTED.contains(name) => self.builtin_value(name),
            None => {
                self.refuse(
                    place,
                    format!("`{name}` is read before the class assigns it; rename the attribute"),
                );
                "_".into()
            }
        }
    }

    /// Monty's own builtin, even where a local variable hides it.
    pub fn native(&mut self, name: &str) -> String {
        if !self.local_names.contains(name) {
            return name.into();
        }
        self.header.insert(format!("_ph_native_{name} = {name}"));
        format!("_ph_native_{name}")
    }

    /// The builtin as the library has it, without the prelude's lazy or pausing version.
    pub fn eager_builtin(&mut self, name: &str) -> String {
        library::builtin(name).map_or_else(|| self.native(name), Into::into)
    }

    fn builtin(&mut self, name: &str, place: &Expr) -> String {
        if name == "super" {
            self.refuse(place, "`super` works only as `super().name` in a method");
        }
        self.builtin_value(name)
    }

    pub fn builtin_value(&mut self, name: &str) -> String {
        let piece = format!("_ph_builtins_{name}");
        match name {
            "__name__" => "\"__main__\"".into(),
            "exit" | "quit" => "_ph_sys_exit".into(),
            "sorted" | "min" | "max" => format!("_ph_{name}"),
            "IOError" | "EnvironmentError" => "_ph_error(\"OSError\")".into(),
            _ if name != "ActionError" && shapes::is_exception(name) => {
                format!("_ph_error(\"{name}\")")
            }
            _ if pieces::exists(&piece, &self.modes) => piece,
            _ => self.eager_builtin(name),
        }
    }

    /// The member at `path`, unless it is an ordinary attribute of another member.
    pub fn member(&mut self, path: &str) -> Option<String> {
        let (parent, name) = path.rsplit_once('.')?;
        if matches!(parent, "asyncio" | "dataclasses") && shapes::is_exception(path) {
            return Some(format!("_ph_error(\"{name}\")"));
        }
        let piece = format!("_ph_{}", path.replace('.', "_"));
        let member = if pieces::exists(&piece, &self.modes) {
            piece
        } else if let Some(piece) = library::member(path) {
            piece.into()
        } else if library::find_path(parent) == Found::Module {
            let alias = format!("_ph_module_{}", parent.replace('.', "_"));
            self.header.insert(format!("import {parent} as {alias}"));
            format!("{alias}.{name}")
        } else {
            return None;
        };
        Some(if shapes::is_exception(path) { format!("_ph_error_like({member})") } else { member })
    }

    /// A module, or a member of one.
    pub fn library_value(&mut self, path: &str, place: &impl ruff_text_size::Ranged) -> String {
        if library::find_path(path) == Found::Module {
            return self.module(path);
        }
        if matches!(path, "enum.IntEnum" | "enum.StrEnum" | "typing.Generic" | "typing.Protocol") {
            self.refuse(place, format!("`{path}` works only as the base of a class"));
        }
        self.member(path).unwrap_or_else(|| {
            let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
            format!("{}.{name}", self.member(parent).unwrap_or_else(|| "_".into()))
        })
    }

    /// A module as a value: an object with the members that the script's text could name.
    fn module(&mut self, path: &str) -> String {
        let mut members = Vec::new();
        for name in library::members(path) {
            if self.analysis.text.code().contains(&format!(".{name}")) {
                let member = self.member(&format!("{path}.{name}"));
                members.extend(member.map(|member| format!("\"{name}\": {member}")));
            }
        }
        format!("{}(\"{path}\", (), {{{}}})", self.native("type"), members.join(", "))
    }

    /// Each use of an imported name is lowered to what it means, so an import matters only where
    /// the script also binds the name in another way.
    pub fn import(&mut self, statement: &'a Stmt) {
        let aliases = match statement {
            Stmt::Import(it) => &it.names,
            Stmt::ImportFrom(it) => &it.names,
            _ => return,
        };
        for alias in aliases {
            let Some(id) = self.analysis.bound(alias.asname.as_ref().unwrap_or(&alias.name)) else {
                continue;
            };
            if let Some(path) = self.analysis.variables.get(id).and_then(|it| it.import.as_deref())
            {
                let value = self.library_value(path, alias);
                self.emit(format!("{} = {value}", self.variable(id)));
            }
        }
    }

    /// Until the script binds a global that hides a builtin, it is the builtin.
    pub fn start_globals_as_builtins(&mut self) {
        for (id, variable) in self.analysis.variables.iter().enumerate() {
            if variable.scope == 0 && SUPPORTED.contains(variable.name) && variable.name != "super"
            {
                let builtin = self.builtin_value(variable.name);
                self.emit(format!("{} = {builtin}", self.variable(id)));
            }
        }
    }
}
