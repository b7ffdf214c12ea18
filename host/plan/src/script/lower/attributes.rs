//! `x.name`: a dict's key, a property, a method as a value, or a plain attribute.

use ruff_python_ast::{Decorator, Expr, ExprAttribute};
use ruff_text_size::Ranged;

use super::lowering::{Lowering, python_bool};
use super::shapes::{self, is_among};
use super::strings;
use crate::script::analysis::Meaning;
use crate::script::library::{self, Found};

const DICT_METHODS: &str =
    "get items keys values pop popitem setdefault update copy clear __getitem__ __contains__";

const CLASS_METHODS: &str = "fromkeys maketrans from_bytes fromhex now utcnow today fromisoformat strptime \
    fromtimestamp utcfromtimestamp fromordinal fromisocalendar combine from_iterable";

/// The special attributes that exist, besides the methods that the script defines.
const SPECIAL: &str = "__name__ __class__ __cause__ __context__ __traceback__ __members__ __init__ __enter__ \
    __exit__ __getitem__ __contains__";

/// Passes a `lambda`'s arguments on.
const REST: &str = "*_ph_a, **_ph_k";

impl<'a> Lowering<'a> {
    pub fn attribute(&mut self, expr: &'a Expr, node: &'a ExprAttribute) -> String {
        let (name, base) = (node.attr.as_str(), &*node.value);
        if let Some(lowered) = self.known_attribute(expr, node) {
            return lowered;
        }
        self.check_special(node);
        let def =
            self.analysis.variable(base).and_then(|it| self.analysis.variables.get(it)?.function);
        let keeps_name =
            |it: &Decorator| shapes::decorator_path(self.analysis, &it.expression).is_some();
        if let Some(def) =
            def.filter(|def| name == "__name__" && def.decorator_list.iter().all(keeps_name))
        {
            return strings::string(&def.name);
        }
        let owner = self.receiver(base);
        if self.is_result(base) && !is_among(name, DICT_METHODS) && !name.starts_with("__") {
            return format!("{owner}[\"{name}\"]");
        }
        let is_library = shapes::path(self.analysis, base).is_some();
        if is_library && is_among(name, CLASS_METHODS) {
            return format!("(lambda {REST}: {})", self.call_method(&owner, name, REST));
        }
        if self.is_receiver(base)
            && !self.facts.properties.contains(name)
            && !name.starts_with("__")
        {
            return format!("{owner}.{name}");
        }
        let is_dunder = name.starts_with("__") && name.ends_with("__");
        let is_no_dict = is_library || is_dunder || self.is_receiver(base);
        let (first, again) = match base {
            Expr::Name(_) if !is_library => (owner.clone(), owner),
            _ if is_no_dict && !self.facts.properties.contains(name) => {
                return self.read(&owner, name);
            }
            _ => (format!("_ph_t := {owner}"), "_ph_t".into()),
        };
        if is_no_dict && first == again {
            return self.read(&again, name);
        }
        let (type_of, dict, read) =
            (self.native("type"), self.native("dict"), self.read(&again, name));
        if is_among(name, DICT_METHODS) {
            return format!(
                "({again}[\"{name}\"] if {type_of}({first}) is {dict} and \"{name}\" in {again} else {read})"
            );
        }
        format!("({again}[\"{name}\"] if {type_of}({first}) is {dict} else {read})")
    }

    /// Whether `expr` is certainly the result of an action.
    fn is_result(&self, expr: &Expr) -> bool {
        let held =
            self.analysis.variable(expr).and_then(|it| self.analysis.variables.get(it)?.value);
        let call = held.unwrap_or(expr).as_call_expr();
        call.is_some_and(|call| {
            self.analysis.site(call).is_some() && !self.awaited_later.contains(&call.range())
        })
    }

    pub fn check_special(&mut self, node: &ExprAttribute) {
        let name = node.attr.as_str();
        let exists = || {
            is_among(name, SPECIAL)
                || self.facts.methods.contains(name)
                || name == "__setattr__"
                    && shapes::path(self.analysis, &node.value) == Some("object")
        };
        if name.starts_with("__") && name.ends_with("__") && !exists() {
            let advice = match name {
                "__dict__" => "name the attributes, or use a dataclass and `dataclasses.asdict`",
                _ => "use an operator or a builtin, or keep the value in a variable",
            };
            self.refuse(&node.attr, format!("`{name}` is not supported; {advice}"));
        }
    }

    /// A member of a module or of a builtin class, or one that `super()` gives.
    pub fn known_attribute(&mut self, expr: &'a Expr, node: &'a ExprAttribute) -> Option<String> {
        let name = node.attr.as_str();
        if let Some(Meaning::Library(path)) = self.analysis.meaning(expr) {
            let parent = path.rsplit_once('.').map_or("", |(parent, _)| parent);
            if library::find_path(parent) == Found::Module {
                return Some(self.library_value(path, expr));
            }
            return self.member(path);
        }
        if let Some(Meaning::Builtin(class)) = self.analysis.meaning(&node.value) {
            return library::member(&format!("builtins.{class}.{name}")).map(Into::into);
        }
        let ("super", call) = shapes::library_call(self.analysis, &node.value)? else {
            return None;
        };
        let (class, receiver) = match &*call.arguments.args {
            [class, receiver] => (self.expr(class), self.expr(receiver)),
            _ => (self.frame.class.clone()?, self.variable(self.frame.receiver?)),
        };
        Some(format!("_ph_super({class}, {receiver}, \"{name}\")"))
    }

    /// What goes before a dot.
    pub fn receiver(&mut self, expr: &'a Expr) -> String {
        let lowered = self.operand(expr);
        if expr.is_number_literal_expr() { format!("({lowered})") } else { lowered }
    }

    /// Whether `expr` is a method's `self`.
    pub fn is_receiver(&self, expr: &Expr) -> bool {
        self.frame.receiver.is_some() && self.analysis.variable(expr) == self.frame.receiver
    }

    /// Reads an attribute of something that is not a dict with that key.
    pub fn read(&mut self, owner: &str, name: &str) -> String {
        let read = match (name, library::attribute(name)) {
            ("__name__", _) => format!("_ph_name_of({owner})"),
            ("__class__", _) => format!("{}({owner})", self.native("type")),
            (_, Some(piece)) => format!("{piece}({owner})"),
            _ if shapes::is_native_method(name) => {
                let dicts_have_it = python_bool(is_among(name, DICT_METHODS));
                format!(
                    "_ph_bound_method({owner}, \"{name}\", {dicts_have_it}, {})",
                    self.unbound_method(name)
                )
            }
            _ => format!("{owner}.{name}"),
        };
        if self.facts.properties.contains(name) {
            format!("_ph_resolve({owner}, \"{name}\", {read})")
        } else {
            read
        }
    }

    fn unbound_method(&mut self, name: &str) -> String {
        format!("(lambda _ph_o, {REST}: {})", self.call_method("_ph_o", name, REST))
    }

    /// `str.lower` and the like, as something to call with the receiver first.
    pub fn method_of_class(&mut self, node: &ExprAttribute) -> Option<String> {
        let class = shapes::path(self.analysis, &node.value)?;
        let classes =
            "str bytes int float list tuple dict set frozenset datetime.datetime datetime.date";
        (is_among(class, classes) && shapes::is_native_method(&node.attr))
            .then(|| self.unbound_method(&node.attr))
    }

    pub fn call_method(&mut self, receiver: &str, name: &str, arguments: &str) -> String {
        match library::method(name) {
            _ if name == "__getitem__" => {
                format!("(lambda _ph_o, _ph_k: _ph_o[_ph_k])({receiver}, {arguments})")
            }
            _ if name == "__contains__" => {
                format!("(lambda _ph_o, _ph_k: _ph_k in _ph_o)({receiver}, {arguments})")
            }
            Some(piece) => format!("{piece}({receiver}, {arguments})"),
            None => format!("{receiver}.{name}({arguments})"),
        }
    }
}
