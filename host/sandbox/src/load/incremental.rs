//! Compiles a component with the help of an earlier one that has much the same functions.
//!
//! That is the last build of the same file, or else any component around the same interpreter. A wrong
//! guess only costs time, since each function is found by its own digest.

use std::sync::Arc;

use planhost_plan::call::ResolvedLimits;
use wasmparser::{Parser, Payload};
use wasmtime::Engine;

use super::cache::{Cache, digest_of};
use crate::compile::{self, Functions};
use crate::instance::fingerprint;

pub(super) struct Build<'a> {
    /// The component's file, or else its name.
    pub origin: &'a str,
    /// Whether to keep its functions for later builds.
    pub keeps_functions: bool,
    pub limits: &'a ResolvedLimits,
}

pub(super) fn compile(
    cache: &Cache,
    engine: &Engine,
    bytes: &[u8],
    build: &Build,
) -> Result<Vec<u8>, String> {
    let (origin, fingerprint) =
        (hex::encode(digest_of(build.origin.as_bytes())), fingerprint(engine));
    let own = format!("{origin}-{fingerprint:016x}.functions");
    // This entry holds the name of the other.
    let alike = format!("{}-{fingerprint:016x}.alike", largest_code_section(bytes));
    let kept = cache.code(&own).or_else(|| cache.code(&cache.get::<String>(&alike)?));
    let kept = kept.and_then(|path| std::fs::read(path).ok());
    if kept.is_none() && !build.keeps_functions {
        return compile::compile(engine, bytes, build.limits);
    }

    let functions = Arc::new(Functions::read(kept.unwrap_or_default()));
    let engine =
        compile::reusing(engine, functions.clone()).map_err(|error| format!("{error:#}"))?;
    let code = compile::compile(&engine, bytes, build.limits)?;
    if build.keeps_functions
        && let Some(file) = functions.take_file()
    {
        cache.put_code(&own, &file);
        cache.put(&alike, &own);
    }
    Ok(code)
}

/// Its size, which tells interpreters apart.
fn largest_code_section(component: &[u8]) -> usize {
    let payloads = Parser::new(0).parse_all(component).map_while(Result::ok);
    let sizes = payloads.map(|payload| match payload {
        Payload::CodeSectionStart { range, .. } => range.len(),
        _ => 0,
    });
    sizes.max().unwrap_or_default()
}
