//! Comprehensions and generator expressions.

use ruff_python_ast::{Comprehension, Expr, ExprGenerator};
use ruff_text_size::Ranged;

use super::Tracer;
use super::kinds::{Kind, Part};
use super::values::{ObjectId, Selector, Value};
use crate::flow::graph::Node;

/// What becomes of each element.
#[derive(Clone, Copy)]
pub(super) enum Collect<'a> {
    List,
    Set,
    /// Under this key.
    Dict(&'a Expr),
    /// It is used at once, and may be the last that is wanted, as in `any` and `next`.
    UntilEnough,
}

#[derive(Clone, Copy)]
struct Task<'a> {
    element: &'a Expr,
    collect: Collect<'a>,
    result: ObjectId,
    /// The index of the outermost loop's level.
    level: usize,
}

impl<'a> Tracer<'a> {
    pub(super) fn comprehension(
        &mut self,
        loops: &'a [Comprehension],
        element: &'a Expr,
        collect: Collect<'a>,
    ) -> Value {
        let result =
            self.make(if matches!(collect, Collect::Dict(_)) { Kind::Dict } else { Kind::List });
        let first = self.eval_optional(loops.first().map(|first| &first.iter));
        self.nest(
            &first,
            loops,
            Task { element, collect, result, level: self.control.levels.len() },
        );
        Value::object(Node::CLEAN, result)
    }

    /// One that nothing is known to use up at once.
    pub(super) fn lazy_generator(&mut self, generator: &'a ExprGenerator) -> Value {
        let first = self.eval_optional(generator.generators.first().map(|first| &first.iter));
        self.lazy_iterator(&first, false, |tracer, result| {
            let own = tracer.analysis.scope_of(generator);
            let outer = std::mem::replace(&mut tracer.frame.lazy_scope, own);
            let level = tracer.control.levels.len();
            let task = Task { element: &generator.elt, collect: Collect::List, result, level };
            tracer.nest(&first, &generator.generators, task);
            tracer.frame.lazy_scope = outer;
        })
    }

    fn nest(&mut self, iterable: &Value, loops: &'a [Comprehension], task: Task<'a>) {
        let Some((each, inner)) = loops.split_first() else { return };
        let variables = self.outline.assigned_in(self.at);
        let count =
            self.for_each(iterable, (&variables, &[]), each.iter.range(), |tracer, element| {
                tracer.assign(&each.target, element);
                tracer.filter(&each.ifs, inner, task);
            });
        self.edge(count, self.heap[task.result].size());
    }

    fn filter(&mut self, tests: &'a [Expr], inner: &'a [Comprehension], task: Task<'a>) {
        match (tests.split_first(), inner.first()) {
            (Some((test, later)), _) => {
                let test = self.test(test);
                self.branch(
                    test,
                    |tracer| tracer.at(tracer.at, |it| it.filter(later, inner, task)),
                    |_| (),
                );
            }
            (None, Some(each)) => {
                let iterable = self.eval(&each.iter);
                self.nest(&iterable, inner, task);
            }
            (None, None) => self.collect(task),
        }
    }

    fn collect(&mut self, Task { element, collect, result, level }: Task<'a>) {
        let selector = match collect {
            Collect::Dict(key) => self.selector(key),
            _ => Selector::default(),
        };
        let element = self.eval(element);
        let compared = match collect {
            Collect::Set | Collect::UntilEnough => self.whole(&element),
            _ => selector.computed.node,
        };
        let place = match collect {
            // The outermost loop decides only how many there are, and not which comes where.
            Collect::List | Collect::UntilEnough => self.conditions(level + 2, 0),
            Collect::Set | Collect::Dict(_) => {
                let chosen = self.conditions(level, 0);
                self.join([chosen, compared])
            }
        };
        let element = self.with(element, place);
        self.fill(result, selector.key, &element);
        self.edge(place, self.heap[result].size());
        match collect {
            Collect::Dict(_) => {
                self.add_part(result, Part::Keys, &Value { node: place, ..selector.computed })
            }
            Collect::UntilEnough => {
                self.may_leave(level, compared);
            }
            _ => {}
        }
    }
}
