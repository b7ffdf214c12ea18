//! `def`, `lambda` and `return`.

use std::mem;

use ruff_python_ast::{Expr, ExprLambda, ParameterWithDefault, Parameters, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::exceptions::CAUGHT;
use super::lowering::{Frame, Lowering};
use super::shapes;
use crate::script::analysis::ScopeKind;

impl<'a> Lowering<'a> {
    pub fn function(&mut self, def: &'a StmtFunctionDef) {
        let analysis = self.analysis;
        let yields = self.facts.yields.get(&def.start()).map_or(&[][..], Vec::as_slice);
        let has_decorator = |paths: &[&str]| {
            let mut found =
                def.decorator_list.iter().filter_map(|it| shapes::path(analysis, &it.expression));
            found.any(|path| paths.contains(&path))
        };
        for decorator in &def.decorator_list {
            let decorator = self.expr(&decorator.expression);
            self.emit(format!("@{decorator}"));
        }
        if def.is_async && yields.is_empty() && self.facts.keeps_awaitables {
            self.emit(format!("@_ph_async({})", self.overlap_flags(self.effects.of_function(def))));
        }
        if analysis.main.as_ref().is_some_and(|main| main.is_called && main.def.range == def.range)
        {
            self.emit("@_ph_keep");
        }
        let is_method =
            analysis.bound(&def.name).and_then(|it| self.scope_kind(it)) == Some(ScopeKind::Class);
        let first = def.parameters.posonlyargs.iter().chain(&def.parameters.args).next();
        let frame = Frame {
            scope: analysis.scope_of(def).unwrap_or(usize::MAX),
            yields,
            is_context_manager: has_decorator(&[
                "contextlib.contextmanager",
                "contextlib.asynccontextmanager",
            ]),
            class: self.frame.class.clone(),
            receiver: match first {
                _ if !is_method => self.frame.receiver,
                Some(first) if !has_decorator(&["staticmethod"]) => analysis.bound(first.name()),
                _ => None,
            },
            ..Frame::default()
        };
        let head = format!("def {}({})", self.bound(&def.name), self.parameters(&def.parameters));
        self.in_frame(frame, |this| {
            this.suite(
                head,
                |this| if yields.is_empty() { this.body(def) } else { this.generator(def) },
            );
        });
    }

    fn body(&mut self, def: &'a StmtFunctionDef) {
        let start = self.code.text().len();
        if self.facts.catches {
            // Monty can unbind only the first 256 locals, and a handler unbinds `_ph_c`.
            self.emit("_ph_l = _ph_c = 0; _ph_key = \"\"");
            let throw =
                if self.frame.yields.is_empty() { "_ph_throw" } else { "_ph_throw_from_generator" };
            self.catching(|this| this.block(&def.body), &format!("{throw}({CAUGHT})"));
        } else {
            self.block(&def.body);
        }
        self.code.insert(start, &mem::take(&mut self.frame.preamble));
    }

    /// The variables stay in the function, and the body becomes one inside it.
    fn generator(&mut self, def: &'a StmtFunctionDef) {
        let start = self.code.text().len();
        let mut names = Vec::new();
        self.suite("def _ph_step(_ph_thrown=None)", |this| {
            let start = this.code.text().len();
            this.body(def);
            this.emit("return _ph_end");
            let locals = this.locals.get(&this.frame.scope).into_iter().flatten();
            names.extend(locals.map(|variable| this.variable(*variable)));
            names.append(&mut this.frame.temporaries);
            names.push("_ph_at".into());
            this.code.insert(start, &[format!("nonlocal {}", names.join(", "))]);
        });
        self.code.insert(
            start,
            &[format!("if False: {} = None", names.join(" = ")), "_ph_at = 0".into()],
        );
        self.emit("return _PhIterator(_ph_step)");
    }

    pub fn lambda(&mut self, lambda: &'a ExprLambda) -> String {
        let parameters = lambda.parameters.as_ref().map(|it| self.parameters(it));
        let outer = self.frame.in_lambda.take();
        let body = self.expr(&lambda.body);
        self.frame.in_lambda = outer;
        format!("(lambda {}: {body})", parameters.unwrap_or_default())
    }

    fn parameters(&mut self, parameters: &'a Parameters) -> String {
        let mut parts: Vec<_> =
            parameters.posonlyargs.iter().map(|it| self.parameter(it)).collect();
        if !parts.is_empty() {
            parts.push("/".into());
        }
        parts.extend(parameters.args.iter().map(|it| self.parameter(it)));
        match &parameters.vararg {
            Some(rest) => parts.push(format!("*{}", rest.name)),
            None if !parameters.kwonlyargs.is_empty() => parts.push("*".into()),
            None => {}
        }
        parts.extend(parameters.kwonlyargs.iter().map(|it| self.parameter(it)));
        parts.extend(parameters.kwarg.iter().map(|rest| format!("**{}", rest.name)));
        parts.join(", ")
    }

    fn parameter(&mut self, parameter: &'a ParameterWithDefault) -> String {
        match parameter.default() {
            Some(default) => format!("{}={}", parameter.name(), self.expr(default)),
            None => parameter.name().to_string(),
        }
    }

    pub fn return_statement(&mut self, value: Option<&'a Expr>) {
        let value = value.map_or_else(|| "None".into(), |value| self.expr(value));
        if self.frame.scope == 0 {
            self.end_script(&value);
        } else if self.frame.yields.is_empty() {
            self.emit(format!("return {value}"));
        } else {
            self.emit(format!("{value}; return _ph_end"));
        }
    }
}
