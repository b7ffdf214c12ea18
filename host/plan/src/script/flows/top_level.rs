//! One pass over a script: its top level, its `main`, and its outputs.

use super::Tracer;
use super::kinds::Kind;
use super::levels::{Control, Scope};
use super::values::{Arguments, Key, Value};
use super::variables::Frame;
use crate::flow::graph::Node;
use crate::script::library::{self, Found};

impl Tracer<'_> {
    pub(super) fn pass(&mut self) {
        self.work += self.graph.net.edges.len();
        self.graph.net.edges.clear();
        self.graph.net.labels.clear();
        self.graph.calls.clear();
        self.graph.arguments.clear();
        self.heap.start_pass();
        (self.control, self.main_results) = (Control::default(), Value::default());
        let ((), run) = self.within(Scope::Run, Node::CLEAN, |tracer| {
            let (value, level) = tracer.within(Scope::Function, Node::CLEAN, Self::top_level);
            let value = tracer.with(value, level.left);
            tracer.outputs(&value);
        });
        // An exit may be a success, after which a task's caller goes on.
        let code = self.analysis.text.code();
        if ["exit", "Exit", "quit"].iter().any(|word| code.contains(word)) {
            self.graph.early_success = run.left;
            for output in &mut self.graph.outputs {
                *output = self.graph.net.join([*output, run.left]);
            }
        }
        self.finish_heap();
    }

    fn top_level(&mut self) -> Value {
        let analysis = self.analysis;
        self.functions.start_pass(self.control.tick());
        self.frame = Frame::new(0, self.control.levels.len() - 1, Node::CLEAN);
        // Until the script binds a global that hides a builtin, it is the builtin.
        for (variable, known) in analysis.variables.iter().enumerate() {
            if known.scope == 0 && library::find_name(known.name) == Found::Value {
                let builtin = self.constant(Kind::Library(known.name));
                self.set_variable(variable, builtin);
            }
        }
        self.block(analysis.body);
        let main =
            analysis.main.as_ref().filter(|main| !main.is_called && !self.frame.is_unreachable);
        if let Some(name) = main.map(|main| &main.def.name) {
            self.at(name.range, |tracer| {
                let main = analysis.bound(name).map(|it| tracer.variable(it)).unwrap_or_default();
                let mapping = Some(tracer.inputs());
                let value = tracer.call_value(
                    &main,
                    &Arguments { mapping, is_awaited: true, ..Arguments::default() },
                );
                let value = tracer.awaited(value);
                tracer.main_results = value;
            });
        }
        let (returned, results) = (self.frame.returned.clone(), self.main_results.clone());
        self.either(returned, &results)
    }

    fn inputs(&mut self) -> Value {
        let inputs = self.make(Kind::Data(0));
        for (index, input) in self.program.inputs.iter().enumerate() {
            self.fill(
                inputs,
                Some(Key::Name(&input.port.name)),
                &Value::scalar(self.graph.inputs[index]),
            );
        }
        Value::object(Node::CLEAN, inputs)
    }

    fn outputs(&mut self, value: &Value) {
        self.heap.keep(&value.objects);
        let whole = self.whole(value);
        let ports = self.program.output_ports.iter();
        let outputs = ports.map(|port| {
            let field = self.item(value, &Key::Name(&port.name).into());
            let also = match &*port.name {
                "result" => whole,
                "printed" => self.printed,
                _ => Node::CLEAN,
            };
            let field = self.whole(&field);
            self.join([field, also])
        });
        self.graph.outputs = outputs.collect();
    }
}
