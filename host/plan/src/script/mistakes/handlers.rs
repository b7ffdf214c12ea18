//! Refuses an `except` that waits for an action to fail as Python's own files and sockets do.

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtTry};
use ruff_text_size::{Ranged, TextSize};

use super::{classes, python_name};
use crate::script::analysis::{Analysis, VariableId};
use crate::script::report::Report;

const OF_ANY_IO: [&str; 2] = ["OSError", "IOError"];
const OF_FILES: [&str; 5] = [
    "FileExistsError",
    "FileNotFoundError",
    "IsADirectoryError",
    "NotADirectoryError",
    "PermissionError",
];

fn is_of_connections(name: &str) -> bool {
    name == "BrokenPipeError" || name.starts_with("Connection")
}

fn is_io_error(name: &str) -> bool {
    OF_ANY_IO.contains(&name)
        || OF_FILES.contains(&name)
        || is_of_connections(name)
        || name == "TimeoutError"
}

fn catches(handled: &str, raised: &str) -> bool {
    handled == raised
        || OF_ANY_IO.contains(&handled)
        || handled == "ConnectionError" && is_of_connections(raised)
}

pub(super) fn check(analysis: &Analysis<'_>, report: &mut Report<'_>) {
    let mut found = Survey {
        analysis,
        function: None,
        attempts: Vec::new(),
        sites: Vec::new(),
        calls: HashMap::default(),
        classes: HashSet::default(),
        raised: HashSet::default(),
    };
    found.visit_body(analysis.body);
    let failing = found.failing_calls();
    for attempt in &found.attempts {
        let (Some(first), Some(last)) = (attempt.body.first(), attempt.body.last()) else {
            continue;
        };
        let next = failing.get(failing.partition_point(|at| *at < first.start()));
        let caught =
            || attempt.handlers.iter().map(|ExceptHandler::ExceptHandler(it)| it.type_.as_deref());
        if next.is_none_or(|at| *at >= last.end())
            || caught().any(|it| it.is_none_or(|it| found.may_catch_failures(it)))
        {
            continue;
        }
        if let Some(futile) = caught().flatten().find(|it| found.is_futile(it)) {
            let message = "this never catches a failed call, which raises `ActionError`; \
                write `except ActionError as e`, and test `e.code`";
            report.unsupported(futile.range(), message);
        }
    }
}

/// Where a call starts, and the function that it is in.
type Call = (TextSize, Option<VariableId>);

struct Survey<'s, 'a> {
    analysis: &'s Analysis<'a>,
    function: Option<VariableId>,
    attempts: Vec<&'a StmtTry>,
    sites: Vec<Call>,
    /// The calls of each of the script's own functions.
    calls: HashMap<VariableId, Vec<Call>>,
    classes: HashSet<VariableId>,
    /// The I/O errors that the script names outside an `except`, and so may raise.
    raised: HashSet<&'s str>,
}

impl Survey<'_, '_> {
    /// Where an action is called, directly or through functions, in the order of the text.
    fn failing_calls(&mut self) -> Vec<TextSize> {
        let (mut pending, mut all) = (std::mem::take(&mut self.sites), Vec::new());
        while let Some((at, function)) = pending.pop() {
            all.push(at);
            pending.extend(function.and_then(|it| self.calls.remove(&it)).unwrap_or_default());
        }
        all.sort_unstable();
        all
    }

    fn may_catch_failures(&self, caught: &Expr) -> bool {
        classes(caught).iter().any(|class| match python_name(self.analysis, class) {
            Some(name) => matches!(name, "ActionError" | "Exception" | "BaseException"),
            None => self.analysis.variable(class).is_none_or(|it| !self.classes.contains(&it)),
        })
    }

    fn is_futile(&self, caught: &Expr) -> bool {
        let is_never_raised =
            |name| is_io_error(name) && !self.raised.iter().any(|it| catches(name, it));
        classes(caught).iter().all(|it| python_name(self.analysis, it).is_some_and(is_never_raised))
    }
}

impl<'a> Visitor<'a> for Survey<'_, 'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        let outer = self.function;
        match stmt {
            Stmt::Try(attempt) => self.attempts.push(attempt),
            Stmt::FunctionDef(def) => self.function = self.analysis.bound(&def.name),
            Stmt::ClassDef(class) => self.classes.extend(self.analysis.bound(&class.name)),
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
        self.function = outer;
    }

    fn visit_except_handler(&mut self, ExceptHandler::ExceptHandler(handler): &'a ExceptHandler) {
        self.visit_body(&handler.body);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let analysis = self.analysis;
        self.raised.extend(python_name(analysis, expr).filter(|name| is_io_error(name)));
        if let Expr::Call(call) = expr {
            let place = (call.start(), self.function);
            if analysis.site(call).is_some_and(|site| analysis.sites[site].hook.is_none()) {
                self.sites.push(place);
            } else if let Some(function) = analysis.variable(&call.func) {
                self.calls.entry(function).or_default().push(place);
            }
        }
        visitor::walk_expr(self, expr);
    }
}
