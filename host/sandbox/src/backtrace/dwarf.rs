//! Files, lines and inlined functions, from a component's DWARF.

use std::collections::HashMap;
use std::ops::Range;

use addr2line::Context;
use addr2line::gimli::{Dwarf, Error, Reader as _, SectionId};
use wasmparser::{BinaryReader, Operator, OperatorsReader, Parser, Payload};

use super::frame::Frame;
use super::metered::{Allowance, Metered};
use super::names;

/// How many functions that are inlined into one another are looked at.
const MOST_INLINED: usize = 64;
/// How many instructions of a loop are tried for one that has a line.
const MOST_IN_LOOP: usize = 16;

/// A core module's code and its custom sections.
#[derive(Default)]
struct Module<'a> {
    code: Range<usize>,
    sections: HashMap<&'a str, &'a [u8]>,
}

/// For each offset that has debug information, the functions there that are not the toolchain's.
pub(super) fn frames_at(component: &[u8], offsets: &[usize]) -> HashMap<usize, Vec<Frame>> {
    let (allowance, mut found, mut module) = (Allowance::new(), HashMap::new(), Module::default());
    for payload in Parser::new(0).parse_all(component).map_while(Result::ok) {
        match payload {
            Payload::ModuleSection { .. } => module = Module::default(),
            Payload::CodeSectionStart { range, .. } => module.code = range,
            Payload::CustomSection(section) if section.name().starts_with(".debug_") => {
                module.sections.insert(section.name(), section.data());
            }
            Payload::End(_) => {
                found.extend(std::mem::take(&mut module).frames_at(component, offsets, &allowance));
            }
            _ => {}
        }
    }
    found
}

impl Module<'_> {
    fn frames_at(
        &self,
        component: &[u8],
        offsets: &[usize],
        allowance: &Allowance,
    ) -> Vec<(usize, Vec<Frame>)> {
        let section = |id: SectionId| {
            let bytes = self.sections.get(id.name()).copied().unwrap_or_default();
            Ok::<_, Error>(Metered::new(bytes, allowance))
        };
        let mut offsets = offsets.iter().filter(|offset| self.code.contains(offset)).peekable();
        let context = offsets.peek().map(|_| Dwarf::load(section).and_then(Context::from_dwarf));
        let Some(Ok(context)) = context else { return Vec::new() };
        let resolve = |&offset: &usize| {
            let at = |offset: usize| own_frames(&context, (offset - self.code.start) as u64);
            let has_line = |frames: &Vec<Frame>| frames.first().is_some_and(|it| it.line.is_some());
            let in_loop = loop_body(component, offset).into_iter().filter_map(at).find(has_line);
            Some((offset, in_loop.or_else(|| at(offset))?))
        };
        offsets.filter_map(resolve).collect()
    }
}

/// The offsets of the first instructions in the loop at `offset`, if one begins there.
///
/// Fuel and time are checked at a `loop`, which DWARF counts to whatever code comes before it.
fn loop_body(component: &[u8], offset: usize) -> Vec<usize> {
    let code = BinaryReader::new(component.get(offset..).unwrap_or_default(), offset);
    let mut instructions =
        OperatorsReader::new(code).into_iter_with_offsets().map_while(Result::ok);
    if !matches!(instructions.next(), Some((Operator::Loop { .. }, _))) {
        return Vec::new();
    }
    let body = instructions.take_while(|(instruction, _)| !matches!(instruction, Operator::End));
    body.map(|(_, offset)| offset).take(MOST_IN_LOOP).collect()
}

fn own_frames(context: &Context<Metered<'_>>, address: u64) -> Option<Vec<Frame>> {
    let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
    let compiled_in = unit.comp_dir.as_ref().and_then(|dir| dir.to_string_lossy().ok());
    let mut inlined = context.find_frames(address).skip_all_loads().ok()?;
    let mut frames = Vec::new();
    while frames.len() < MOST_INLINED
        && let Some(addr2line::Frame { function, location, .. }) = inlined.next().ok()?
    {
        frames.push(Frame {
            function: names::demangled(&function?.raw_name().ok()?),
            file: location.as_ref().and_then(|location| location.file).map(names::short),
            line: location.and_then(|location| location.line),
        });
    }
    if frames.is_empty() {
        return None;
    }
    frames.retain(|frame| !names::is_toolchain(frame));
    if let Some(compiled_in) = compiled_in {
        for file in frames.iter_mut().filter_map(|frame| frame.file.as_mut()) {
            *file = names::relative(file, &compiled_in).to_owned();
        }
    }
    Some(frames)
}
