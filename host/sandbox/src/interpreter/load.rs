//! Loads the interpreter's code, which all sessions share.

use std::fmt;
use std::sync::Arc;

use planhost_plan::call::ResolvedLimits;

use super::imports;
use super::instance::Linked;
use super::session::Session;
use crate::load::{Loader, Request, Source};

/// The interpreter of scripts, compiled and linked.
pub struct Interpreter(Arc<Linked>);

impl Interpreter {
    /// Blocks, for seconds if the interpreter has to be compiled.
    pub(crate) fn load(
        loader: &Loader,
        bytes: &'static [u8],
        digest: &[u8; 32],
        limits: &ResolvedLimits,
    ) -> Result<Arc<Self>, String> {
        let source = &Source::Interpreter(bytes);
        let request =
            Request { source, digest, origin: &source.origin(), limits, incremental: false };
        let component = loader.component(&loader.engines.for_scripts()?, &request)?;
        let pre = imports::link(&component).map_err(|error| format!("{error:#}"))?;
        Ok(Arc::new(Self(Arc::new(Linked { pre, shared: loader.engines.shared.clone() }))))
    }

    /// A session for this lowered code, which may take `memory_mb`. Its first turn makes its instance.
    pub fn session(&self, code: Arc<str>, memory_mb: u64) -> Session {
        Session::new(self.0.clone(), code, memory_mb)
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpreter").finish_non_exhaustive()
    }
}
