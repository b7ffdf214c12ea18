//! Calls of actions.

use std::sync::Arc;

use ruff_text_size::Ranged;

use super::Tracer;
use super::kinds::Kind;
use super::values::{Key, Value};
use crate::ActionDef;
use crate::flow::graph::{Call, Node, Place, Results};

impl<'a> Tracer<'a> {
    pub(super) fn site(&mut self, index: usize) -> Value {
        let site = &self.analysis.sites[index];
        let values: Vec<Value> =
            site.arguments.iter().map(|given| self.eval(given.value)).collect();
        match site.hook.is_none() && self.outline.awaited_later.contains(&site.call.range()) {
            true => self.awaitable(|tracer| tracer.call_action(index, &values)),
            false => self.call_action(index, &values),
        }
    }

    fn call_action(&mut self, index: usize, values: &[Value]) -> Value {
        let (site, action) = (&self.analysis.sites[index], self.program.steps[index].action);
        let def: &'a ActionDef = &self.program.actions[action];
        let (first, mut settings) = (self.graph.arguments.len(), Node::CLEAN);
        for (given, value) in
            site.arguments.iter().zip(values).filter(|(it, _)| !it.value.is_literal_expr())
        {
            let place = Place::Text(self.analysis.text.span(given.value.range()));
            let inputs = match given.name {
                Some(name) => vec![(Some(name), self.whole(value))],
                None => self.unpacked(value),
            };
            for (name, node) in inputs {
                let node = self.join([node, self.control.timing]);
                let port = def.inputs.iter().find(|port| Some(&*port.name) == name);
                let is_setting = port.is_none() && matches!(name, Some("_retry" | "_timeout_ms"));
                if is_setting || name.is_none() {
                    settings = self.join([settings, node]);
                }
                if !is_setting {
                    let name =
                        port.map(|port| Arc::clone(&port.name)).or_else(|| name.map(Arc::from));
                    self.graph.add_argument(name.as_ref(), node, place);
                }
            }
        }
        let results = Results::new(&mut self.graph.net, def);
        let call = Call {
            arguments: first..self.graph.arguments.len(),
            when: self.when(),
            stop: self.stop(),
            settings,
            is_handled: self.catcher(true).is_some(),
            hook: site.hook,
            ..Call::new(index, action, Place::Text(self.analysis.text.span(site.callee)), results)
        };
        self.graph.calls.push(call);
        if site.hook.is_some() {
            // Registering it fails if the inputs do not fit.
            let inputs =
                self.graph.net.join(self.graph.arguments[first..].iter().map(|it| it.node));
            self.may_raise(inputs, settings);
            return Value::default();
        }
        self.may_raise(results.fails(), results.error());
        let outputs = self.make(Kind::Data(0));
        for (place, port) in def.outputs.iter().enumerate() {
            self.fill(outputs, Some(Key::Name(&port.name)), &Value::scalar(results.output(place)));
        }
        // An output that is left out may be `None` or missing.
        if def.outputs.iter().any(|port| !port.required) {
            self.edge(results.unlisted(), self.heap[outputs].size());
        }
        Value::object(if def.open_outputs { results.unlisted() } else { Node::CLEAN }, outputs)
    }

    /// The inputs that `**mapping` may set. `None` stands for any.
    fn unpacked(&mut self, mapping: &Value) -> Vec<(Option<&'a str>, Node)> {
        let mut inputs = Vec::new();
        for &object in mapping.objects.iter() {
            for (key, held) in self.entries(object) {
                let name = if let Some(Key::Name(name)) = key { Some(name) } else { None };
                let whole = self.whole(&held);
                inputs.push((name, self.join([whole, mapping.node])));
            }
        }
        self.size(mapping);
        inputs
    }
}
