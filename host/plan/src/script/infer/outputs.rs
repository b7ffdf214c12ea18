//! A script's value, and the outputs that it makes of it as a task.

use indexmap::IndexMap;
use serde_json::json;

use super::Inferrer;
use super::heap::Kind;
use super::sites::Describing;
use super::values::{Arguments, Atom, Values};
use crate::schema::Kinds;
use crate::script::analysis::{Main, Meaning};
use crate::{Port, Schema};

const RESULT: &str = "result";
const PRINTED: &str = "printed";

impl<'a> Inferrer<'a> {
    /// Called where the top level ends.
    pub(super) fn script_value(&mut self) -> Values<'a> {
        let returned = self.frames.all[0].returned.clone();
        if !self.branches.is_reachable {
            return returned;
        }
        let last = match self.analysis.last_expression {
            Some(_) => std::mem::take(&mut self.last_value),
            None => Atom::NONE.into(),
        };
        returned.or(&match &self.analysis.main {
            None => last,
            Some(main) if !main.is_called => self.call_main(main),
            Some(_) if !self.kinds(&last).meets(Kinds::NULL) => last,
            Some(main) => last.without_none().or(&self.results_of(main)),
        })
    }

    fn call_main(&mut self, main: &Main<'a>) -> Values<'a> {
        let Some(variable) = self.analysis.bound(&main.def.name) else { return Atom::Any.into() };
        let mut arguments = Arguments::default();
        for input in self.inputs {
            let given = Values::from(Atom::data(self.types.of(&input.port.schema)));
            // Python computes the default, which need not fit the hint.
            let is_computed = !input.port.required && input.default.is_none();
            arguments
                .keywords
                .push((&input.port.name, if is_computed { given.with(Atom::Any) } else { given }));
        }
        let function = self.variable(variable);
        self.invoke(&function, &arguments, main.def.name.range)
    }

    fn results_of(&self, main: &Main<'a>) -> Values<'a> {
        let frames = self.frames.all.iter().enumerate().filter(|(_, frame)| {
            frame.function.is_some_and(|id| self.frames.functions[id].range == main.def.range)
        });
        let results = frames.fold(Values::default(), |all, (id, _)| all.or(&self.value_of(id)));
        // The script may end without having called it.
        results.with(Atom::NONE)
    }

    pub(super) fn output_ports(&mut self, value: &Values<'a>) -> Vec<Port> {
        let may_be_none =
            self.kinds(value).meets(Kinds::NULL) || self.uses(&["exit", "quit", "sys.exit"]);
        let some = value.without_none();
        let mut ports = match self.known_keys(&some) {
            Some(keys) => {
                let port = |(name, is_sure): (&'a str, bool)| {
                    let values = self.peek(&some, name);
                    self.port(name, &values, is_sure && !may_be_none)
                };
                keys.into_iter().map(port).collect()
            }
            None => vec![self.port(RESULT, &some, !may_be_none)],
        };
        let prints = self.uses(&["print", "sys.stdout", "sys.stderr"]);
        if prints && ports.iter().all(|port| &*port.name != PRINTED) {
            let text = Schema::unvetted(json!({"type": "string"}));
            let description = "What the script printed.".into();
            ports.push(Port { required: false, description, ..Port::new(PRINTED, text) });
        }
        ports
    }

    fn uses(&self, names: &[&str]) -> bool {
        self.analysis.meanings.values().any(|meaning| match meaning {
            Meaning::Builtin(name) => names.contains(name),
            Meaning::Library(path) => names.contains(&&**path),
            Meaning::Variable(_) => false,
        })
    }

    fn port(&mut self, name: &str, values: &Values<'a>, required: bool) -> Port {
        let ty = self.type_of(values, &mut Describing::for_output());
        Port { required, ..Port::new(name, Schema::unvetted(self.types.schema_for(ty))) }
    }

    /// The keys, if every alternative is a dict with known ones, and whether each is always there.
    fn known_keys(&mut self, dicts: &Values<'a>) -> Option<IndexMap<&'a str, bool>> {
        let mut counts = IndexMap::<&'a str, usize>::new();
        for dict in dicts.iter() {
            let mut own = IndexMap::<&'a str, bool>::new();
            for part in self.with_copied(&dict.into()) {
                let contents = self.heap.contents(part).map(|id| &self.heap[id]);
                let is_whole = part == dict && contents.is_none_or(|it| !it.is_reordered);
                match part {
                    Atom::Result(site) => {
                        let def = &self.analysis.sites[site]
                            .action
                            .filter(|it| !it.def.open_outputs)?
                            .def;
                        for port in &def.outputs {
                            *own.entry(&port.name).or_default() |= port.required && is_whole;
                        }
                    }
                    _ if self.heap.kind(part) == Some(Kind::Dict) => {}
                    _ => return None,
                }
                let Some(object) = contents else { continue };
                if !object.rest.is_empty() {
                    return None;
                }
                for (index, name) in object.fields.keys().enumerate() {
                    *own.entry(name).or_default() |= is_whole && object.always_has(index);
                }
            }
            for (name, is_sure) in own {
                *counts.entry(name).or_default() += usize::from(is_sure);
            }
        }
        let alternatives = dicts.iter().count();
        Some(counts.into_iter().map(|(name, count)| (name, count == alternatives)).collect())
    }
}
