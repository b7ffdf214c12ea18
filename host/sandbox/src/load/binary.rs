//! One component's bytes, and what is made of them on demand.

use std::sync::Arc;

use planhost_plan::call::ResolvedLimits;
use tokio::sync::OnceCell;

use super::cache::Digest;
use super::link::Request;
use super::loader::Loader;
use super::source::Source;
use crate::contract::{Manifest, wit};
use crate::instance::{Code, Exports, invoke};

pub(crate) struct Binary {
    pub loader: Arc<Loader>,
    pub source: Source,
    /// Its file as the user named it, or else its name.
    pub origin: String,
    pub digest: Digest,
    limits: ResolvedLimits,
    incremental: bool,
    code: OnceCell<Code>,
}

impl Binary {
    /// Finds the digest, and checks it against `pin`. Compiles nothing.
    pub async fn open(
        loader: Arc<Loader>,
        source: &Source,
        pin: Option<&str>,
        limits: ResolvedLimits,
        incremental: bool,
    ) -> Result<Arc<Self>, String> {
        let origin = source.origin().into_owned();
        let source = source.with_absolute_path();
        let digest = match source.known_digest(&loader.cache, pin.is_some()) {
            Some(digest) => digest,
            None => {
                let (loader, source) = (loader.clone(), source.clone());
                run_blocking(move || source.digest(&loader.cache)).await?
            }
        };
        if let Some(pin) = pin {
            let actual = hex::encode(digest);
            if !pin.eq_ignore_ascii_case(&actual) {
                return Err(format!("its sha256 is {actual}, but it is pinned to {pin}"));
            }
        }
        Ok(Arc::new(Self {
            loader,
            source,
            origin,
            digest,
            limits,
            incremental,
            code: OnceCell::new(),
        }))
    }

    /// Compiles the component only if its manifest is neither cached nor built in.
    pub async fn manifest(self: &Arc<Self>) -> Result<Manifest, String> {
        let entry = format!("{}.manifest", hex::encode(self.digest));
        if let Some(manifest) = self.loader.cache.get(&entry) {
            return Ok(manifest);
        }
        let manifest = match self.source.built_in_manifest() {
            Some(json) => {
                validate(serde_json::from_str(json).map_err(|error| error.to_string())?).await?
            }
            None => self.describe().await?,
        };
        self.loader.cache.put(&entry, &manifest);
        Ok(manifest)
    }

    async fn describe(self: &Arc<Self>) -> Result<Manifest, String> {
        let code = self.code().await?;
        match &code.exports {
            Exports::Plugin { describe, .. } => {
                let _permit = self.loader.describers.acquire().await;
                let described = invoke::describe(code, describe, self.limits)
                    .await
                    .map_err(|failure| format!("it did not describe itself: {failure}"))?;
                validate(described).await
            }
            Exports::Plain(exports) => exports.manifest(),
        }
    }

    pub fn loaded_code(&self) -> Option<&Code> {
        self.code.get()
    }

    pub async fn code(self: &Arc<Self>) -> Result<&Code, String> {
        let link = || {
            let this = self.clone();
            run_blocking(move || {
                let Self { source, digest, origin, limits, .. } = &*this;
                this.loader.link(&Request {
                    source,
                    digest,
                    origin,
                    limits,
                    incremental: this.incremental,
                })
            })
        };
        self.code.get_or_try_init(link).await
    }
}

async fn validate(described: wit::Manifest) -> Result<Manifest, String> {
    run_blocking(|| described.try_into())
        .await
        .map_err(|fault| format!("its manifest is unsound: {fault}"))
}

/// Runs work that would stall an async thread.
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
}
