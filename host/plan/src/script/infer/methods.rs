//! Calls of the methods of lists, dicts, text and results.

use ruff_python_ast::{ExprAttribute, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::Inferrer;
use super::faults::Fault;
use super::heap::Kind;
use super::members::{is_changing, is_member};
use super::reads::Access;
use super::values::{Arguments, Atom, Values};
use crate::schema::Kinds;
use crate::script::analysis::Meaning;

impl<'a> Inferrer<'a> {
    pub(super) fn method_call(
        &mut self,
        method: &'a ExprAttribute,
        call: &'a ExprCall,
    ) -> Values<'a> {
        let (name, at) = (method.attr.as_str(), call.range());
        let called = method.value.as_call_expr().and_then(|it| self.analysis.meaning(&it.func));
        if called == Some(&Meaning::Builtin("super")) {
            return self.call_super(name, call);
        }
        let receiver = self.eval(&method.value);
        let arguments = self.arguments(call);
        self.require_method(&receiver, name, method.attr.range);
        let (mut result, mut dicts) = (Values::default(), Values::default());
        for atom in receiver.iter() {
            let kinds = self.likely_kinds(atom).without(Kinds::NULL);
            if kinds == Kinds::OBJECT {
                dicts.add(atom);
            } else {
                result.join(&self.method(atom, kinds, name, &arguments, at));
            }
        }
        // Each alternative that is not known may have the key, so all are searched together.
        if let ("get", Some(key)) = (name, call.arguments.args.first())
            && !dicts.is_empty()
        {
            let found = self.look_up(&receiver, &arguments.at(0), key, Access::Get);
            let default = arguments.positional.get(1).cloned().unwrap_or(Atom::NONE.into());
            return result.or(&found).or(&default);
        }
        if dicts.is_empty() {
            result
        } else {
            result.or(&self.dict_method(&dicts, name, &arguments, at))
        }
    }

    fn require_method(&mut self, receiver: &Values<'a>, name: &'a str, at: TextRange) {
        let candidates = receiver.without_none();
        let Some(first) = candidates.iter().next() else { return };
        let mut lacks = |atom| {
            let is_text = matches!(atom, Atom::Text(_) | Atom::TEXT);
            (is_text || matches!(atom, Atom::Result(_) | Atom::Data(_)))
                && !is_member(self.atom_kinds(atom), name)
                // A member of an `Enum` may count as text, and has the methods of its class.
                && !(is_text && self.method_names.contains(name))
                && !self.guards.tested_values.contains(&atom)
        };
        let fails = candidates.iter().all(&mut lacks)
            && !self.now.expects_missing
            && !self.guards.tested_keys.contains(name);
        self.note(at, fails.then_some(Fault::NoMethod(first, name)), true);
    }

    fn method(
        &mut self,
        atom: Atom<'a>,
        kinds: Kinds,
        name: &'a str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        let receiver = Values::from(atom);
        let modelled = match (atom, self.heap.kind(atom)) {
            (Atom::Object(id), Some(Kind::Instance | Kind::Class)) => {
                let member = self.member(id, name, at);
                Some(self.invoke(&member, arguments, at))
            }
            _ if kinds == Kinds::NONE => Some(Values::default()),
            _ if kinds == Kinds::TEXT => self.text_method(name, at),
            _ if kinds == Kinds::ARRAY => self.list_method(&receiver, name, arguments, at),
            (Atom::Object(id), Some(Kind::Task)) if name == "result" => {
                Some(self.heap[id].all.clone())
            }
            // It is one of several kinds, or of none that is known.
            _ if is_changing(name) => {
                self.open(atom);
                None
            }
            _ => None,
        };
        modelled.unwrap_or_else(|| self.call_unknown(&receiver, arguments, at))
    }

    fn text_method(&mut self, name: &str, at: TextRange) -> Option<Values<'a>> {
        Some(match name {
            "split" | "rsplit" | "splitlines" | "partition" | "rpartition" => {
                self.list_of(&Atom::TEXT.into(), at)
            }
            "count" | "find" | "rfind" | "index" | "rindex" => Atom::INTEGER.into(),
            "startswith" | "endswith" => Atom::BOOLEAN.into(),
            "encode" => Atom::BYTES.into(),
            "maketrans" => return None,
            _ if name.starts_with("is") => Atom::BOOLEAN.into(),
            _ if is_member(Kinds::TEXT, name) && !name.starts_with("__") => Atom::TEXT.into(),
            _ => return None,
        })
    }

    /// Also those of sets and deques.
    fn list_method(
        &mut self,
        list: &Values<'a>,
        name: &str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Option<Values<'a>> {
        match name {
            "append" | "add" => self.append(list, &arguments.at(0)),
            "insert" | "appendleft" => {
                self.append(list, &arguments.at(usize::from(name == "insert")))
            }
            "extend" | "extendleft" | "update" => self.extend(list, &arguments.from(0), at),
            "sort" => {
                let elements = self.elements(list, at);
                self.apply_key(arguments, &elements, at);
            }
            "remove" | "discard" | "reverse" | "rotate" | "clear" => {}
            "pop" | "popleft" => {
                self.reorder(list);
                return Some(self.elements(list, at));
            }
            "index" | "count" => return Some(Atom::INTEGER.into()),
            "copy" | "difference" | "intersection" => return Some(self.slice(list, at)),
            _ => return None,
        }
        if !matches!(name, "append" | "extend") {
            self.reorder(list);
        }
        Some(Atom::NONE.into())
    }

    fn dict_method(
        &mut self,
        dicts: &Values<'a>,
        name: &str,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        match name {
            "keys" => {
                let keys = self.elements(dicts, at);
                self.list_of(&keys, at)
            }
            "values" => {
                let values = self.all_values(dicts, at);
                self.list_of(&values, at)
            }
            "items" | "most_common" => {
                let pair = [self.elements(dicts, at), self.all_values(dicts, at)];
                let pair = self.tuple_of(&pair, at);
                self.list_of(&pair, at)
            }
            "copy" => self.copy_of(dicts, at),
            "update" => {
                self.merge(dicts, arguments, at);
                Atom::NONE.into()
            }
            "setdefault" => {
                let default = arguments.positional.get(1).cloned().unwrap_or(Atom::NONE.into());
                self.store(dicts, &arguments.at(0), &default);
                self.values_under(dicts, &arguments.at(0), at)
            }
            "pop" => {
                self.reorder(dicts);
                self.values_under(dicts, &arguments.at(0), at).or(&arguments.at(1))
            }
            _ => {
                if matches!(name, "popitem" | "clear") {
                    self.reorder(dicts);
                }
                self.call_unknown(dicts, arguments, at)
            }
        }
    }

    fn values_under(&mut self, dicts: &Values<'a>, keys: &Values<'a>, at: TextRange) -> Values<'a> {
        match keys.texts() {
            Some(names) => {
                names.iter().fold(Values::default(), |all, it| all.or(&self.peek(dicts, it)))
            }
            None => self.all_values(dicts, at),
        }
    }
}
