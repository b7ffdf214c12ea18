//! What Python's builtins give.

use ruff_python_ast::ExprCall;
use ruff_text_size::{Ranged, TextRange};

use super::Inferrer;
use super::heap::Kind;
use super::reads::{Access, Key};
use super::values::{Arguments, Atom, Values};
use crate::schema::Kinds;
use crate::script::literal;

impl<'a> Inferrer<'a> {
    /// Calls a builtin by its name, or a member of a module by its path.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        let modelled = if name.contains('.') {
            self.call_member(name, arguments, at)
        } else {
            self.scalar_builtin(name, arguments)
                .map(Values::from)
                .or_else(|| self.builtin(name, arguments, at))
        };
        modelled.unwrap_or_else(|| self.call_unknown(&Values::default(), arguments, at))
    }

    /// The calls that read a key which they are given as text.
    pub(super) fn call_with_literal(
        &mut self,
        callee: &Values<'a>,
        arguments: &Arguments<'a>,
        call: &'a ExprCall,
    ) -> Option<Values<'a>> {
        let key = |index: usize| {
            let written = call.arguments.args.get(index)?;
            Some(Key::written(literal::text(written)?, written))
        };
        match callee.only()? {
            Atom::Library("getattr") => {
                let access =
                    if arguments.positional.len() > 2 { Access::Get } else { Access::Attribute };
                let (owner, key) = (arguments.at(0), key(1)?);
                let found = self.read(&owner, key, access).or(&self.peek(&owner, key.name));
                Some(found.or(&arguments.at(2)))
            }
            Atom::Library("operator.itemgetter" | "operator.attrgetter") => {
                let count = call.arguments.args.len();
                let keys: Vec<Key<'a>> = (0..count).map(key).collect::<Option<_>>()?;
                if keys.iter().any(|key| key.name.contains('.') || key.range.end() > call.end()) {
                    return None;
                }
                // With several keys it gives a tuple, which is not followed.
                let getters =
                    keys.iter().map(|key| Atom::Getter(key.name, key.range.start().into()));
                Some(getters.chain((count > 1).then_some(Atom::Any)).collect())
            }
            _ => None,
        }
    }

    fn scalar_builtin(&mut self, name: &str, arguments: &Arguments<'a>) -> Option<Atom<'a>> {
        Some(match name {
            "len" | "int" | "ord" => Atom::INTEGER,
            "float" => Atom::NUMBER,
            "str" | "repr" | "format" | "chr" | "hex" | "oct" | "bin" | "ascii" => Atom::TEXT,
            "bytes" => Atom::BYTES,
            "bool" | "any" | "all" | "callable" | "issubclass" => Atom::BOOLEAN,
            "print" => Atom::NONE,
            "abs" | "round" => {
                let kinds = self.kinds(&arguments.at(0)).without(Kinds::NULL);
                if kinds.without(Kinds::NUMBER) == Kinds::NONE { Atom::NUMBER } else { Atom::Any }
            }
            "isinstance" | "type" => {
                self.note_type_test(&arguments.at(0));
                if name == "type" { Atom::Any } else { Atom::BOOLEAN }
            }
            "hasattr" => {
                self.note_type_test(&arguments.at(0));
                for key in arguments.at(1).texts().unwrap_or_default() {
                    self.test_key(&Values::default(), key);
                }
                Atom::BOOLEAN
            }
            "setattr" => {
                self.store(&arguments.at(0), &arguments.at(1), &arguments.at(2));
                Atom::NONE
            }
            _ => return None,
        })
    }

    fn builtin(
        &mut self,
        name: &str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Option<Values<'a>> {
        let first = arguments.at(0);
        let element = match name {
            "range" => Atom::INTEGER.into(),
            "iter" if arguments.positional.len() > 1 => return None,
            "list" | "tuple" | "set" | "frozenset" | "reversed" | "iter" => {
                self.elements(&first, at)
            }
            "sorted" => {
                let element = self.elements(&first, at);
                self.apply_key(arguments, &element, at);
                element
            }
            "enumerate" => {
                let pair = [Atom::INTEGER.into(), self.elements(&first, at)];
                self.tuple_of(&pair, at)
            }
            "zip" => self.zipped(arguments, None, at),
            "map" => {
                let given = arguments.positional.iter().skip(1);
                let mut elements = Arguments::of(given.map(|it| self.elements(it, at)));
                elements.spread = self.elements(&arguments.spread, at);
                self.invoke(&first, &elements, at)
            }
            "filter" => self.filtered(arguments, at),
            "dict" => {
                let dict = Atom::Object(self.make(at, Kind::Dict)).into();
                self.merge(&dict, arguments, at);
                return Some(dict);
            }
            "next" => return Some(self.elements(&first, at).or(&arguments.at(1))),
            "min" | "max" => {
                let is_iterable = arguments.positional.len() == 1 && arguments.spread.is_empty();
                let element =
                    if is_iterable { self.elements(&first, at) } else { arguments.from(0) };
                self.apply_key(arguments, &element, at);
                return Some(arguments.keyword("default").into_iter().fold(element, Values::or));
            }
            "sum" => return self.sum(arguments, at),
            _ => return None,
        };
        Some(self.list_of(&element, at))
    }

    fn sum(&mut self, arguments: &Arguments<'a>, at: TextRange) -> Option<Values<'a>> {
        let terms = self.elements(&arguments.at(0), at);
        let start = arguments.keyword("start").cloned().unwrap_or(arguments.at(1));
        let kinds = self.kinds(&terms) | self.kinds(&start);
        if kinds.without(Kinds::NULL) == Kinds::ARRAY {
            let elements = self.elements(&terms.or(&start), at);
            return Some(self.list_of(&elements, at));
        }
        let is_number = kinds.without(Kinds::NUMBER | Kinds::BOOLEAN | Kinds::NULL) == Kinds::NONE;
        is_number.then(|| Atom::NUMBER.into())
    }

    /// The tuples of `zip`. `filler` is for the places of iterables that have ended.
    pub(super) fn zipped(
        &mut self,
        arguments: &Arguments<'a>,
        filler: Option<Values<'a>>,
        at: TextRange,
    ) -> Values<'a> {
        let filler = filler.unwrap_or_default();
        let items: Vec<_> =
            arguments.positional.iter().map(|it| self.elements(it, at).or(&filler)).collect();
        let (tuple, others) = (self.tuple_of(&items, at), self.elements(&arguments.spread, at));
        self.append(&tuple, &others);
        tuple
    }

    /// The elements of `filter(test, iterable)` and its like.
    pub(super) fn filtered(&mut self, arguments: &Arguments<'a>, at: TextRange) -> Values<'a> {
        let element = self.elements(&arguments.at(1), at);
        self.apply(&arguments.at(0), element.clone(), at);
        element
    }

    /// Calls the argument `key`, if there is one.
    pub(super) fn apply_key(
        &mut self,
        arguments: &Arguments<'a>,
        element: &Values<'a>,
        at: TextRange,
    ) {
        if let Some(key) = arguments.keyword("key") {
            // What the key makes must not be taken for what the call makes.
            self.apply(key, element.clone(), TextRange::empty(at.end()));
        }
    }
}
