//! Native code for a component: taken from the cache, or compiled.

use std::path::PathBuf;

use wasmtime::component::Component;

use super::cache::Digest;
use super::loader::{Compiling, Loader};
use super::source::Source;
use crate::instance::{Code, Engine};

enum Compiled {
    Cached(PathBuf),
    InMemory(Vec<u8>),
}

impl Loader {
    /// Blocks, for seconds if the component has to be compiled. `origin` is for `on_compile`.
    pub(crate) fn link(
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
            // SAFETY: `Cache::code` has checked that this user's host wrote the file and that it is unchanged.
            // The cache replaces files and never rewrites them, and no guest is granted its folder.
            Self::Cached(path) => unsafe { Component::deserialize_file(engine.wasmtime(), path) },
            // SAFETY: `precompile_component` has just returned these bytes.
            Self::InMemory(code) => unsafe { Component::deserialize(engine.wasmtime(), code) },
        }
    }
}
