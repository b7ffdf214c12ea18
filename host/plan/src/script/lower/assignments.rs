//! Assignments, augmented assignments and `del`.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{Expr, Operator, StmtAugAssign};

use super::call_graph::{CHANGES, ITERATES, PAUSES, RUNS_FUNCTION};
use super::limits::MAX_ARGUMENTS;
use super::lowering::Lowering;
use super::shapes;

impl<'a> Lowering<'a> {
    pub fn assign(&mut self, targets: &'a [Expr], value: &'a Expr) {
        let value = match targets {
            [Expr::Tuple(_) | Expr::List(_)] => self.whole(value),
            _ => self.expr(value),
        };
        let targets: Vec<_> = targets.iter().map(|target| self.target(target)).collect();
        self.emit(format!("{} = {value}", targets.join(" = ")));
    }

    pub fn target(&mut self, target: &'a Expr) -> String {
        let items = match target {
            Expr::Tuple(it) => &it.elts,
            Expr::List(it) => &it.elts,
            Expr::Starred(it) => return format!("*{}", self.target(&it.value)),
            Expr::Subscript(it) => {
                return format!("{}[{}]", self.operand(&it.value), self.index(&it.slice));
            }
            Expr::Attribute(it) => {
                let variable = self
                    .analysis
                    .variable(&it.value)
                    .and_then(|it| self.analysis.variables.get(it));
                if variable.is_some_and(|it| it.function.is_some()) {
                    self.refuse(target, "a function has no attributes; keep the value in a dict or a `nonlocal` variable");
                }
                let owner = self.receiver(&it.value);
                return self.attribute_target(&owner, &it.attr);
            }
            _ => return self.name(target),
        };
        if items.len() > MAX_ARGUMENTS {
            self.refuse(
                target,
                format!("at most {MAX_ARGUMENTS} values can be unpacked; index the list"),
            );
        }
        format!("({})", items.iter().map(|item| self.target(item) + ",").collect::<String>())
    }

    fn attribute_target(&self, owner: &str, name: &str) -> String {
        if self.facts.guarded.contains(name) {
            format!("_PhAttributes({owner})[\"{name}\"]")
        } else {
            format!("{owner}.{name}")
        }
    }

    pub fn augmented(&mut self, statement: &'a StmtAugAssign) {
        let StmtAugAssign { target, op, value, .. } = statement;
        let variable = self.analysis.variable(target).filter(|_| *op == Operator::Add);
        if let Some((_, parts)) =
            self.frame.texts.iter().find(|(text, _)| Some(*text) == variable).cloned()
        {
            let (name, part) = (self.name(target), self.operand(value));
            let (type_of, text) = (self.native("type"), self.native("str"));
            self.emit(format!("if {type_of}({name}) is {text}: {parts}.append(\"\" + {part})"));
            return self.suite("else", |this| this.emit_update(&name, *op, Some("list"), &part));
        }
        let is_guarded = target
            .as_attribute_expr()
            .is_some_and(|it| self.facts.guarded.contains(it.attr.as_str()));
        if is_guarded || self.library_operator(*op).is_some() {
            return self.update_in_steps(statement);
        }
        let is_plain =
            self.facts.is_scalar(self.analysis, target) || self.container_for(*op, value).is_none();
        let can_repeat = || {
            self.effects.of(value) & (PAUSES | CHANGES | ITERATES | RUNS_FUNCTION) == 0
                && !any_over_expr(target, |it| {
                    it.is_call_expr() || it.is_named_expr() || self.is_property(it)
                })
        };
        if !is_plain && (*op != Operator::Add || !can_repeat()) {
            return self.update_in_steps(statement);
        }
        let target = match &**target {
            Expr::Subscript(it) => self.subscript(it),
            _ => self.target(target),
        };
        let plain = format!("{target} {}= {}", op.as_str(), self.expr(value));
        if is_plain {
            return self.emit(plain);
        }
        // Monty adds only a list to a list. A `try` costs less than asking for the type.
        self.emit(format!("try: {plain}"));
        let handler = format!("except {}", self.native("TypeError"));
        self.suite(handler, |this| this.update_in_steps(statement));
    }

    fn is_property(&self, expr: &Expr) -> bool {
        expr.as_attribute_expr().is_some_and(|it| self.facts.properties.contains(it.attr.as_str()))
    }

    /// Reads the target, changes the value, and writes it back.
    fn update_in_steps(&mut self, statement: &'a StmtAugAssign) {
        let StmtAugAssign { target, op, value, .. } = statement;
        let (read, write) = match &**target {
            Expr::Subscript(it) => {
                let (owner, key) = (self.expr(&it.value), self.expr(&it.slice));
                self.emit(format!("_ph_o = {owner}; _ph_k = _ph_key = {key}"));
                ("_ph_o[_ph_k]".into(), "_ph_o[_ph_k]".into())
            }
            Expr::Attribute(it) => {
                let owner = self.expr(&it.value);
                self.emit(format!("_ph_o = {owner}"));
                (self.read("_ph_o", &it.attr), self.attribute_target("_ph_o", &it.attr))
            }
            _ => {
                let name = self.name(target);
                return self.update(&name, *op, value);
            }
        };
        self.emit(format!("_ph_u = {read}"));
        self.update("_ph_u", *op, value);
        self.emit(format!("{write} = _ph_u"));
    }

    /// The type, if any, that Python would change in place and Monty would not.
    fn container_for(&self, op: Operator, value: &Expr) -> Option<&'static str> {
        let is_number = value.is_number_literal_expr()
            || shapes::library_call(self.analysis, value)
                .is_some_and(|(name, _)| matches!(name, "len" | "int" | "float"));
        match op {
            Operator::Mult => Some("list"),
            _ if is_number => None,
            Operator::Add if !matches!(value, Expr::List(_) | Expr::ListComp(_)) => Some("list"),
            Operator::Sub | Operator::BitOr | Operator::BitAnd | Operator::BitXor => Some("set"),
            _ => None,
        }
    }

    fn update(&mut self, name: &str, op: Operator, value: &'a Expr) {
        let (container, value) = (self.container_for(op, value), self.operand(value));
        self.emit_update(name, op, container, &value);
    }

    fn emit_update(&mut self, name: &str, op: Operator, container: Option<&str>, value: &str) {
        let symbol = op.as_str();
        let plain = match self.library_operator(op) {
            Some(piece) => format!("{name} = {piece}({name}, {value})"),
            None => format!("{name} {symbol}= {value}"),
        };
        let Some(container) = container else { return self.emit(plain) };
        let in_place = match op {
            Operator::Add => format!("_ph_extend({name}, {value})"),
            Operator::Mult => format!("{name}[:] = {name} * {value}"),
            Operator::BitOr => format!("{name}.update({value})"),
            _ => format!("_ph_refill({name}, {name} {symbol} {value})"),
        };
        let (type_of, container) = (self.native("type"), self.native(container));
        self.emit(format!("if {type_of}({name}) is {container}: {in_place}"));
        self.emit(format!("else: {plain}"));
    }

    pub fn delete(&mut self, target: &'a Expr) {
        match target {
            Expr::Tuple(it) => it.iter().for_each(|item| self.delete(item)),
            Expr::List(it) => it.iter().for_each(|item| self.delete(item)),
            Expr::Subscript(it) => {
                let (container, key) = (self.expr(&it.value), self.expr(&it.slice));
                self.emit(format!("_ph_delete({container}, {key})"));
            }
            Expr::Name(_) => {
                // The end of a handler is the only place where Monty unbinds a variable.
                let name = self.name(target);
                self.emit(&name);
                self.emit("try: raise MemoryError");
                self.emit(format!("except MemoryError as {name}: pass"));
            }
            _ => self.refuse(target, "an attribute cannot be deleted; set it to `None`"),
        }
    }
}
