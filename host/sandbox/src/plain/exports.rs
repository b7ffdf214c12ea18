//! The functions that a plain component exports, and the manifest that is made of them.

use std::collections::HashMap;

use planhost_plan::{ActionDef, Port, Schema};
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, Type};

use super::schema;
use crate::contract::{Manifest, check_name, wit};
use crate::grants::Capability;

pub(crate) struct Exports {
    functions: Vec<Function>,
    notes: Vec<String>,
}

pub(crate) struct Function {
    action: String,
    /// As WIT names it, with its interface.
    export: String,
    pub index: ComponentExportIndex,
    pub ty: ComponentFunc,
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
        exports.qualify_duplicate_names();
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
    fn qualify_duplicate_names(&mut self) {
        let mut counts = HashMap::<String, usize>::new();
        for function in &self.functions {
            *counts.entry(function.action.clone()).or_default() += 1;
        }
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
        let everything = |kind: &str| Capability { kind: kind.into(), target: "*".into() };
        let capabilities =
            [Capability::READ_DIR, Capability::WRITE_DIR, Capability::HTTP, Capability::ENV]
                .map(everything)
                .into();
        let mut manifest =
            Manifest { capabilities, notes: self.notes.clone(), ..Manifest::default() };
        for function in &self.functions {
            let first = self
                .function(&function.action)
                .is_some_and(|first| first.export == function.export);
            let action = if first {
                function.action_def()
            } else {
                Err("another function has its name".into())
            };
            match action {
                Ok(action) => manifest.actions.push(action),
                Err(why) => {
                    manifest.notes.push(format!("`{}` is left out: {why}", function.export))
                }
            }
        }
        if manifest.actions.is_empty() {
            let problem = format!(
                "it exports neither `{}` nor a function that can be an action",
                wit::ACTIONS
            );
            return Err([problem]
                .into_iter()
                .chain(manifest.notes.into_iter().take(5))
                .collect::<Vec<_>>()
                .join("; "));
        }
        Ok(manifest)
    }

    pub fn function(&self, action: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.action == action)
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
