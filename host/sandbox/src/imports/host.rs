//! planhost's own interface: logs, progress, settings and cleanup hooks.

use planhost_plan::Effect;
use planhost_plan::call::{Failure, code};
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, WasmStr};

use crate::backtrace::kept_stack;
use crate::call::{CallState, Purpose};
use crate::context::CallContext;
use crate::contract::wit;
use crate::store::StoreData;

/// The one setting that comes from the host: see [`CallContext::run_succeeded`].
const RUN_SUCCEEDED: &str = "planhost.run-succeeded";

type Context<'a> = StoreContextMut<'a, StoreData>;

pub(super) fn link_host(linker: &mut Linker<StoreData>) -> wasmtime::Result<()> {
    let mut host = linker.instance(wit::HOST)?;
    host.func_wrap("log", |cx: Context, (level, message): (wit::Level, String)| {
        Ok(cx.data().call.console.log(level.into(), &message)?)
    })?;
    host.func_wrap("progress", |cx: Context, (fraction, message): (f64, String)| {
        cx.data().call.console.progress(fraction, &message);
        Ok(())
    })?;
    host.func_wrap("setting", |mut cx: Context, (key,): (WasmStr,)| {
        let text = key.to_str(&cx)?;
        if !kept_stack::is_stack(&text) {
            return Ok((setting(&cx.data().call, &text),));
        }
        cx.data_mut().kept_stack = Some(key);
        Ok((None,))
    })?;
    host.func_wrap("call-key", |cx: Context, (): ()| {
        Ok((cx.data().call.context.as_deref().map(CallContext::call_key).unwrap_or_default(),))
    })?;
    host.func_wrap_async("defer", |cx: Context, (token, when): (String, wit::Trigger)| {
        let call = cx.data().call.clone();
        Box::new(async move {
            Ok(writer_context(&call)?.defer(&call.access.plugin, token, when.into()).await?)
        })
    })?;
    host.func_wrap_async("dismiss", |cx: Context, (token,): (String,)| {
        let call = cx.data().call.clone();
        Box::new(
            async move { Ok(writer_context(&call)?.dismiss(&call.access.plugin, &token).await?) },
        )
    })
}

fn setting(call: &CallState, key: &str) -> Option<String> {
    if key == RUN_SUCCEEDED {
        let succeeded = call.context.as_deref().is_some_and(CallContext::run_succeeded);
        return succeeded.then(|| "true".into());
    }
    call.access.settings.get(key).cloned()
}

/// The context of a call that may defer and dismiss.
fn writer_context(call: &CallState) -> Result<&dyn CallContext, Failure> {
    match &call.context {
        Some(context) if call.purpose == Purpose::Invoke(Effect::Write) => Ok(&**context),
        _ => Err(Failure::host(
            code::DENIED,
            "only the `invoke` of an action with the effect `write` may defer or dismiss",
        )),
    }
}
