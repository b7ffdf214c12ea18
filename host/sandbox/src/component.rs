//! A loaded plugin: its manifest at once, and its code when that is first needed.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use planhost_plan::ActionDef;

use crate::contract::{Manifest, check_name, name_after};
use crate::error::Error;
use crate::instance::Code;
use crate::load::{Binary, Loader};

/// A loaded plugin, which has no grants yet.
pub struct Component {
    name: Arc<str>,
    actions: Vec<Arc<ActionDef>>,
    /// Without its actions.
    pub(crate) manifest: Manifest,
    binary: Arc<Binary>,
}

impl Component {
    pub(crate) fn new(
        binary: Arc<Binary>,
        mut manifest: Manifest,
        expected: Option<&str>,
        alias: Option<&str>,
    ) -> Result<Self, String> {
        let name = match (manifest.name.as_deref(), expected) {
            (Some(own), Some(expected)) if own != expected => {
                return Err(format!("its manifest names it `{own}`, not `{expected}`"));
            }
            (Some(name), _) | (None, Some(name)) => name.to_owned(),
            (None, None) => name_after(&binary.origin),
        };
        let name = alias.map_or(name, str::to_owned);
        check_name("plugin", &name)?;
        let qualify = |mut action: ActionDef| {
            action.name = format!("{name}.{}", action.name).into();
            Arc::new(action)
        };
        let actions = manifest.actions.drain(..).map(qualify).collect();
        Ok(Self { name: name.into(), actions, manifest, binary })
    }

    /// What the names of its actions start with.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its file, or else its name: for messages.
    pub fn origin(&self) -> &str {
        &self.binary.origin
    }

    /// Its actions, with their full names.
    pub fn actions(&self) -> &[Arc<ActionDef>] {
        &self.actions
    }

    /// The digest of its bytes.
    pub fn sha256(&self) -> [u8; 32] {
        self.binary.digest
    }

    /// The bytes that have this digest, or an error if the file has changed since.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        self.binary.source.read_exactly(&self.binary.digest).map_err(|cause| self.error(cause))
    }

    /// Loads and links the code, once; nearly free after that.
    pub async fn prepare(&self) -> Result<(), Error> {
        self.code().await.map(drop)
    }

    pub(crate) async fn code(&self) -> Result<&Code, Error> {
        match self.binary.loaded_code() {
            Some(code) => Ok(code),
            // Boxed, so that every call's future need not have room for loading.
            None => Box::pin(self.binary.code()).await.map_err(|cause| self.error(cause)),
        }
    }

    pub(crate) fn loader(&self) -> &Loader {
        &self.binary.loader
    }

    fn error(&self, cause: String) -> Error {
        Error::Plugin { plugin: self.binary.origin.clone(), cause }
    }
}

impl fmt::Debug for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Component")
            .field("name", &self.name)
            .field("origin", &self.origin())
            .finish_non_exhaustive()
    }
}
