//! Makes the script's functions, with their defaults and decorators.

use ruff_python_ast::{Decorator, Parameters, StmtFunctionDef};
use ruff_text_size::TextRange;

use super::Inferrer;
use super::frames::{Body, Function, Role};
use super::values::{Atom, Values};
use crate::script::analysis::Meaning;

impl<'a> Inferrer<'a> {
    /// The value of a `def` or a `lambda`.
    pub(super) fn function(
        &mut self,
        range: TextRange,
        parameters: Option<&'a Parameters>,
        body: Body<'a>,
        role: Role,
    ) -> Values<'a> {
        let Some(scope) = self.analysis.scope_of(&range) else { return Atom::Any.into() };
        let (frames, closure) = (&mut self.frames, self.now.frame);
        let id = *frames.function_places.entry((range, closure)).or_insert(frames.functions.len());
        let named = || parameters.into_iter().flat_map(Parameters::iter_non_variadic_params);
        if id == frames.functions.len() {
            frames.functions.push(Function {
                range,
                scope,
                parameters,
                body,
                role,
                closure,
                defaults: vec![Values::default(); named().count()],
                class: self.now.class,
                made_in: 0,
                run_in: 0,
                running: None,
            });
        }
        frames.functions[id].made_in = frames.pass;
        for (index, parameter) in named().enumerate() {
            let Some(default) = parameter.default() else { continue };
            let values = self.eval(default);
            self.heap.has_grown |= self.frames.functions[id].defaults[index].join(&values);
        }
        Atom::Function(id).into()
    }

    pub(super) fn define_function(&mut self, def: &'a StmtFunctionDef) {
        let role =
            def.decorator_list.iter().find_map(|it| match self.analysis.meaning(&it.expression) {
                Some(Meaning::Builtin("staticmethod")) => Some(Role::Static),
                Some(Meaning::Builtin("classmethod")) => Some(Role::OfClass),
                Some(Meaning::Builtin("property")) => Some(Role::Property),
                _ => None,
            });
        let (body, role) = (Body::Statements(&def.body), role.unwrap_or(Role::Plain));
        let function = self.function(def.range, Some(&def.parameters), body, role);
        let decorated = self.decorate(function, &def.decorator_list);
        self.assign_identifier(&def.name, decorated);
    }

    /// Python's own decorators, such as `cache` and `dataclass`, change nothing that is followed.
    pub(super) fn decorate(
        &mut self,
        mut value: Values<'a>,
        decorators: &'a [Decorator],
    ) -> Values<'a> {
        for Decorator { expression, range, .. } in decorators.iter().rev() {
            let named = expression.as_call_expr().map_or(expression, |call| &call.func);
            if !matches!(
                self.analysis.meaning(named),
                Some(Meaning::Builtin(_) | Meaning::Library(_))
            ) {
                let decorator = self.eval(expression);
                value = self.apply(&decorator, value, *range);
            }
        }
        value
    }
}
