//! `for` and `while`.

use ruff_python_ast::{Expr, Stmt, StmtFor, StmtWhile};
use ruff_text_size::TextRange;

use super::lowering::Lowering;
use super::shapes;

impl<'a> Lowering<'a> {
    /// Runs `lower`, which emits the loop at `range`, and joins the strings that the loop builds.
    pub fn building_text(
        &mut self,
        range: TextRange,
        orelse: &[Stmt],
        lower: impl FnOnce(&mut Self),
    ) {
        let mut variables = self.appends.unseen_in(range);
        variables.retain(|variable| self.frame.texts.iter().all(|(other, _)| other != variable));
        if variables.is_empty() || !orelse.is_empty() || self.yields_in(range) {
            return lower(self);
        }
        let outer = self.frame.texts.len();
        for variable in variables {
            let parts = self.temporary();
            self.emit(format!("{parts} = []"));
            self.frame.texts.push((variable, parts));
        }
        let join = |this: &mut Self| {
            for (variable, parts) in this.frame.texts.split_off(outer) {
                this.emit(format!("if {parts}: {} += \"\".join({parts})", this.variable(variable)));
            }
        };
        if self.facts.catches {
            self.suite("try", lower);
            self.suite("finally", join);
        } else {
            lower(self);
            join(self);
        }
    }

    pub fn while_loop(&mut self, statement: &'a StmtWhile) {
        let test = self.later_test(&statement.test);
        let head = format!("while {}", self.entering(statement.range, &statement.body, test));
        self.suite(head, |this| this.block(&statement.body));
        self.otherwise(&statement.orelse);
    }

    fn otherwise(&mut self, body: &'a [Stmt]) {
        if !body.is_empty() {
            self.suite("else", |this| this.block(body));
        }
    }

    /// Starts iterating over `items`, and gives the condition that puts the next one in `item`.
    pub fn next_item(&mut self, range: TextRange, items: &str, item: &str) -> String {
        let (iterator, iter, next) = (self.temporary(), self.native("iter"), self.native("next"));
        self.emit_once(range, &format!("{iterator} = {iter}({items})"));
        format!("({item} := {next}({iterator}, _ph_end)) is not _ph_end")
    }

    pub fn for_loop(&mut self, statement: &'a StmtFor) {
        let (range, body) = (statement.range, &*statement.body);
        let (mut target, mut source) = (self.target(&statement.target), &*statement.iter);
        // Counting here is faster than an iterator, and sees what the loop appends.
        let mut counting = None;
        if let Some(("enumerate", call)) = shapes::library_call(self.analysis, source)
            && let Some(items) = call.arguments.args.first()
            && !call.arguments.args.iter().any(Expr::is_starred_expr)
            && let start = call.arguments.find_argument_value("start", 1)
            && call.arguments.len() == 1 + usize::from(start.is_some())
        {
            (source, counting) = (items, Some(start));
        }
        let mut items = self.operand(source);
        let mut first = Vec::new();
        if let Some(start) = counting {
            let (counter, start) = (self.temporary(), self.optional(start, "0"));
            self.emit_once(range, &format!("_ph_o = {items}; {counter} = {start}"));
            first.push(format!("{target} = {counter}, _ph_u; {counter} += 1"));
            (items, target) = ("_ph_o".into(), "_ph_u".into());
        }
        let head = if self.yields_in(range) || self.may_pause(source) {
            first.insert(0, format!("{target} = _ph_t"));
            let test = self.next_item(range, &items, "_ph_t");
            format!("while {}", self.entering(range, body, test))
        } else {
            format!("for {target} in {items}")
        };
        let line = self.line;
        self.suite(head, |this| {
            if !first.is_empty() {
                this.emit_once(range, &first.join("; "));
            }
            this.block(body);
            this.line = line;
            this.note_line();
        });
        self.otherwise(&statement.orelse);
    }
}
