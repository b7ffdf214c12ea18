//! `match`.

use ruff_python_ast::{Expr, Identifier, Pattern, Singleton, StmtMatch};
use ruff_text_size::Ranged;

use super::lowering::Lowering;
use super::shapes;

impl<'a> Lowering<'a> {
    /// The cases only choose a number, so that a generator can resume inside their bodies.
    pub fn match_statement(&mut self, statement: &'a StmtMatch) {
        let subject = self.expr(&statement.subject);
        let chosen = self.yields_in(statement.range).then(|| self.temporary());
        let cases = |this: &mut Self| {
            this.suite(format!("match {subject}"), |this| {
                for (index, case) in statement.cases.iter().enumerate() {
                    this.line = this.analysis.text.line(case.start());
                    let mut head = format!("case {}", this.pattern(&case.pattern));
                    if let Some(guard) = &case.guard {
                        head = format!("{head} if {}", this.later_test(guard));
                    }
                    this.suite(head, |this| match &chosen {
                        Some(chosen) => this.emit(format!("{chosen} = {index}")),
                        None => this.block(&case.body),
                    });
                }
            });
        };
        let Some(chosen) = &chosen else { return cases(self) };
        self.suite("if not _ph_at", |this| {
            this.emit(format!("{chosen} = None"));
            cases(this);
        });
        for (index, case) in statement.cases.iter().enumerate() {
            self.suite(format!("if {chosen} == {index}"), |this| this.block(&case.body));
        }
    }

    fn pattern(&mut self, pattern: &'a Pattern) -> String {
        self.nested(|this| match pattern {
            Pattern::MatchValue(it) => this.constant(&it.value),
            Pattern::MatchSingleton(it) => match it.value {
                Singleton::None => "None".into(),
                Singleton::True => "True".into(),
                Singleton::False => "False".into(),
            },
            Pattern::MatchSequence(it) => format!("[{}]", this.patterns(&it.patterns).join(", ")),
            Pattern::MatchOr(it) => format!("({})", this.patterns(&it.patterns).join(" | ")),
            Pattern::MatchStar(it) => format!("*{}", this.capture(it.name.as_ref())),
            Pattern::MatchAs(it) => match &it.pattern {
                Some(inner) => format!("({} as {})", this.pattern(inner), this.capture(it.name.as_ref())),
                None => this.capture(it.name.as_ref()),
            },
            Pattern::MatchMapping(it) => {
                let pairs = it.keys.iter().zip(&it.patterns);
                let mut entries: Vec<_> = pairs.map(|(key, value)| format!("{}: {}", this.constant(key), this.pattern(value))).collect();
                entries.extend(it.rest.iter().map(|rest| format!("**{}", this.bound(rest))));
                format!("{{{}}}", entries.join(", "))
            }
            Pattern::MatchClass(it) => {
                let is_abstract = shapes::path(this.analysis, &it.cls).is_some_and(|path| path.starts_with("collections.abc") || shapes::is_exception(path));
                if is_abstract || !this.is_leaf_class(&it.cls) {
                    this.refuse(&*it.cls, "a pattern cannot name a class that others derive from; write `case x if isinstance(x, …)`");
                }
                let mut parts = this.patterns(&it.arguments.patterns);
                for keyword in &it.arguments.keywords {
                    if this.facts.properties.contains(keyword.attr.as_str()) {
                        this.refuse(&keyword.attr, "a pattern cannot read a property; test it after `if`");
                    }
                    parts.push(format!("{}={}", keyword.attr, this.pattern(&keyword.pattern)));
                }
                format!("{}({})", this.dotted(&it.cls), parts.join(", "))
            }
        })
    }

    fn patterns(&mut self, patterns: &'a [Pattern]) -> Vec<String> {
        patterns.iter().map(|pattern| self.pattern(pattern)).collect()
    }

    fn capture(&self, name: Option<&Identifier>) -> String {
        name.map_or_else(|| "_".into(), |name| self.bound(name))
    }

    /// A literal, or a dotted name.
    fn constant(&mut self, expr: &'a Expr) -> String {
        match expr {
            Expr::Attribute(_) => {
                let name = self.dotted(expr);
                if !name.contains('.') || name.contains('(') {
                    self.refuse(
                        expr,
                        "this value is not supported in a pattern; write `case x if x == …`",
                    );
                }
                name
            }
            Expr::BinOp(it) => {
                format!("{} {} {}", self.expr(&it.left), it.op.as_str(), self.expr(&it.right))
            }
            _ => self.expr(expr),
        }
    }

    fn dotted(&mut self, expr: &'a Expr) -> String {
        match expr {
            Expr::Attribute(it) => self
                .known_attribute(expr, it)
                .unwrap_or_else(|| format!("{}.{}", self.dotted(&it.value), it.attr)),
            _ => self.name(expr),
        }
    }
}
