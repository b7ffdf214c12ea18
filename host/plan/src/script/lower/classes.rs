//! Classes. A class's body becomes plain statements, whose variables the prelude makes a class of.

use ruff_python_ast::helpers::{any_over_expr, map_subscript};
use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::call_graph::PAUSES;
use super::lowering::Lowering;
use super::shapes::{self, is_among};
use super::strings;

/// The special methods that may call actions.
const PAUSING_METHODS: &str =
    "init post_init call enter exit aenter aexit iter next len bool reversed delitem";

/// The other special methods that work, besides those of `OPERATORS` and their reflections.
const OTHER_METHODS: &str = "repr str eq hash lt le gt ge contains getitem setitem abs neg pos invert round \
    int float index floor ceil trunc copy deepcopy";

const OPERATORS: &str =
    "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor";

const DATACLASS_OPTIONS: &str = "init repr eq order unsafe_hash frozen kw_only slots match_args";

/// What the bases of a class make it.
enum Kind {
    Plain(Vec<String>),
    /// With the `kind` that the prelude takes.
    Enum(&'static str),
    NamedTuple,
    TypedDict,
}

impl<'a> Lowering<'a> {
    pub fn class(&mut self, class: &'a StmtClassDef) {
        let (name, label) = (self.bound(&class.name), strings::string(&class.name));
        let mut value = match self.kind(class) {
            Kind::TypedDict => self.native("dict"),
            Kind::NamedTuple => self.named_tuple(class),
            Kind::Enum(kind) => {
                self.class_body(class, |members| format!("_PhEnum({label}, \"{kind}\", {members})"))
            }
            Kind::Plain(bases) => self.class_body(class, |members| {
                format!("_ph_class({label}, [{}], {members})", bases.join(", "))
            }),
        };
        for decorator in class.decorator_list.iter().rev() {
            if let Some(("dataclasses.dataclass", call)) =
                shapes::library_call(self.analysis, &decorator.expression)
            {
                for option in call.arguments.keywords.iter().filter_map(|it| it.arg.as_ref()) {
                    if !is_among(option, DATACLASS_OPTIONS) {
                        self.refuse(
                            option,
                            format!("`dataclass` has no option `{option}`; leave it out"),
                        );
                    }
                }
            }
            value = format!("{}({value})", self.operand(&decorator.expression));
        }
        self.emit(format!("{name} = {value}"));
    }

    /// Whether `class` is, or inherits from, the class of the library at `wanted`.
    pub fn derives_from(&self, class: &StmtClassDef, wanted: &str) -> bool {
        let mut class = class;
        // Only first bases are followed, and only back through the text, so this ends.
        while let Some(base) = class.bases().first() {
            match self.own_class(base) {
                Some(parent) if parent.start() < class.start() => class = parent,
                _ => break,
            }
        }
        class
            .bases()
            .iter()
            .any(|base| shapes::path(self.analysis, base).is_some_and(|it| it.starts_with(wanted)))
    }

    pub fn own_class(&self, expr: &Expr) -> Option<&'a StmtClassDef> {
        self.facts.classes.get(&self.analysis.variable(expr)?).copied()
    }

    /// Whether Monty can tell the instances of the class by their type alone.
    pub fn is_leaf_class(&self, expr: &Expr) -> bool {
        let has_heirs =
            self.analysis.variable(expr).is_some_and(|it| self.facts.parents.contains(&it));
        !has_heirs && !self.own_class(expr).is_some_and(|class| self.derives_from(class, "enum."))
    }

    fn kind(&mut self, class: &'a StmtClassDef) -> Kind {
        if self.derives_from(class, "typing.TypedDict") {
            return Kind::TypedDict;
        }
        if let Some(keyword) = class.keywords().first() {
            self.refuse(keyword, "a class takes no `metaclass` or other keyword; leave it out");
        }
        let paths: Vec<_> =
            class.bases().iter().map(|it| shapes::path(self.analysis, it).unwrap_or("")).collect();
        match *paths {
            ["typing.NamedTuple"] => return Kind::NamedTuple,
            ["enum.Enum"] => return Kind::Enum("Enum"),
            ["enum.IntEnum"] => return Kind::Enum("IntEnum"),
            ["enum.StrEnum"] => return Kind::Enum("StrEnum"),
            ["str", "enum.Enum"] => return Kind::Enum("str"),
            ["int", "enum.Enum"] => return Kind::Enum("int"),
            _ => {}
        }
        let mut bases = Vec::new();
        for base in class.bases().iter().map(map_subscript) {
            let is_ordinary = |it: &StmtClassDef| {
                !self.derives_from(it, "enum.") && !self.derives_from(it, "typing.NamedTuple")
            };
            match shapes::path(self.analysis, base) {
                Some("object" | "typing.Generic" | "typing.Protocol") => {}
                Some(path) if path == "abc.ABC" || shapes::is_exception(path) => bases.push(self.expr(base)),
                None if self.own_class(base).is_some_and(is_ordinary) => bases.push(self.expr(base)),
                _ => self.refuse(base, "a class can inherit only from an exception, or from a plain class of the script; keep the value in an attribute"),
            }
        }
        Kind::Plain(bases)
    }

    /// Lowers the body, and gives the variable that holds what `make` makes of a dict of its members.
    fn class_body(&mut self, class: &'a StmtClassDef, make: impl FnOnce(&str) -> String) -> String {
        let (variable, line) = (self.temporary(), self.line);
        let outer = self.frame.class.replace(variable.clone());
        let (mut members, mut annotated) = (Vec::new(), String::new());
        for statement in &class.body {
            let mut bound = Vec::new();
            let mut add = |expr: &Expr| {
                bound.extend(
                    self.analysis
                        .variable(expr)
                        .filter(|_| expr.as_name_expr().is_some_and(|it| it.ctx.is_store())),
                );
                false
            };
            match statement {
                Stmt::Assign(it) => {
                    it.targets.iter().for_each(|target| _ = any_over_expr(target, &mut add))
                }
                Stmt::AnnAssign(it) => {
                    if it.value.is_some() {
                        add(&it.target);
                    }
                    let is_field =
                        !self.analysis.text.code()[it.annotation.range()].contains("ClassVar");
                    annotated.extend(
                        it.target
                            .as_name_expr()
                            .filter(|_| is_field)
                            .map(|name| format!("\"{}\",", name.id)),
                    );
                }
                Stmt::FunctionDef(def) => {
                    self.check_method(def, class);
                    bound.extend(self.analysis.bound(&def.name));
                }
                Stmt::ClassDef(it) => bound.extend(self.analysis.bound(&it.name)),
                Stmt::Pass(_) | Stmt::Expr(_) => {}
                _ => self.refuse(
                    statement,
                    "a class holds only methods and assignments; move this out of it",
                ),
            }
            self.statement(statement);
            for id in bound.into_iter().filter(|id| self.members.insert(*id)).collect::<Vec<_>>() {
                let name = self.analysis.variables.get(id).map_or("", |it| it.name);
                members.push(format!("\"{name}\": {}", self.variable(id)));
            }
        }
        (self.frame.class, self.line) = (outer, line);
        if !annotated.is_empty() {
            members.push(format!("\"_ph_annotated\": ({annotated})"));
        }
        self.note_line();
        self.emit(format!("{variable} = {}", make(&format!("{{{}}}", members.join(", ")))));
        variable
    }

    fn check_method(&mut self, def: &StmtFunctionDef, class: &StmtClassDef) {
        let name = def.name.as_str();
        let is_setter = def.decorator_list.iter().any(shapes::is_setter);
        let special = name.strip_prefix("__").and_then(|it| it.strip_suffix("__"));
        let is_callback = match special {
            Some(it) if is_among(it, PAUSING_METHODS) => false,
            Some(it) if is_among(it, OTHER_METHODS) || is_among(it, OPERATORS) => true,
            Some(it) if it.strip_prefix('r').is_some_and(|it| is_among(it, OPERATORS)) => true,
            Some("ne")
                if class
                    .body
                    .iter()
                    .filter_map(Stmt::as_function_def_stmt)
                    .any(|it| it.name.as_str() == "__eq__") =>
            {
                false
            }
            Some(_) => {
                return self.refuse(
                    &def.name,
                    format!("`{name}` is not supported; write an ordinary method, and call it"),
                );
            }
            None => is_setter,
        };
        if is_callback && self.effects.of_function(def) & PAUSES != 0 {
            self.refuse(
                &def.name,
                format!("`{name}` cannot call an action or sleep; do that in an ordinary method"),
            );
        }
    }

    fn named_tuple(&mut self, class: &'a StmtClassDef) -> String {
        let (mut fields, mut defaults) = (Vec::new(), Vec::new());
        for statement in &class.body {
            match statement {
                Stmt::AnnAssign(it) => {
                    fields.extend(it.target.as_name_expr().map(|name| strings::string(&name.id)));
                    defaults.extend(it.value.as_ref().map(|value| self.expr(value)));
                }
                Stmt::Pass(_) | Stmt::Expr(_) => {}
                _ => self.refuse(statement, "a `NamedTuple` holds only fields; use a dataclass"),
            }
        }
        format!(
            "_ph_named_tuple(\"{}\", [{}], [{}])",
            class.name,
            fields.join(", "),
            defaults.join(", ")
        )
    }
}
