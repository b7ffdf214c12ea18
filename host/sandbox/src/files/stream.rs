//! Counts what a stream writes to a file against `write_mb`.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::call::CallState;

pub(crate) struct MeteredStream {
    pub file: DynOutputStream,
    pub call: Arc<CallState>,
}

#[wasmtime_wasi::async_trait]
impl OutputStream for MeteredStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        // wasmtime would buffer it all, for each of the guest's streams.
        if bytes.len() > self.file.check_write()? {
            return Err(StreamError::trap("wrote more than `check-write` allows"));
        }
        self.call
            .count_written(bytes.len() as u64)
            .map_err(|failure| StreamError::Trap(failure.into()))?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.file.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.file.check_write()
    }

    async fn cancel(&mut self) {
        self.file.cancel().await;
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for MeteredStream {
    async fn ready(&mut self) {
        self.file.ready().await;
    }
}
