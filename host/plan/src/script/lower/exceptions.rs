//! `try`, `with` and `raise`. `prelude/errors.py` says how exceptions travel.

use ruff_python_ast::{ExceptHandler, StmtRaise, StmtTry, StmtWith, WithItem};
use ruff_text_size::{Ranged, TextRange};

use super::lowering::Lowering;
use super::shapes;

/// The exception that the handler around it has caught.
pub(super) const CAUGHT: &str = "_ph_caught(_ph_c, _ph_l, _ph_key)";

impl<'a> Lowering<'a> {
    /// Emits a `try` around `body`, with a handler for everything.
    pub fn catching(&mut self, body: impl FnOnce(&mut Self), handler: &str) {
        self.suite("try", body);
        let everything = self.native("BaseException");
        self.emit(format!("except {everything} as _ph_c: {handler}"));
    }

    pub fn try_statement(&mut self, statement: &'a StmtTry) {
        if statement.is_star {
            self.refuse(statement, "`except*` is not supported; write `except`");
        }
        let (Some(first), Some(last)) = (statement.finalbody.first(), statement.finalbody.last())
        else {
            return self.try_except(statement);
        };
        if self.yields_in(first.range().cover(last.range())) {
            self.refuse(
                first,
                "`yield` is not supported in a `finally` block; move it after the block",
            );
        }
        self.with_cleanup(
            statement.range,
            |this| this.try_except(statement),
            |this, _| this.block(&statement.finalbody),
        );
    }

    /// Handlers run after Monty's own has ended, so that a generator can resume inside them.
    fn try_except(&mut self, statement: &'a StmtTry) {
        let (range, body) = (statement.range, &*statement.body);
        if statement.handlers.is_empty() {
            return self.block(body);
        }
        let error = self.temporary();
        self.emit_once(range, &format!("{error} = None"));
        let run_body = |this: &mut Self| match body.last() {
            Some(last) if this.yields_in(range) => {
                this.suite(format!("if _ph_at < {}", last.end().to_u32()), |this| this.block(body))
            }
            _ => this.block(body),
        };
        self.catching(run_body, &format!("{error} = {CAUGHT}"));
        self.suite(format!("if {error} is None"), |this| this.block(&statement.orelse));
        self.depth += statement.handlers.len();
        for ExceptHandler::ExceptHandler(handler) in &statement.handlers {
            self.line = self.analysis.text.line(handler.start());
            let kinds = self.optional(handler.type_.as_deref(), "_ph_error(\"BaseException\")");
            let test =
                self.entering(range, &handler.body, format!("_ph_handles({error}, {kinds})"));
            let outer = self.frame.handled.replace(error.clone());
            self.suite(format!("elif {test}"), |this| {
                if let Some(name) = &handler.name {
                    this.emit_once(range, &format!("{} = {error}", this.bound(name)));
                }
                this.block(&handler.body);
            });
            self.frame.handled = outer;
        }
        self.depth -= statement.handlers.len();
        self.emit(format!("else: _ph_throw({error})"));
    }

    /// Runs `cleanup` however `body` ends. It is given the variable that holds the exception, if any.
    fn with_cleanup(
        &mut self,
        range: TextRange,
        body: impl FnOnce(&mut Self),
        cleanup: impl FnOnce(&mut Self, &str),
    ) {
        let yields = self.yields_in(range);
        if yields && !self.frame.is_context_manager {
            let advice = "collect the items in a list and return it";
            self.refuse(&range, format!("a generator cannot `yield` inside `with`, or a `try` that has a `finally`; {advice}"));
        }
        let (pending, escaping) = (self.temporary(), self.temporary());
        self.emit(format!("{pending} = {escaping} = None; _ph_arm()"));
        let jumps = self.frame.jumps;
        self.catching(body, &format!("{pending} = {CAUGHT}"));
        let finish = |this: &mut Self| {
            this.emit("_ph_enter_finally()");
            let run = |this: &mut Self| {
                cleanup(this, &pending);
                this.emit(format!("{escaping} = {pending}"));
            };
            this.catching(run, &format!("{escaping} = {CAUGHT}"));
            this.emit(format!("finally: _ph_leave_finally({pending}, {escaping})"));
        };
        let jumps = self.frame.jumps - jumps;
        if jumps == 0 {
            return finish(self);
        }
        // Monty compiles a `finally` block once for each way out of its `try`.
        self.copied(2 + jumps, |this| {
            this.suite("finally", |this| {
                if yields { this.suite("if not _ph_at", finish) } else { finish(this) }
            });
        });
    }

    /// Lowers these of the statement's items, and then its body.
    pub fn with(&mut self, statement: &'a StmtWith, items: &'a [WithItem]) {
        let Some((item, inner)) = items.split_first() else { return self.block(&statement.body) };
        let (range, value) = (statement.range, self.expr(&item.context_expr));
        let target = item.optional_vars.as_ref().map(|target| self.target(target));
        if statement.is_async && !self.facts.has_async_contexts {
            // It can only be a semaphore or a lock, which nothing ever has to wait for.
            self.emit_once(
                range,
                &format!("{value}; {} = None", target.as_deref().unwrap_or("_ph_t")),
            );
            return self.with(statement, inner);
        }
        let (prefix, wait) = match statement.is_async {
            true if self.facts.keeps_awaitables => ("a", "_ph_await"),
            true => ("a", ""),
            false => ("", ""),
        };
        let (manager, line) = (self.temporary(), self.line);
        self.emit_once(
            range,
            &format!("{manager} = {value}; _ph_u = {wait}({manager}.__{prefix}enter__())"),
        );
        let body = |this: &mut Self| {
            if let Some(target) = target {
                this.emit_once(range, &format!("{target} = _ph_u"));
            }
            this.nested(|this| this.with(statement, inner));
        };
        self.with_cleanup(range, body, |this, pending| {
            this.line = line;
            this.note_line();
            let exit =
                format!("{wait}({manager}.__{prefix}exit__(*_ph_exit_arguments({pending})))");
            this.emit(format!("if {exit}: {pending} = _ph_suppressed({pending})"));
        });
    }

    pub fn raise(&mut self, statement: &'a StmtRaise) {
        if !self.facts.catches
            && let Some((class, argument)) = shapes::native_raise(self.analysis, statement)
        {
            let text = argument.map(|it| format!("{}({})", self.native("str"), self.expr(it)));
            return self.emit(format!("raise {class}({})", text.unwrap_or_default()));
        }
        let handled = self.frame.handled.clone();
        match (statement.exc.as_deref(), handled) {
            (None, Some(handled)) => self.emit(format!("_ph_throw({handled})")),
            (None, None) => self.refuse(statement, "a bare `raise` works only inside `except`; pass the exception here, and raise that"),
            (Some(error), handled) => {
                let (error, cause) = (self.expr(error), self.optional(statement.cause.as_deref(), "None"));
                self.emit(format!("_ph_raise({error}, {}, {cause})", handled.as_deref().unwrap_or("None")));
            }
        }
    }
}
