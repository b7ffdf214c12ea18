//! `wasi:cli`: the environment, standard output and standard error.

use std::sync::Arc;

use bytes::Bytes;
use planhost_plan::Effect;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::cli;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::call::{CallState, Channel};
use crate::store::StoreData;

impl cli::environment::Host for StoreData {
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        Ok(if self.call.effect() == Effect::Pure {
            Vec::new()
        } else {
            self.call.access.env.clone()
        })
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok((self.call.effect() != Effect::Pure)
            .then(|| self.call.access.dir.to_string_lossy().into_owned()))
    }
}

impl StoreData {
    fn console_stream(&mut self, channel: Channel) -> wasmtime::Result<Resource<DynOutputStream>> {
        Ok(self
            .table
            .push(Box::new(ConsoleStream(self.call.clone(), channel)) as DynOutputStream)?)
    }
}

impl cli::stdout::Host for StoreData {
    fn get_stdout(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.console_stream(Channel::Stdout)
    }
}

impl cli::stderr::Host for StoreData {
    fn get_stderr(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.console_stream(Channel::Stderr)
    }
}

/// Standard output or error. Each line becomes a log line.
struct ConsoleStream(Arc<CallState>, Channel);

impl OutputStream for ConsoleStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.0.console.print(self.1, &bytes).map_err(|failure| StreamError::Trap(failure.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(16 << 10)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for ConsoleStream {
    async fn ready(&mut self) {}
}
