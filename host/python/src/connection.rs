//! The shared core's connection, as a Python class. `_native.pyi` describes its methods.

use std::sync::Arc;

use planhost::Value;
use planhost_binding::Package;
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;

use crate::process::Process;
use crate::queue::Queue;
use crate::values::{from_python, to_python};

#[derive(Clone, Default)]
struct Queues {
    notices: Arc<Queue>,
    jobs: Arc<Queue>,
}

impl Package for Queues {
    fn notice(&self, notice: Value) {
        self.notices.push(notice);
    }

    fn job(&self, job: Value) {
        self.jobs.push(job);
    }
}

#[pyclass(frozen, module = "planhost._native")]
pub struct Connection {
    core: planhost_binding::Connection,
    queues: Queues,
    process: &'static Process,
}

#[pymethods]
impl Connection {
    #[new]
    fn new() -> PyResult<Self> {
        let process = Process::get().map_err(|error| PyOSError::new_err(error.to_string()))?;
        let queues = Queues::default();
        let core =
            planhost_binding::Connection::new(process.runtime.handle().clone(), queues.clone());
        Ok(Self { core, queues, process })
    }

    fn is_forked(&self) -> bool {
        self.process.is_forked()
    }

    fn request(&self, id: u64, method: &str, params: &Bound<'_, PyAny>) -> PyResult<()> {
        let params = from_python(params)?;
        self.process.trap_handlers.restore();
        self.core()?.request(id, method, params);
        Ok(())
    }

    fn cancel(&self, request: u64) -> PyResult<()> {
        self.core().map(|core| core.cancel(request))
    }

    fn release(&self, request: u64) {
        if let Ok(core) = self.core() {
            core.release(request);
        }
    }

    fn finish(&self, ticket: u64, result: &Bound<'_, PyAny>) -> PyResult<bool> {
        self.process.trap_handlers.restore();
        Ok(self.core()?.finish(ticket, from_python(result)?))
    }

    fn is_stopped(&self, ticket: u64) -> PyResult<bool> {
        Ok(self.core()?.is_stopped(ticket))
    }

    fn log(&self, ticket: u64, level: &str, message: &str) -> PyResult<()> {
        self.core().map(|core| core.log(ticket, level, message))
    }

    fn progress(&self, ticket: u64, fraction: f64, message: &str) -> PyResult<()> {
        self.core().map(|core| core.progress(ticket, fraction, message))
    }

    fn defer(
        &self,
        ticket: u64,
        hook: u64,
        label: &str,
        only_on_failure: bool,
    ) -> PyResult<Option<(String, String)>> {
        let refusal = self.core()?.defer(ticket, hook, label, only_on_failure).err();
        Ok(refusal.map(|failure| (failure.code, failure.message)))
    }

    fn next_notice<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        py.detach(|| self.queues.notices.pop()).map(|notice| to_python(py, &notice)).transpose()
    }

    fn next_job<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.core()?;
        py.detach(|| self.queues.jobs.pop_eagerly()).map(|job| to_python(py, &job)).transpose()
    }

    fn end(&self) {
        self.queues.notices.close();
        self.queues.jobs.close();
    }
}

impl Connection {
    fn core(&self) -> PyResult<&planhost_binding::Connection> {
        if self.process.is_forked() {
            return Err(PyRuntimeError::new_err("planhost cannot be used in a forked child"));
        }
        Ok(&self.core)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The host's destructors would wait for threads that a child does not have.
        if self.process.is_forked() {
            std::mem::forget(self.core.clone());
        }
    }
}
