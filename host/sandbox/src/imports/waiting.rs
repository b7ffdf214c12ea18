//! The functions of `wasi:io` in which a guest waits for a clock or the network.
//!
//! They are wasmtime's own, but end in a trap once the call's time is up. Only a trap tells where
//! the guest was.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::bindings::io::{poll, streams};
use wasmtime_wasi::p2::{DynInputStream, DynPollable};

use crate::call::{CallState, failure};
use crate::store::StoreData;

/// In the version that wasmtime-wasi defines.
const POLL: &str = "wasi:io/poll@0.2.12";
const STREAMS: &str = "wasi:io/streams@0.2.12";

type Context<'a> = StoreContextMut<'a, StoreData>;

pub(super) fn link_waiting(linker: &mut Linker<StoreData>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    let mut interface = linker.instance(POLL)?;
    interface.func_wrap_async(
        "poll",
        |mut cx: Context, (list,): (Vec<Resource<DynPollable>>,)| {
            Box::new(async move {
                let StoreData { call, table, .. } = cx.data_mut();
                Ok((in_time(call, poll::Host::poll(table, list)).await??,))
            })
        },
    )?;
    interface.func_wrap_async(
        "[method]pollable.block",
        |mut cx: Context, (pollable,): (Resource<DynPollable>,)| {
            Box::new(async move {
                let StoreData { call, table, .. } = cx.data_mut();
                in_time(call, poll::HostPollable::block(table, pollable)).await?
            })
        },
    )?;
    linker.instance(STREAMS)?.func_wrap_async(
        "[method]input-stream.blocking-read",
        |mut cx: Context, (stream, length): (Resource<DynInputStream>, u64)| {
            Box::new(async move {
                let StoreData { call, table, .. } = cx.data_mut();
                let read = streams::HostInputStream::blocking_read(table, stream, length);
                Ok((match in_time(call, read).await? {
                    Ok(bytes) => Ok(bytes),
                    Err(error) => Err(streams::Host::convert_stream_error(table, error)?),
                },))
            })
        },
    )?;
    linker.allow_shadowing(false);
    Ok(())
}

/// It needs no waker for the time: the guest is polled once more when that is up.
async fn in_time<T>(call: &CallState, wait: impl Future<Output = T>) -> wasmtime::Result<T> {
    let mut wait = pin!(wait);
    poll_fn(|cx| {
        failure::check_time(call)?;
        Poll::Ready(Ok(std::task::ready!(wait.as_mut().poll(cx))))
    })
    .await
}
