//! What steps give, and what the plan gives.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use serde_json::json;

use super::references::reference_to;
use super::{Checker, Place, Typed, Wanted};
use crate::diagnostic::Code;
use crate::ir::{Expr, Root};
use crate::parse::Json;
use crate::schema::{Kinds, Type, Variant};
use crate::source::Span;
use crate::text::Quoted;
use crate::{Port, Schema};

static ERROR: LazyLock<Schema> = LazyLock::new(|| {
    let properties =
        json!({"code": {"type": "string"}, "message": {"type": "string"}, "details": {}});
    Schema::unvetted(
        json!({"type": "object", "properties": properties, "additionalProperties": false}),
    )
});

static FAILED: LazyLock<Schema> = LazyLock::new(|| {
    let properties = json!({"index": {"type": "integer"}, "item": {}, "error": ERROR.json()});
    let element =
        json!({"type": "object", "properties": properties, "additionalProperties": false});
    Schema::unvetted(json!({"type": "array", "items": element}))
});

impl<'a> Checker<'a> {
    /// One output of an earlier step whose action is known.
    pub(super) fn output(&mut self, step: usize, port: usize) -> Typed {
        let source = &self.steps[step];
        let declared = &self.callables[source.action].outputs.all[port];
        let mut ty = self.types.of(self.output_schema(step, port));
        if source.for_each.is_some() && !self.is_being_undone(step) {
            let element = if source.continue_on_error || !declared.required {
                self.types.or_null(ty)
            } else {
                ty
            };
            ty = self.types.array_of(element);
        }
        reference_to(Root::Output { step, port }, ty)
    }

    /// What one call of a step gives for an output: as the step states it, or else as declared.
    fn output_schema(&self, step: usize, port: usize) -> &'a Schema {
        let callable = &self.callables[self.steps[step].action];
        let is_typed = callable.typed_output.is_some_and(|typed| typed.output == port);
        let given = self.given_schemas[step].get().filter(|_| is_typed);
        given.unwrap_or(&callable.outputs.all[port].schema)
    }

    pub(super) fn whole_result(&mut self, step: usize) -> Typed {
        let source = &self.steps[step];
        let action = source.action;
        let looped = source.for_each.is_some() && !self.is_being_undone(step);
        let is_as_declared = self.given_schemas[step].get().is_none();
        let way = usize::from(looped) + usize::from(looped && source.continue_on_error);
        let known = self.callables[action].results[way].filter(|_| is_as_declared);
        let ty = known.unwrap_or_else(|| {
            let def = self.callables[action].def;
            let mut result = Variant::of(Kinds::OBJECT);
            for (index, port) in def.outputs.iter().enumerate() {
                result.fields.insert(&port.name, self.output(step, index).ty);
                result.required.extend((port.required || looped).then_some(&*port.name));
            }
            result.rest = Some(if def.open_outputs { Type::ANY } else { Type::NEVER });
            self.types.add(vec![result])
        });
        if is_as_declared {
            self.callables[action].results[way] = Some(ty);
        }
        reference_to(Root::Result(step), ty)
    }

    pub(super) fn error_of(&mut self, step: usize) -> Typed {
        reference_to(Root::Error(step), self.types.of(&ERROR))
    }

    pub(super) fn failed_elements(&mut self, step: usize, span: Span) -> Option<Typed> {
        if self.steps[step].for_each.is_none() {
            let message = format_args!(
                "step {} has no `for_each`, and so no `$failed`",
                Quoted(&self.steps[step].id)
            );
            self.log.error(Code::UnknownOutput, span, message).candidates("", || ["$error"]);
            return None;
        }
        Some(reference_to(Root::Failed(step), self.types.of(&FAILED)))
    }

    pub(super) fn plan_outputs(&mut self, outputs: Json<'a>) -> Vec<(Arc<str>, Typed)> {
        let wanted = Wanted { ty: Type::ANY, place: Place::Key("outputs") };
        outputs
            .members()
            .map(|output| (output.name.into(), self.shaped_value(output.value, wanted)))
            .collect()
    }

    /// The ports of the plan as a task. `may_lack_outputs` tells for each step whether it may end without outputs.
    pub(super) fn output_ports(
        &mut self,
        outputs: Option<&[(Arc<str>, Typed)]>,
        may_lack_outputs: &[bool],
    ) -> Vec<Port> {
        if self.log.errors() > 0 {
            return Vec::new();
        }
        let Some(outputs) = outputs else { return self.ports_of_last_step(may_lack_outputs) };
        let mut schemas = HashMap::default();
        let port = |(name, typed): &(Arc<str>, Typed)| {
            let absent = self.may_be_absent(&typed.expr, may_lack_outputs);
            if let Some(declared) = self.declared_port(&typed.expr).filter(|_| !absent) {
                return Port { name: Arc::clone(name), ..declared };
            }
            let ty = if absent { self.types.or_null(typed.ty) } else { typed.ty };
            let schema =
                schemas.entry(ty).or_insert_with(|| Schema::unvetted(self.types.schema_for(ty)));
            Port::new(Arc::clone(name), schema.clone())
        };
        outputs.iter().map(port).collect()
    }

    fn ports_of_last_step(&mut self, may_lack_outputs: &[bool]) -> Vec<Port> {
        let Some(step) =
            self.steps[..self.plan.first_finally].iter().rposition(|step| !step.background)
        else {
            return Vec::new();
        };
        let mut ports = self.callables[self.steps[step].action].outputs.all.to_vec();
        for (index, port) in ports.iter_mut().enumerate() {
            if self.steps[step].for_each.is_some() {
                let ty = self.output(step, index).ty;
                port.schema = Schema::unvetted(self.types.schema_for(ty));
            } else {
                port.schema = self.output_schema(step, index).clone();
            }
            port.required &= !may_lack_outputs[step];
        }
        ports
    }

    /// The port that `expr` passes on unchanged.
    fn declared_port(&self, expr: &Expr) -> Option<Port> {
        let Expr::Ref(Root::Output { step, port }, path) = expr else { return None };
        let source = &self.steps[*step];
        (path.is_empty() && source.for_each.is_none()).then(|| Port {
            schema: self.output_schema(*step, *port).clone(),
            ..self.callables[source.action].outputs.all[*port].clone()
        })
    }

    /// Whether a plan output may be `null` for want of a value. A path that leads nowhere fails instead.
    fn may_be_absent(&self, expr: &Expr, may_lack_outputs: &[bool]) -> bool {
        let absent = |expr| self.may_be_absent(expr, may_lack_outputs);
        match expr {
            Expr::Literal(_) => false,
            Expr::Ref(Root::Output { step, port }, _) => {
                let source = &self.steps[*step];
                let is_optional = !self.callables[source.action].outputs.all[*port].required;
                may_lack_outputs[*step] || is_optional && source.for_each.is_none()
            }
            Expr::Ref(Root::Result(step) | Root::Failed(step), _) => may_lack_outputs[*step],
            Expr::Ref(root, _) => matches!(root, Root::Error(_)),
            Expr::Template(parts) | Expr::Array(parts) => parts.iter().any(absent),
            Expr::Object(fields) => fields.iter().any(|(_, field)| absent(field)),
            Expr::First(alternatives) => alternatives.iter().all(absent),
        }
    }
}
