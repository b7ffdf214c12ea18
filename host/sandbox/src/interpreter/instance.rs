//! One script's instance, as a future that owns its store.

use std::sync::Arc;

use futures::future::BoxFuture;
use planhost_plan::call::Failure;
use wasmtime::component::{ComponentType, InstancePre, Lift};
use wasmtime::{AsContextMut, Store};

use super::failure;
use super::imports::{ScriptData, begin_turn};
use super::mailbox::{SharedMailbox, Wanted};
use crate::share::{Holder, MemoryShare, Shared};
use crate::store::{Limiter, PauseCell};

/// A running script is interrupted each time it has burnt this much, about every 0.2 ms.
pub(super) const FUEL_PER_POLL: u64 = 500_000;

/// All that is the same for every instance.
pub(super) struct Linked {
    pub pre: InstancePre<ScriptData>,
    pub shared: Arc<Shared>,
}

/// Dropping it frees the instance, wherever the script is.
pub(super) struct Instance {
    pub script: BoxFuture<'static, Result<Wanted, Failure>>,
    pub mailbox: SharedMailbox,
    pub pause: PauseCell,
}

impl Instance {
    /// Does no work until it is polled.
    pub fn new(
        linked: Arc<Linked>,
        code: Arc<str>,
        memory_mb: u64,
        group: u64,
        mailbox: SharedMailbox,
    ) -> Self {
        let pause = PauseCell::default();
        let share = MemoryShare::new(linked.shared.memory.clone(), Holder::Script { group });
        let limiter = Limiter::new(memory_mb, share, pause.clone());
        let data = ScriptData { mailbox: mailbox.clone(), limiter, drawn: 0 };
        let script = async move {
            let mut store = Store::new(linked.pre.engine(), data);
            let ending = run(&linked, &mut store, &code).await;
            let mut mailbox = store.data().mailbox.lock();
            mailbox.fuel_left = store.get_fuel().ok();
            ending.map_err(|error| failure::explain(error, &mailbox.limits))
        };
        Self { script: Box::pin(script), mailbox, pause }
    }
}

async fn run(
    linked: &Linked,
    store: &mut Store<ScriptData>,
    code: &str,
) -> wasmtime::Result<Wanted> {
    store.limiter_async(|data| &mut data.limiter);
    store.fuel_async_yield_interval(Some(FUEL_PER_POLL))?;
    let inputs = begin_turn(&mut store.as_context_mut()).await?.value;
    let instance = linked.pre.instantiate_async(&mut *store).await?;
    let run = instance.get_typed_func::<(&str, Vec<u8>), (Ending,)>(&mut *store, "run")?;
    Ok(match run.call_async(store, (code, inputs)).await?.0 {
        Ending::Returned(value) => Wanted::Returned(value),
        Ending::Failed(number) => Wanted::Failed(number),
        Ending::Raised(Raised { kind, message, lines }) => Wanted::Raised { kind, message, lines },
        Ending::Stopped => Wanted::Stopped,
    })
}

#[derive(ComponentType, Lift)]
#[component(variant)]
enum Ending {
    #[component(name = "returned")]
    Returned(Vec<u8>),
    #[component(name = "failed")]
    Failed(u64),
    #[component(name = "raised")]
    Raised(Raised),
    #[component(name = "stopped")]
    Stopped,
}

#[derive(ComponentType, Lift)]
#[component(record)]
struct Raised {
    kind: String,
    message: String,
    lines: Vec<u32>,
}
