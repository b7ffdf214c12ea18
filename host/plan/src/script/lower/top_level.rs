//! The top level of a script, its inputs and its value.

use std::mem;

use ruff_python_ast::Expr;
use ruff_text_size::Ranged;

use super::exceptions::CAUGHT;
use super::lowering::Lowering;

impl<'a> Lowering<'a> {
    /// `inputs` is the expression for the arguments of `main`.
    pub fn top_level(&mut self, inputs: &str) {
        self.start_globals_as_builtins();
        let start = self.code.text().len();
        if self.facts.catches {
            self.emit("_ph_value = None; _ph_l = 0; _ph_key = \"\"");
            let uncaught = format!("_ph_uncaught({CAUGHT})");
            self.catching(|this| this.run_script(inputs), &uncaught);
            let value = self.or_kept("_ph_value");
            self.line = self.line_of_value();
            // A generator in the value runs while it is handed over.
            self.suite("finally", |this| {
                this.note_line();
                this.catching(|this| this.emit(format!("_ph_return({value})")), &uncaught);
            });
        } else {
            self.run_script(inputs);
        }
        self.code.insert(start, &mem::take(&mut self.frame.preamble));
    }

    fn run_script(&mut self, inputs: &str) {
        self.block(self.analysis.body);
        self.line = self.line_of_value();
        match &self.analysis.main {
            Some(main) if !main.is_called => {
                let wait = if self.facts.keeps_awaitables { "_ph_await" } else { "" };
                self.note_line();
                self.end_script(&format!("{wait}({}(**{inputs}))", self.bound(&main.def.name)));
            }
            _ if self.facts.catches => {}
            _ => self.end_script("None"),
        }
    }

    /// Where a value that cannot be an output is reported.
    fn line_of_value(&self) -> u32 {
        let analysis = self.analysis;
        let last = analysis.main.as_ref().map_or(analysis.body, |main| &main.def.body).last();
        last.map_or(0, |statement| analysis.text.line(statement.start()))
    }

    /// Lowers `expr` if it is the last expression, and so the script's value.
    pub fn last_expression(&mut self, expr: &'a Expr) -> bool {
        let analysis = self.analysis;
        let is_value =
            analysis.last_expression.is_some_and(|last| last.value.range() == expr.range())
                && analysis.main.as_ref().is_none_or(|main| main.is_called)
                && !matches!(expr, Expr::Yield(_) | Expr::YieldFrom(_));
        if is_value {
            self.begin_statement(expr.range());
            let value = self.value_of(expr);
            self.end_script(&value);
        }
        is_value
    }

    pub fn end_script(&mut self, value: &str) {
        if self.facts.catches {
            // The `finally` around the whole script hands the value over, after the script's own.
            self.emit(format!("_ph_value = {value}; return"));
        } else {
            self.emit(format!("_ph_return({})", self.or_kept(value)));
        }
    }

    fn or_kept(&self, value: &str) -> String {
        let calls_main = self.analysis.main.as_ref().is_some_and(|main| main.is_called);
        if calls_main { format!("_ph_or_kept({value})") } else { value.into() }
    }
}
