//! Where a guest was when it was stopped.
//!
//! All of it is read from the stopped instance, so a call that ends by itself pays nothing, and no
//! guest code runs past a limit. For an interpreter, the wasm frames would say nothing to the
//! plugin's author, so its own stack is read from its memory.

mod compiled;
mod cpython;
mod dwarf;
mod frame;
pub(crate) mod kept_stack;
mod metered;
mod names;

use std::sync::Arc;

use wasmtime::component::WasmStr;
use wasmtime::{Store, WasmBacktrace, WasmCoreDump};

pub(crate) use self::compiled::Symbols;
use self::compiled::WasmFrame;
pub use self::frame::{Backtrace, Frame};

/// What has to be taken from an instance before it is destroyed. Frames are innermost first.
pub(crate) enum Stack {
    Interpreted(Vec<Frame>),
    Compiled(Vec<WasmFrame>),
}

impl Stack {
    /// `kept` is the guest's [own record](kept_stack) of its calls, if it has one.
    pub fn capture<T: 'static>(
        error: &wasmtime::Error,
        store: &Store<T>,
        kept: Option<&WasmStr>,
    ) -> Self {
        if let Some(kept) = kept {
            let frames = kept.to_str(store).ok().and_then(|text| kept_stack::frames(&text));
            return Self::Interpreted(frames.unwrap_or_default());
        }
        let memory = error.downcast_ref().and_then(|dump: &WasmCoreDump| dump.memories().first());
        if let Some(frames) = memory.and_then(|memory| cpython::frames(memory.data(store))) {
            return Self::Interpreted(frames);
        }
        let frames = error.downcast_ref().map_or(&[][..], WasmBacktrace::frames);
        Self::Compiled(frames.iter().map(WasmFrame::new).collect())
    }

    pub async fn resolve(self, symbols: &Arc<Symbols>) -> Option<Backtrace> {
        let frames = match self {
            Self::Interpreted(frames) => frames,
            // A stripped plugin: a list of numbers would help nobody.
            Self::Compiled(frames) if !frames.iter().any(WasmFrame::is_named) => return None,
            Self::Compiled(frames) => {
                let symbols = symbols.clone();
                tokio::task::spawn_blocking(move || symbols.resolve(&frames)).await.ok()?
            }
        };
        Backtrace::new(frames)
    }
}
