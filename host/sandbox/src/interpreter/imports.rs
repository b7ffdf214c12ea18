//! All that the interpreter can reach. Nothing here differs between two runs with the same turns.

use std::future::poll_fn;
use std::task::Poll;

use planhost_plan::call::mib;
use wasmtime::StoreContextMut;
use wasmtime::component::{Component, InstancePre, Linker, LinkerInstance};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;

use super::failure;
use super::mailbox::{Reply, SharedMailbox, Wanted};
use crate::store::Limiter;

/// What the imports work on.
pub(super) struct ScriptData {
    pub mailbox: SharedMailbox,
    pub limiter: Limiter,
    /// How many numbers WASI's `random` has given.
    pub drawn: u64,
}

type Context<'a> = StoreContextMut<'a, ScriptData>;

/// Whatever else the component imports, such as files and the environment, traps.
pub(super) fn link(component: &Component) -> wasmtime::Result<InstancePre<ScriptData>> {
    let mut linker = Linker::new(component.engine());
    for (name, _) in component.component_type().imports(component.engine()) {
        match name.split_once('@').map_or(name, |(interface, _)| interface) {
            "planhost:interpreter/host" => link_host(linker.instance(name)?)?,
            "wasi:clocks/wall-clock" => link_wall_clock(linker.instance(name)?)?,
            // Monty times itself, for limits that are not set.
            "wasi:clocks/monotonic-clock" => {
                linker.instance(name)?.func_wrap("now", |_: Context, (): ()| Ok((0_u64,)))?;
            }
            "wasi:random/random" => link_random(linker.instance(name)?)?,
            "wasi:random/insecure-seed" => linker
                .instance(name)?
                .func_wrap("insecure-seed", |_: Context, (): ()| Ok(((0_u64, 0_u64),)))?,
            _ => {}
        }
    }
    linker.define_unknown_imports_as_traps(component)?;
    linker.instantiate_pre(component)
}

fn link_host(mut host: LinkerInstance<ScriptData>) -> wasmtime::Result<()> {
    host.func_wrap_async("call", |cx: Context, (site, inputs, cleanup)| {
        let wanted = Wanted::Call { site, inputs, cleanup };
        Box::new(async move { Ok((pause(cx, wanted).await?.value,)) })
    })?;
    host.func_wrap_async("calls", |cx: Context, (calls, keep_going, cleanup)| {
        let wanted = Wanted::Calls { calls, keep_going, cleanup };
        Box::new(async move { Ok((pause(cx, wanted).await?.value,)) })
    })?;
    host.func_wrap_async("sleep", |cx: Context, (ms, cleanup)| {
        Box::new(async move { Ok((pause(cx, Wanted::Sleep { ms, cleanup }).await?.number == 1,)) })
    })?;
    host.func_wrap_async("seed", |cx: Context, (): ()| {
        Box::new(async move { Ok((pause(cx, Wanted::Seed).await?.number,)) })
    })?;
    host.func_wrap("checkpoint", |cx: Context, (cleanup,): (bool,)| {
        let mut mailbox = cx.data().mailbox.lock();
        mailbox.checkpoints += 1;
        mailbox.cleanup = cleanup;
        Ok((mailbox.stop_at.contains(&mailbox.checkpoints),))
    })?;
    host.func_wrap("print", |cx: Context, (text,): (String,)| {
        let mut mailbox = cx.data().mailbox.lock();
        if (mailbox.printed.len() + text.len()) as u64 > mib(mailbox.limits.output_mb) {
            return Err(failure::too_much_output(&mailbox.limits).into());
        }
        mailbox.printed += &text;
        Ok(())
    })?;
    host.func_wrap("crash", |_: Context, (message,): (String,)| -> wasmtime::Result<()> {
        Err(failure::crashed(&message).into())
    })
}

fn link_wall_clock(mut clock: LinkerInstance<ScriptData>) -> wasmtime::Result<()> {
    clock.func_wrap_async("now", |cx: Context, (): ()| {
        Box::new(async move {
            let micros = pause(cx, Wanted::Clock).await?.number;
            let nanoseconds = (micros % 1_000_000 * 1000) as u32;
            Ok((Datetime { seconds: micros / 1_000_000, nanoseconds },))
        })
    })
}

/// For the keys of hash tables and the identities of objects, which only have to differ from each other.
fn link_random(mut random: LinkerInstance<ScriptData>) -> wasmtime::Result<()> {
    random.func_wrap("get-random-u64", |mut cx: Context, (): ()| {
        cx.data_mut().drawn += 1;
        Ok((cx.data().drawn.wrapping_mul(0x9e37_79b9_7f4a_7c15),))
    })
}

/// Ends the turn with a request, and returns in the next one.
async fn pause(mut cx: Context<'_>, wanted: Wanted) -> wasmtime::Result<Reply> {
    {
        let mut mailbox = cx.data().mailbox.lock();
        if let Wanted::Call { cleanup, .. }
        | Wanted::Calls { cleanup, .. }
        | Wanted::Sleep { cleanup, .. } = wanted
        {
            mailbox.cleanup = cleanup;
        }
        mailbox.fuel_left = Some(cx.get_fuel()?);
        mailbox.wanted = Some(wanted);
    }
    begin_turn(&mut cx).await
}

/// Waits for the turn's reply, and sets its limits. It needs no waker, since each turn begins with a poll.
pub(super) async fn begin_turn(cx: &mut Context<'_>) -> wasmtime::Result<Reply> {
    let (reply, fuel, output_mb) = poll_fn(|_| {
        let mailbox = &mut *cx.data_mut().mailbox.lock();
        let limits = &mailbox.limits;
        let reply = mailbox.reply.take().map(|reply| (reply, limits.fuel, limits.output_mb));
        reply.map_or(Poll::Pending, Poll::Ready)
    })
    .await;
    cx.set_fuel(fuel)?;
    // Bounds what wasmtime copies at one time. The values are measured exactly afterwards.
    cx.set_hostcall_fuel(usize::try_from(mib(output_mb.saturating_add(1))).unwrap_or(usize::MAX));
    Ok(reply)
}
