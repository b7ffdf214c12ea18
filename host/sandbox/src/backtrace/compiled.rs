//! From wasm frames to the author's functions.

use std::collections::HashMap;

use parking_lot::Mutex;
use wasmtime::FrameInfo;

use super::frame::Frame;
use super::{dwarf, names};

/// How many instructions' places are remembered for one component.
const MOST_KNOWN: usize = 1024;

pub(crate) struct WasmFrame {
    name: Option<String>,
    /// Of its instruction, in the component's bytes.
    offset: Option<usize>,
}

/// A component's debug information, which is read only when a call has failed.
pub(crate) struct Symbols {
    read_component: Box<dyn Fn() -> Option<Vec<u8>> + Send + Sync>,
    /// By offset; `None` where the build has no lines. A plugin that fails in a loop is read once.
    known: Mutex<HashMap<usize, Option<Vec<Frame>>>>,
}

impl WasmFrame {
    pub(super) fn new(frame: &FrameInfo) -> Self {
        Self { name: frame.func_name().map(names::demangled), offset: frame.module_offset() }
    }

    pub(super) fn is_named(&self) -> bool {
        self.name.is_some()
    }

    fn by_name(&self) -> Option<Frame> {
        Some(Frame { function: self.name.clone()?, file: None, line: None })
    }
}

impl Symbols {
    pub fn new(read_component: impl Fn() -> Option<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self { read_component: Box::new(read_component), known: Mutex::default() }
    }

    /// Without the toolchain's frames, unless there are no others. Blocks.
    pub(super) fn resolve(&self, frames: &[WasmFrame]) -> Vec<Frame> {
        let known = &mut *self.known.lock();
        if known.len() > MOST_KNOWN {
            known.clear();
        }
        let offsets = frames.iter().filter_map(|frame| frame.offset);
        let mut unknown: Vec<_> = offsets.filter(|offset| !known.contains_key(offset)).collect();
        unknown.sort_unstable();
        unknown.dedup();
        if !unknown.is_empty() {
            let component = (self.read_component)().unwrap_or_default();
            let mut found = dwarf::frames_at(&component, &unknown);
            known.extend(unknown.iter().map(|offset| (*offset, found.remove(offset))));
        }

        let own = frames.iter().flat_map(|frame| {
            let from_lines = frame.offset.and_then(|offset| known.get(&offset)?.clone());
            from_lines.unwrap_or_else(|| {
                Vec::from_iter(frame.by_name().filter(|frame| !names::is_toolchain(frame)))
            })
        });
        let own: Vec<_> = own.collect();
        if own.is_empty() { frames.iter().filter_map(WasmFrame::by_name).collect() } else { own }
    }
}
