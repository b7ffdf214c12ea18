//! What the members of Python's modules give, for those that results commonly pass through.

use ruff_text_size::TextRange;

use super::Inferrer;
use super::heap::Kind;
use super::values::{Arguments, Atom, Values};
use crate::schema::Kinds;

impl<'a> Inferrer<'a> {
    /// `None` if it is not modelled.
    pub(super) fn call_member(
        &mut self,
        path: &str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Option<Values<'a>> {
        let (module, name) = path.split_once('.')?;
        let first = arguments.at(0);
        Some(match (module, name) {
            ("asyncio", _) => self.asyncio(name, arguments, at)?,
            ("itertools", _) => {
                let element = self.itertools(name, arguments, at)?;
                self.list_of(&element, at)
            }
            ("json", "dumps") => Atom::TEXT.into(),
            ("json", "loads") if arguments.keywords.is_empty() => Atom::Any.into(),
            ("dataclasses", "field") => {
                let factory = arguments.keyword("default_factory").cloned().unwrap_or_default();
                let made = self.invoke(&factory, &Arguments::default(), at);
                arguments.keyword("default").into_iter().fold(made, Values::or)
            }
            ("typing", "cast") => arguments.at(1),
            ("copy", "copy" | "deepcopy") => first,
            ("random", "choice") => self.elements(&first, at),
            ("collections", "deque") | ("random", "sample" | "choices") => {
                self.call_library("list", arguments, at)
            }
            ("collections", "OrderedDict") => self.call_library("dict", arguments, at),
            ("collections", "Counter") => {
                let counter = Atom::Object(self.make(at, Kind::Dict)).into();
                self.store(&counter, &Atom::Any.into(), &Atom::Any.into());
                counter
            }
            ("collections", "defaultdict") => self.default_dict(arguments, at),
            ("heapq", "nlargest" | "nsmallest") => {
                let element = self.elements(&arguments.at(1), at);
                self.apply_key(arguments, &element, at);
                self.list_of(&element, at)
            }
            ("heapq", _)
            | ("bisect", "insort" | "insort_left" | "insort_right")
            | ("random", "shuffle")
                if name != "merge" =>
            {
                self.append(&first, &arguments.at(1));
                self.reorder(&first);
                self.elements(&first, at).with(Atom::NONE)
            }
            ("functools", "reduce") => {
                let element = self.elements(&arguments.at(1), at);
                let start = arguments.positional.get(2).unwrap_or(&element).clone();
                // A list of its own keeps what the function gave in earlier passes.
                let totals = self.list_of(&start, TextRange::empty(at.start()));
                let total = self.elements(&totals, at);
                let result = self.invoke(&first, &Arguments::of([total.clone(), element]), at);
                self.append(&totals, &result);
                total.or(&result)
            }
            _ => return None,
        })
    }

    fn default_dict(&mut self, arguments: &Arguments<'a>, at: TextRange) -> Values<'a> {
        let id = self.make(at, Kind::Dict);
        let made = self.invoke_untimely(
            &arguments.at(0),
            &Arguments::default(),
            TextRange::empty(at.end()),
        );
        self.heap.add(id, &made);
        self.heap.add_keys(id, &Atom::Any.into());
        let positional = arguments.positional.iter().skip(1).cloned().collect();
        let dict = Atom::Object(id).into();
        self.merge(&dict, &Arguments { positional, ..arguments.clone() }, at);
        dict
    }

    fn asyncio(
        &mut self,
        name: &str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Option<Values<'a>> {
        let first = self.awaited(&arguments.at(0));
        Some(match name {
            "run" | "wait_for" | "shield" => first,
            "create_task" | "ensure_future" => {
                let id = self.make(at, Kind::Task);
                self.heap.add(id, &first);
                Atom::Object(id).into()
            }
            "as_completed" => self.call_library("list", arguments, at),
            "gather" => {
                let may_fail = arguments.keyword("return_exceptions").is_some();
                let settled = |inferrer: &Self, values: &Values<'a>| {
                    let values = inferrer.awaited(values);
                    if may_fail && !values.is_empty() { values.with(Atom::Failure) } else { values }
                };
                let items: Vec<_> =
                    arguments.positional.iter().map(|it| settled(self, it)).collect();
                let id = self.make(at, Kind::List);
                self.heap.set_items(id, &items);
                self.heap.add(id, &settled(self, &arguments.spread));
                Atom::Object(id).into()
            }
            _ => return None,
        })
    }

    /// A call gives its value with or without `await`. Only a task holds one.
    pub(super) fn awaited(&self, values: &Values<'a>) -> Values<'a> {
        values.iter().fold(Values::default(), |all, atom| match atom {
            Atom::Object(id) if self.heap[id].kind == Kind::Task => all.or(&self.heap[id].all),
            other => all.with(other),
        })
    }

    /// The elements of the iterator.
    fn itertools(
        &mut self,
        name: &str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Option<Values<'a>> {
        let first = self.elements(&arguments.at(0), at);
        let inner = TextRange::empty(at.start());
        Some(match name {
            "islice" | "cycle" | "compress" => first,
            "count" if self.kinds(&arguments.all()).without(Kinds::NUMBER) == Kinds::NONE => {
                Atom::NUMBER.into()
            }
            "chain" => self.elements(&arguments.from(0), at),
            "chain.from_iterable" => self.elements(&first, at),
            "takewhile" | "dropwhile" | "filterfalse" => self.filtered(arguments, at),
            "batched" | "pairwise" | "combinations" | "permutations" => self.list_of(&first, inner),
            "product" if arguments.keywords.is_empty() => self.zipped(arguments, None, at),
            "zip_longest" => {
                let filler = arguments.keyword("fillvalue").cloned().unwrap_or(Atom::NONE.into());
                self.zipped(arguments, Some(filler), at)
            }
            "groupby" => {
                let function = arguments.keyword("key").or(arguments.positional.get(1));
                let key = match function.filter(|it| it.only() != Some(Atom::NONE)) {
                    Some(function) => {
                        self.apply(function, first.clone(), TextRange::empty(at.end()))
                    }
                    None => first.clone(),
                };
                let pair = [key, self.list_of(&first, inner)];
                self.tuple_of(&pair, at)
            }
            _ => return None,
        })
    }
}
