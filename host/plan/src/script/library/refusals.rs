//! Finds the methods and operations that the interpreter lacks, before anything runs.
//!
//! A receiver's type is not known, so a method is judged by its name, unless the script gives
//! something of its own that name.

use foldhash::HashSet;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{CmpOp, Expr, ExprCall, ExprCompare, InterpolatedStringElement, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::advice::FILES;
use super::arguments;
use crate::script::analysis::{Analysis, Meaning};
use crate::script::report::Report;

/// The module that the script must use for the names to mean its methods, the names, and the advice.
const METHODS: &[(Option<&str>, &str, &str)] = &[
    (
        Some("pathlib"),
        "absolute chmod cwd exists expanduser glob hardlink_to home is_dir is_file is_symlink iterdir lstat mkdir open \
         owner read_bytes read_text readlink rename resolve rglob rmdir samefile stat symlink_to touch unlink walk \
         write_bytes write_text",
        FILES,
    ),
    (Some("pathlib"), "as_uri full_match with_segments", "work on `str(path)`"),
    (
        Some("datetime"),
        "combine fromisocalendar fromisoformat fromordinal fromtimestamp now strptime today utcfromtimestamp utcnow",
        "call it on the class, as in `datetime.now()`",
    ),
    (Some("datetime"), "fromutc", "use `astimezone`"),
    (Some("re"), "scanner", "use `finditer`"),
    (None, "add_note", "raise a new error with the longer message"),
    (None, "indices", "use `range(len(items))[start:stop]`"),
];

/// The methods that `hasattr` and `getattr` are commonly asked for. Monty finds none on its own types.
const HIDDEN_METHODS: &str = "\
    _asdict add append capitalize casefold copy count decode encode endswith extend format get index isoformat items \
    join keys lower lstrip pop replace rstrip setdefault sort split startswith strftime strip timestamp title \
    total_seconds update upper values __contains__ __getitem__ __iter__ __len__";

/// Reports each use of the library that would fail, or differ from CPython, once the script runs.
pub(in crate::script) fn check(analysis: &Analysis<'_>, report: &mut Report<'_>) {
    let mut walk = Walk {
        analysis,
        report,
        own_names: HashSet::default(),
        modules: HashSet::default(),
        is_in_hash: false,
        methods: Vec::new(),
    };
    walk.visit_body(analysis.body);
    for (name, range, module, advice) in walk.methods {
        if !walk.own_names.contains(name)
            && module.is_none_or(|module| walk.modules.contains(module))
        {
            walk.report.unsupported(
                range,
                format_args!("the method `{name}` is not supported here; {advice}"),
            );
        }
    }
}

struct Walk<'w, 'a, 'r> {
    analysis: &'w Analysis<'a>,
    report: &'w mut Report<'r>,
    /// Those of its functions, and of the attributes that it sets.
    own_names: HashSet<&'w str>,
    modules: HashSet<&'w str>,
    /// Whether the walk is inside a `def __hash__`, where the number that `hash` gives is never seen.
    is_in_hash: bool,
    /// Each use of a name from the tables above, with its module and advice.
    methods: Vec<(&'w str, TextRange, Option<&'static str>, &'static str)>,
}

impl<'w> Walk<'w, '_, '_> {
    fn call(&mut self, call: &'w ExprCall) {
        let path = match self.analysis.meaning(&call.func) {
            Some(Meaning::Library(path)) => Some(&**path),
            Some(Meaning::Builtin(name)) => Some(*name),
            _ => None,
        };
        if let Some(path) = path {
            arguments::check_function(path, &call.arguments, self.report);
        }
        if matches!(path, Some("hasattr" | "getattr"))
            && let Some(Expr::StringLiteral(name)) = call.arguments.args.get(1)
            && HIDDEN_METHODS.split(' ').any(|it| it == name.value.to_str())
            // With a default, it is far more often a key of a result that is read.
            && call.arguments.len() == 2
        {
            self.methods.push((
                name.value.to_str(),
                name.range(),
                None,
                "test with `isinstance`, and call it directly",
            ));
        }
        let Expr::Attribute(method) = &*call.func else { return };
        let name = method.attr.as_str();
        if path.is_some_and(|path| !path.starts_with("pathlib.")) {
            return;
        }
        arguments::check_method(name, &call.arguments, self.report);
        // That of text takes two arguments, and that of a date takes keywords.
        if name == "replace"
            && matches!(*call.arguments.args, [ref only] if !only.is_starred_expr())
        {
            self.methods.push((name, method.attr.range(), Some("pathlib"), FILES));
        }
        if let Some((module, _, advice)) = METHODS
            .iter()
            .find(|(_, names, _)| names.contains(name) && names.split(' ').any(|it| it == name))
        {
            self.methods.push((name, method.attr.range(), *module, advice));
        }
    }

    fn comparison(&mut self, compare: &ExprCompare) {
        let is_view = |expr: &Expr| match expr {
            Expr::Call(call) => call
                .func
                .as_attribute_expr()
                .is_some_and(|method| matches!(method.attr.as_str(), "items" | "keys")),
            _ => false,
        };
        let is_ordering = matches!(*compare.ops, [CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE]);
        if is_ordering && is_view(&compare.left) && compare.comparators.iter().all(is_view) {
            self.report.unsupported(
                compare.range(),
                "ordering two views of dicts is not supported; write `set(a) <= set(b)`, or `all(k in b and b[k] == v for k, v in a.items())`",
            );
        }
    }
}

impl<'w> Visitor<'w> for Walk<'w, '_, '_> {
    fn visit_stmt(&mut self, stmt: &'w Stmt) {
        let was_in_hash = self.is_in_hash;
        if let Stmt::FunctionDef(function) = stmt {
            self.own_names.insert(function.name.as_str());
            self.is_in_hash |= &function.name == "__hash__";
        }
        visitor::walk_stmt(self, stmt);
        self.is_in_hash = was_in_hash;
    }

    fn visit_annotation(&mut self, _: &'w Expr) {}

    fn visit_expr(&mut self, expr: &'w Expr) {
        match expr {
            Expr::Call(call) if self.analysis.site(call).is_none() => self.call(call),
            Expr::Compare(compare) => self.comparison(compare),
            Expr::Attribute(attribute) if attribute.ctx.is_store() => {
                self.own_names.insert(attribute.attr.as_str());
            }
            _ => {}
        }
        match self.analysis.meaning(expr) {
            Some(Meaning::Library(path)) => self.modules.extend(path.split('.').next()),
            Some(Meaning::Builtin("hash")) if !self.is_in_hash => self.report.unsupported(
                expr.range(),
                "`hash` is supported only in `__hash__`; for a number that stays the same, use `hashlib`",
            ),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }

    fn visit_interpolated_string_element(&mut self, element: &'w InterpolatedStringElement) {
        let spec = element.as_interpolation().and_then(|it| it.format_spec.as_ref());
        for text in spec.iter().flat_map(|spec| spec.elements.literals()) {
            // Anywhere else, `%` is a fill character or asks for a percentage.
            if text.value.contains('%')
                && !text.value.ends_with('%')
                && !text.value.contains(['<', '>', '^', '='])
            {
                arguments::check_date_format(&text.value, text.range(), self.report);
            }
        }
        visitor::walk_interpolated_string_element(self, element);
    }
}
