//! A loaded plugin: its manifest at once, and its code when a run first needs it.

use std::borrow::Cow;
use std::sync::Arc;

use planhost_plan::ActionDef;
use tokio::sync::OnceCell;

use super::code::{Code, Exports};
use super::manifest::{self, Manifest};
use super::source::{Digest, Source};
use super::{Plugin, Sandbox, invoke, offload};
use crate::Error;
use planhost_plan::call::ResolvedLimits;

pub(crate) struct Component {
    name: Arc<str>,
    actions: Vec<Arc<ActionDef>>,
    /// Without its actions.
    pub(super) manifest: Manifest,
    binary: Arc<Binary>,
}

/// A component's bytes and the code made of them.
struct Binary {
    sandbox: Arc<Sandbox>,
    source: Source,
    origin: String,
    digest: Digest,
    code: OnceCell<Arc<Code>>,
}

impl Sandbox {
    /// Gets the manifest: from the cache without touching an engine, or else by compiling and `describe`.
    pub async fn load(
        self: &Arc<Self>,
        plugin: &Plugin,
        quotas: ResolvedLimits,
    ) -> Result<Arc<Component>, Error> {
        let origin = plugin.source.origin().into_owned();
        let load = async {
            let source = plugin.source.anchored();
            let digest = self.identify(&source, plugin.pin.as_deref()).await?;
            let (sandbox, origin, code) = (self.clone(), origin.clone(), OnceCell::new());
            let binary = Arc::new(Binary { sandbox, source, origin, digest, code });
            let manifest = binary.manifest(quotas).await?;
            Component::new(binary, manifest, plugin.name.as_deref())
        };
        load.await.map(Arc::new).map_err(|cause| Error::Plugin { plugin: origin, cause })
    }

    async fn identify(
        self: &Arc<Self>,
        source: &Source,
        pin: Option<&str>,
    ) -> Result<Digest, String> {
        let digest = match source.known_digest(&self.cache, pin.is_some()) {
            Some(digest) => digest,
            None => {
                let (sandbox, source) = (self.clone(), source.clone());
                offload(move || source.digest(&sandbox.cache)).await?
            }
        };
        match pin.map(|pin| (pin, hex::encode(digest))) {
            Some((pin, actual)) if !pin.eq_ignore_ascii_case(&actual) => {
                Err(format!("its sha256 is {actual}, but it is pinned to {pin}"))
            }
            _ => Ok(digest),
        }
    }
}

impl Binary {
    async fn manifest(self: &Arc<Self>, quotas: ResolvedLimits) -> Result<Manifest, String> {
        let entry = format!("{}.manifest", hex::encode(self.digest));
        if let Some(manifest) = self.sandbox.cache.get(&entry) {
            return Ok(manifest);
        }
        let code = self.code().await?.clone();
        let manifest = match &code.exports {
            Exports::Plugin { describe, .. } => {
                let _turn = self.sandbox.describers.acquire().await;
                let described = invoke::describe(&code, describe, quotas).await;
                let described = described
                    .map_err(|failure| format!("it did not describe itself: {failure}"))?;
                offload(|| described.try_into())
                    .await
                    .map_err(|fault| format!("its manifest is unsound: {fault}"))?
            }
            Exports::Plain(exports) => exports.manifest()?,
        };
        self.sandbox.cache.put(&entry, &manifest);
        Ok(manifest)
    }

    async fn code(self: &Arc<Self>) -> Result<&Arc<Code>, String> {
        let link = || {
            let this = self.clone();
            offload(move || {
                this.sandbox.link(&this.source, &this.digest, &this.origin).map(Arc::new)
            })
        };
        self.code.get_or_try_init(link).await
    }

    fn error(&self, cause: String) -> Error {
        Error::Plugin { plugin: self.origin.clone(), cause }
    }
}

impl Component {
    fn new(
        binary: Arc<Binary>,
        mut manifest: Manifest,
        expected: Option<&str>,
    ) -> Result<Self, String> {
        let name = match (manifest.name.as_deref(), expected) {
            (Some(own), Some(expected)) if own != expected => {
                return Err(format!("its manifest names it `{own}`, not `{expected}`"));
            }
            (Some(name), _) | (None, Some(name)) => name.to_owned(),
            (None, None) => manifest::name_after(&binary.origin),
        };
        manifest::check_name("plugin", &name)?;
        let qualify = |mut action: ActionDef| {
            action.name = format!("{name}.{}", action.name).into();
            Arc::new(action)
        };
        let actions = manifest.actions.drain(..).map(qualify).collect();
        Ok(Self { name: name.into(), actions, manifest, binary })
    }

    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its file, or else its name: for messages.
    pub fn origin(&self) -> &str {
        &self.binary.origin
    }

    /// With full names.
    pub fn actions(&self) -> &[Arc<ActionDef>] {
        &self.actions
    }

    pub fn sha256(&self) -> [u8; 32] {
        self.binary.digest
    }

    /// The bytes that have this digest, or an error if the file has changed since.
    #[cfg_attr(not(feature = "journal"), allow(dead_code))]
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        self.binary
            .source
            .read_exactly(&self.binary.digest)
            .map_err(|cause| self.binary.error(cause))
    }

    /// Loads and links the code, once; nearly free after that.
    pub async fn prepare(&self) -> Result<(), Error> {
        self.code().await.map(drop)
    }

    pub(super) async fn code(&self) -> Result<&Arc<Code>, Error> {
        match self.binary.code.get() {
            Some(code) => Ok(code),
            // Boxed, so that every call's future need not have room for loading.
            None => {
                Ok(Box::pin(self.binary.code()).await.map_err(|cause| self.binary.error(cause))?)
            }
        }
    }

    pub(super) fn sandbox(&self) -> &Sandbox {
        &self.binary.sandbox
    }
}
