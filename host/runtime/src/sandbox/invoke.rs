//! The three calls into a plugin: `describe`, `invoke` and `cleanup`.

use std::sync::Arc;

use futures::future::BoxFuture;
use planhost_plan::ActionDef;
use wasmtime::component::ComponentExportIndex;

use super::code::{Code, Exports};
use super::permit::{Permit, Purpose};
use super::{Granted, instance, values, wit};
use crate::call::{Attempt, Call, Callable};
use crate::execute::Link;
use crate::{Failure, Limits};
use planhost_plan::call::code;
use planhost_plan::call::{ResolvedLimits, mib};

const MAX_MANIFEST_MIB: u64 = 4;

/// Low limits are meant for actions, and must not make a plugin unloadable; nor may high ones stall a start.
fn describing_quotas(quotas: ResolvedLimits) -> ResolvedLimits {
    let usual = Limits::default().resolved();
    ResolvedLimits {
        fuel: quotas.fuel.clamp(usual.fuel / 10, usual.fuel),
        timeout_ms: quotas.timeout_ms.clamp(usual.timeout_ms / 3, usual.timeout_ms),
        memory_mb: quotas.memory_mb.max(usual.memory_mb),
        output_mb: MAX_MANIFEST_MIB,
        ..usual
    }
}

/// Bounds what wasmtime copies out of a guest at one time. Outputs are measured exactly afterwards.
fn max_transfer(quotas: &ResolvedLimits) -> u64 {
    mib(quotas.output_mb.saturating_add(1))
}

pub(super) async fn describe(
    code: &Arc<Code>,
    export: &ComponentExportIndex,
    quotas: ResolvedLimits,
) -> Result<wit::Manifest, Failure> {
    let permit = Permit::new(Arc::default(), Purpose::Describe, describing_quotas(quotas), None);
    let mut store = instance::store(code, &permit, mib(MAX_MANIFEST_MIB));
    let guest = async {
        let describe =
            instance::start(code, &mut store).await?.get_typed_func(&mut store, export)?;
        let (manifest,) = describe.call_async(&mut store, ()).await?;
        Ok(Ok(manifest))
    };
    let outcome = instance::watch(code, &permit, guest).await;
    instance::finish(code, store, &permit, outcome).await.0
}

impl Granted {
    /// `action` is an index into the component's actions.
    pub fn callable(self: &Arc<Self>, action: usize) -> Arc<dyn Callable> {
        Arc::new(PluginAction {
            plugin: self.clone(),
            def: self.component().actions()[action].clone(),
        })
    }

    /// Calls `cleanup` in a fresh instance, with all of the plugin's grants.
    pub async fn cleanup(
        self: &Arc<Self>,
        token: &str,
        quotas: ResolvedLimits,
        link: Link,
    ) -> Result<(), Failure> {
        let code = self.code().await?;
        let Exports::Plugin { cleanup, .. } = &code.exports else {
            return Err(Failure::host(code::TRAP, "the component exports no `cleanup`"));
        };
        let permit = Permit::new(self.access.clone(), Purpose::Cleanup, quotas, Some(link));
        let mut store = instance::store(code, &permit, max_transfer(&quotas));
        let guest = async {
            let cleanup =
                instance::start(code, &mut store).await?.get_typed_func(&mut store, cleanup)?;
            let (result,): wit::CleanedUp = cleanup.call_async(&mut store, (token,)).await?;
            Ok(result.map_err(Failure::from))
        };
        let outcome = instance::watch(code, &permit, guest).await;
        instance::finish(code, store, &permit, outcome).await.0
    }

    async fn code(&self) -> Result<&Arc<Code>, Failure> {
        self.component().code().await.map_err(|error| Failure::host(code::LOAD_FAILED, error))
    }
}

struct PluginAction {
    plugin: Arc<Granted>,
    def: Arc<ActionDef>,
}

impl Callable for PluginAction {
    fn call(&self, call: Call) -> BoxFuture<'_, Attempt> {
        Box::pin(self.attempt(call))
    }
}

impl PluginAction {
    async fn attempt(&self, Call { inputs, quotas, link }: Call) -> Attempt {
        let code = match self.plugin.code().await {
            Ok(code) => code,
            Err(failure) => return Err(failure).into(),
        };
        let name = &self.def.name[self.plugin.component().name().len() + 1..];
        let permit = Permit::new(
            self.plugin.access.clone(),
            Purpose::Invoke(self.def.effect),
            quotas,
            Some(link),
        );
        let invoke = match &code.exports {
            Exports::Plugin { invoke, .. } => invoke,
            Exports::Plain(exports) => {
                return Box::pin(exports.call(code, &permit, name, inputs)).await;
            }
        };

        let mut store = instance::store(code, &permit, max_transfer(&quotas));
        let guest = async {
            let lowered = values::lower(&self.def.inputs, &inputs)?;
            let invoke =
                instance::start(code, &mut store).await?.get_typed_func(&mut store, invoke)?;
            let (result,): wit::Invoked =
                invoke.call_async(&mut store, (name, lowered.as_slice())).await?;
            Ok(result.map_err(Failure::from))
        };
        let outcome = instance::watch(code, &permit, guest).await;
        let (result, fuel) = instance::finish(code, store, &permit, outcome).await;
        drop(inputs);
        let result = match result {
            Ok(outputs) => values::lift(&self.def, outputs, &quotas).await,
            Err(failure) => Err(failure),
        };
        Attempt { result, fuel }
    }
}
