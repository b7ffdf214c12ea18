//! What all scopes and runs of one host share.

use std::sync::Arc;

use parking_lot::Mutex;
use planhost_sandbox::Sandbox;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::recording::RunStore;
use crate::registry::{Registry, RulesInUse};

pub(crate) struct HostState {
    pub sandbox: Arc<Sandbox>,
    pub registry: Mutex<Arc<Registry>>,
    /// Locked before `registry`, and for the whole of a change to that.
    pub rules_in_use: Mutex<RulesInUse>,
    pub store: Option<Arc<dyn RunStore>>,
    pub runtime: tokio::runtime::Handle,
    pub runs: TaskTracker,
    pub shutdown: CancellationToken,
}

impl HostState {
    pub fn registry(&self) -> Arc<Registry> {
        self.registry.lock().clone()
    }
}
