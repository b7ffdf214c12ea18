//! Components that were not written for planhost: each exported function becomes an action.

mod schema;
mod values;

use std::sync::Arc;

use planhost_plan::{ActionDef, Port, Schema};
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, Type, Val};

use super::code::Code;
use super::manifest::{Ask, Manifest, check_name};
use super::permit::Permit;
use super::{instance, wit};
use crate::Failure;
use crate::call::{Attempt, Slots};
use planhost_plan::call::code;

pub(super) struct Exports {
    functions: Vec<Function>,
    notes: Vec<String>,
}

struct Function {
    action: String,
    /// As WIT names it, with its interface.
    export: String,
    index: ComponentExportIndex,
    ty: ComponentFunc,
}

impl Exports {
    pub fn of(component: &Component) -> Result<Self, String> {
        let engine = component.engine();
        let mut exports = Self { functions: Vec::new(), notes: Vec::new() };
        for (name, export) in component.component_type().exports(engine) {
            match export.ty {
                _ if name.starts_with(wit::PACKAGE) => {
                    return Err(format!(
                        "it exports `{name}`, but this host needs `{}`",
                        wit::ACTIONS
                    ));
                }
                _ if name.starts_with("wasi:") => {
                    exports.notes.push(format!("`{name}` is left out: it is WASI's"))
                }
                ComponentItem::ComponentInstance(interface) => {
                    let parent = component.get_export_index(None, name);
                    for (function, _) in interface.exports(engine) {
                        exports.add(component, parent.as_ref(), name, function);
                    }
                }
                _ => exports.add(component, None, "", name),
            }
        }
        exports.tell_namesakes_apart();
        Ok(exports)
    }

    fn add(
        &mut self,
        component: &Component,
        parent: Option<&ComponentExportIndex>,
        interface: &str,
        name: &str,
    ) {
        if let Some((ComponentItem::ComponentFunc(ty), index)) = component.get_export(parent, name)
        {
            let export =
                if interface.is_empty() { name.to_owned() } else { format!("{interface}#{name}") };
            self.functions.push(Function { action: name.to_owned(), export, index, ty });
        }
    }

    /// Puts the interface's name in front of a function's where that alone would be ambiguous.
    fn tell_namesakes_apart(&mut self) {
        let mut counts = std::collections::HashMap::<String, usize>::new();
        self.functions
            .iter()
            .for_each(|function| *counts.entry(function.action.clone()).or_default() += 1);
        for function in self.functions.iter_mut().filter(|function| counts[&function.action] > 1) {
            if let Some((interface, _)) = function.export.split_once('#') {
                let short = interface
                    .split('@')
                    .next()
                    .and_then(|path| path.rsplit('/').next())
                    .unwrap_or(interface);
                function.action = format!("{short}_{}", function.action);
            }
        }
    }

    pub fn manifest(&self) -> Result<Manifest, String> {
        let everything = |kind: &str| Ask { kind: kind.into(), target: "*".into() };
        let asks = [Ask::READ_DIR, Ask::WRITE_DIR, Ask::HTTP, Ask::ENV].map(everything).into();
        let mut manifest = Manifest { asks, notes: self.notes.clone(), ..Manifest::default() };
        for function in &self.functions {
            let first = self
                .function(&function.action)
                .is_some_and(|first| first.export == function.export);
            match if first {
                function.action_def()
            } else {
                Err("another function has its name".into())
            } {
                Ok(action) => manifest.actions.push(action),
                Err(why) => {
                    manifest.notes.push(format!("`{}` is left out: {why}", function.export))
                }
            }
        }
        if manifest.actions.is_empty() {
            let lack = format!(
                "it exports neither `{}` nor a function that can be an action",
                wit::ACTIONS
            );
            return Err([lack]
                .into_iter()
                .chain(manifest.notes.into_iter().take(5))
                .collect::<Vec<_>>()
                .join("; "));
        }
        Ok(manifest)
    }

    fn function(&self, action: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.action == action)
    }

    pub async fn call(
        &self,
        code: &Arc<Code>,
        permit: &Arc<Permit>,
        action: &str,
        inputs: Slots,
    ) -> Attempt {
        let mut store = instance::store(
            code,
            permit,
            super::values::max_footprint(&permit.quotas).max(1 << 20),
        );
        let guest = async {
            let missing = || {
                Failure::host(
                    code::LOAD_FAILED,
                    format_args!("the component does not export `{action}`"),
                )
            };
            let function = self.function(action).ok_or_else(missing)?;
            let params = values::params(&function.ty, &inputs, &permit.quotas)?;
            let mut results = vec![Val::Bool(false); function.ty.results().len()];
            let export =
                instance::start(code, &mut store).await?.get_func(&mut store, function.index);
            export.ok_or_else(missing)?.call_async(&mut store, &params, &mut results).await?;
            Ok(values::outputs(function.ty.results().next().zip(results.pop()), &permit.quotas))
        };
        let outcome = instance::watch(code, permit, guest).await;
        let (result, fuel) = instance::finish(code, store, permit, outcome).await;
        Attempt { result, fuel }
    }
}

impl Function {
    fn action_def(&self) -> Result<ActionDef, String> {
        let mut def = ActionDef::new(self.action.as_str());
        def.description = format!("The WIT function `{}`.", self.export);
        def.inputs =
            self.ty.params().map(|(name, ty)| port(name, &ty)).collect::<Result<_, _>>()?;
        let returned = match self.ty.results().next() {
            Some(Type::Result(result)) => {
                result.err().as_ref().map(schema::of).transpose()?;
                result.ok()
            }
            other => other,
        };
        def.outputs = match returned {
            Some(Type::Record(record)) => {
                record.fields().map(|it| port(it.name, &it.ty)).collect::<Result<_, _>>()?
            }
            Some(other) => vec![port("result", &other)?],
            None => Vec::new(),
        };
        check_name("action", &self.action)?;
        Ok(def)
    }
}

/// An `option` may be left out, or be `null`.
fn port(name: &str, ty: &Type) -> Result<Port, String> {
    let mut port =
        Port::new(name, Schema::new(schema::of(ty)?).map_err(|error| error.to_string())?);
    port.required = !matches!(ty, Type::Option(_));
    Ok(port)
}
