//! A component's native code: compiled or taken from the cache, then linked.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{
    Component, ComponentExportIndex, ComponentNamedList, InstancePre, Lift, Lower,
};

use super::engine::Engine;
use super::instance::State;
use super::source::{Digest, Source};
use super::{Compiling, Sandbox, plain, wit};

/// All that is the same for every instance, looked up once.
pub(super) struct Code {
    pub engine: Arc<Engine>,
    pub pre: InstancePre<State>,
    pub exports: Exports,
    /// The memory of an instance that is made ahead of its call; `None` if none can be.
    pub spare_size: OnceLock<Option<u64>>,
}

pub(super) enum Exports {
    Plugin {
        describe: ComponentExportIndex,
        invoke: ComponentExportIndex,
        cleanup: ComponentExportIndex,
    },
    Plain(plain::Exports),
}

enum Compiled {
    Cached(PathBuf),
    InMemory(Vec<u8>),
}

impl Sandbox {
    /// Blocks, for seconds if the component has to be compiled. `origin` is for `on_compile`.
    pub(super) fn link(
        &self,
        source: &Source,
        digest: &Digest,
        origin: &str,
    ) -> Result<Code, String> {
        let compiled = |engine| self.compiled(engine, source, digest, origin);
        if let Some(engine) = self.engines.pooled() {
            match compiled(engine)?.map_into(engine) {
                Ok(component) => return Code::new(engine, &component),
                Err(error) => {
                    tracing::debug!(plugin = origin, "does not fit the instance pool: {error:#}")
                }
            }
        }
        let engine = self.engines.on_demand()?;
        let component = compiled(engine)?.map_into(engine);
        Code::new(
            engine,
            &component.map_err(|error| format!("cannot load its compiled code: {error:#}"))?,
        )
    }

    fn compiled(
        &self,
        engine: &Engine,
        source: &Source,
        digest: &Digest,
        origin: &str,
    ) -> Result<Compiled, String> {
        let entry = format!("{}-{:016x}.code", hex::encode(digest), engine.fingerprint);
        let cached = || self.cache.code(&entry).map(Compiled::Cached);
        if let Some(code) = cached() {
            return Ok(code);
        }
        let bytes = source.read_exactly(digest)?;
        let announce = |event| self.on_compile.as_ref().map(|listener| listener(event));
        announce(Compiling::Started(origin.to_owned()));
        let _lock = self.cache.lock(&entry);
        let compile = || -> wasmtime::Result<Compiled> {
            let code = engine.wasmtime().precompile_component(&bytes)?;
            Ok(self
                .cache
                .put_code(&entry, &code)
                .map_or(Compiled::InMemory(code), Compiled::Cached))
        };
        let code = cached().map_or_else(compile, Ok);
        announce(Compiling::Finished(origin.to_owned()));
        code.map_err(|error| {
            format!("it is not a valid component, or uses a feature that is not allowed: {error:#}")
        })
    }
}

impl Compiled {
    #[allow(unsafe_code)]
    fn map_into(self, engine: &Engine) -> wasmtime::Result<Component> {
        match self {
            // SAFETY: `Cache::code` vouches that this user's host wrote the file and that it is unchanged.
            // The cache replaces files and never rewrites them, and no guest is granted its folder.
            Self::Cached(path) => unsafe { Component::deserialize_file(engine.wasmtime(), path) },
            // SAFETY: `precompile_component` has just returned these bytes.
            Self::InMemory(code) => unsafe { Component::deserialize(engine.wasmtime(), code) },
        }
    }
}

impl Code {
    fn new(engine: &Arc<Engine>, component: &Component) -> Result<Self, String> {
        let pre = engine.linker.instantiate_pre(component);
        let pre = pre.map_err(|error| {
            format!("it imports something that this host does not offer: {error:#}")
        })?;
        let exports = match component.get_export_index(None, wit::ACTIONS) {
            Some(actions) => Exports::Plugin {
                describe: function::<(), (wit::Manifest,)>(&pre, &actions, "describe")?,
                invoke: function::<wit::InvokeParams, wit::Invoked>(&pre, &actions, "invoke")?,
                cleanup: function::<(&str,), wit::CleanedUp>(&pre, &actions, "cleanup")?,
            },
            None => Exports::Plain(plain::Exports::of(component)?),
        };
        Ok(Self { engine: engine.clone(), pre, exports, spare_size: OnceLock::new() })
    }
}

fn function<Params: ComponentNamedList + Lower, Return: ComponentNamedList + Lift>(
    pre: &InstancePre<State>,
    actions: &ComponentExportIndex,
    name: &str,
) -> Result<ComponentExportIndex, String> {
    let Some((ComponentItem::ComponentFunc(ty), index)) =
        pre.component().get_export(Some(actions), name)
    else {
        return Err(format!("its export `{}` lacks the function `{name}`", wit::ACTIONS));
    };
    let checked = ty.typecheck::<Params, Return>(&pre.instance_type());
    checked.map_err(|error| {
        format!("its export `{name}` does not have the type in plugin.wit: {error:#}")
    })?;
    Ok(index)
}
