//! Gives each parameter of the script's own function its value.

use ruff_python_ast::Identifier;

use super::Tracer;
use super::contexts::Definition;
use super::kinds::{Address, Kind};
use super::values::{Arguments, Key, ObjectId, Value};
use crate::flow::graph::Node;

impl<'a> Tracer<'a> {
    pub(super) fn match_parameters(
        &mut self,
        (function, callee): (ObjectId, Node),
        definition: Definition<'a>,
        arguments: &Arguments<'a>,
    ) -> Vec<(&'a Identifier, Value)> {
        let Some(parameters) = definition.parameters() else { return Vec::new() };
        let (known, by_position) =
            (arguments.positional.len(), parameters.posonlyargs.len() + parameters.args.len());
        let mut given = Vec::with_capacity(parameters.len());
        for (index, parameter) in parameters.iter_non_variadic_params().enumerate() {
            let (name, takes_position) = (parameter.name().as_str(), index < by_position);
            let by_name = arguments.keyword(name).filter(|_| index >= parameters.posonlyargs.len());
            if let Some(value) =
                arguments.positional.get(index).filter(|_| takes_position).or(by_name)
            {
                given.push((parameter.name(), value.clone()));
                continue;
            }
            let default = self.get(Address::Field(function, Key::Name(name)));
            let mut value = self.with(default, callee);
            if let Some(spread) = arguments.spread.as_ref().filter(|_| takes_position) {
                let (element, count) = (self.nth(spread, index - known), self.size(spread));
                value = self.either(value, &element);
                value = self.with(value, count);
            }
            if let Some(mapping) = &arguments.mapping {
                let entry = self.look_up(mapping, &Key::Name(name).into());
                self.include(&mut value, &entry);
            }
            given.push((parameter.name(), value));
        }
        if let Some(rest) = &parameters.vararg {
            let others = arguments.positional.get(by_position..).unwrap_or_default();
            let value = match &arguments.spread {
                // A wrapper hands its `*args` on as they are.
                Some(spread) if known == by_position => spread.clone(),
                spread => self.sequence(others, spread.as_ref(), Kind::Tuple),
            };
            given.push((&rest.name, value));
        }
        if let Some(rest) = &parameters.kwarg {
            let is_surplus = |name: &str| {
                !parameters.args.iter().chain(&parameters.kwonlyargs).any(|it| it.name() == name)
            };
            let keywords =
                arguments.keywords.iter().filter(|(name, _)| is_surplus(name)).cloned().collect();
            let surplus =
                Arguments { keywords, mapping: arguments.mapping.clone(), ..Arguments::default() };
            given.push((&rest.name, self.dict_of(&surplus, Kind::Dict)));
        }
        given
    }
}
