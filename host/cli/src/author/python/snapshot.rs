//! Takes the memory out of the base component after a call, and puts it into a copy.
//!
//! Memory is all of the state that a call changes: once it has returned, the globals and tables are as before.
//! So the code of every plugin is the base's, byte for byte, and the host need not compile it again.

use anyhow::Context as _;
use wasm_encoder::{
    BlockType, ConstExpr, DataSection, Encode as _, Function, MemArg, Section as _, SectionId,
    ValType,
};
use wasmparser::{BinaryReader, FunctionSectionReader, ImportSectionReader, TypeRef};

const HEADER_BYTES: usize = 8;
const CORE_MODULE: u8 = wasm_encoder::ComponentSectionId::CoreModule as u8;
const FUNCTION_EXPORT: u8 = 0;
const PAGE_BITS: i32 = 16;
/// Zeros are left out in blocks of this size. Smaller blocks would save little, and make many more segments.
const BLOCK: usize = 512;

/// The core functions that componentize-py exports for `invoke`, and for running any export's Python.
const INVOKE: &str = "planhost:plugin/actions@1.0.0#invoke";
const CALL_PYTHON: &str = "wit_dylib_export_call";
/// These make WASI's libraries forget their handles, which would mean nothing to the next host.
const FORGET_HANDLES: [&str; 2] = ["reset_adapter_state", "__wasilibc_reset_preopens"];

/// A copy whose `invoke` returns all of the memory, wherever its first output would be empty.
pub fn instrument(base: &[u8]) -> anyhow::Result<Vec<u8>> {
    edit_modules(base, |module| {
        module.wrap(INVOKE, |invoke, _| Ok(return_memory(invoke)))?;
        module.wrap(CALL_PYTHON, forget_handles)
    })
}

/// A copy that starts with this memory.
pub fn with_memory(base: &[u8], memory: &[u8]) -> anyhow::Result<Vec<u8>> {
    edit_modules(base, |module| {
        if module.find(SectionId::Memory).is_none() {
            return Ok(());
        }
        // One memory, with no maximum.
        let mut limits = vec![1, 0];
        (memory.len() >> PAGE_BITS).encode(&mut limits);
        *module.section(SectionId::Memory)? = limits;

        let blocks: Vec<_> = memory.chunks(BLOCK).map(|block| block != [0; BLOCK]).collect();
        let (mut data, mut start) = (DataSection::new(), 0);
        for run in blocks.chunk_by(|one, next| one == next) {
            let end = memory.len().min(start + run.len() * BLOCK);
            if run[0] {
                data.active(
                    0,
                    &ConstExpr::i32_const(i32::try_from(start)?),
                    memory[start..end].iter().copied(),
                );
            }
            start = end;
        }
        let mut section = vec![0; HEADER_BYTES];
        data.append_to(&mut section);
        *module.section(SectionId::Data)? =
            std::mem::take(Binary::read(&section)?.section(SectionId::Data)?);
        Ok(())
    })
}

fn return_memory(invoke: u32) -> Function {
    // The canonical layout of `result<list<tuple<string, value>>, failure>`.
    let at = |offset| MemArg { offset, align: 0, memory_index: 0 };
    let (is_failure, list, value_start, value_length) = (at(0), at(4), at(12), at(16));
    let (result, output) = (4, 5);

    let mut function = Function::new([(2, ValType::I32)]);
    let code = &mut function.instructions();
    code.local_get(0).local_get(1).local_get(2).local_get(3).call(invoke).local_set(result);
    code.block(BlockType::Empty);
    code.local_get(result).i32_load8_u(is_failure).br_if(0);
    code.local_get(result).i32_load(list).local_tee(output).i32_load(value_length).br_if(0);
    code.local_get(output).i32_const(0).i32_store(value_start);
    code.local_get(output).memory_size(0).i32_const(PAGE_BITS).i32_shl().i32_store(value_length);
    code.end().local_get(result).end();
    function
}

fn forget_handles(call_python: u32, imports: &[String]) -> anyhow::Result<Function> {
    let mut function = Function::new([]);
    let code = &mut function.instructions();
    code.local_get(0).local_get(1).call(call_python);
    for name in FORGET_HANDLES {
        let index = imports.iter().position(|import| import == name);
        code.call(index.with_context(|| format!("it does not import `{name}`"))?.try_into()?);
    }
    code.end();
    Ok(function)
}

fn edit_modules(
    component: &[u8],
    edit: impl Fn(&mut Binary) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<u8>> {
    let edited = || {
        let mut component = Binary::read(component)?;
        for (_, bytes) in component.sections.iter_mut().filter(|(id, _)| *id == CORE_MODULE) {
            let mut module = Binary::read(bytes)?;
            edit(&mut module)?;
            *bytes = module.finish();
        }
        anyhow::Ok(component.finish())
    };
    edited().context("the Python in planhost's cache is damaged; remove the cache's `kits` folder")
}

/// A component or a module, as its sections' ids and contents.
struct Binary {
    header: Vec<u8>,
    sections: Vec<(u8, Vec<u8>)>,
}

impl Binary {
    fn read(bytes: &[u8]) -> anyhow::Result<Self> {
        let mut reader = BinaryReader::new(bytes, 0);
        let mut binary =
            Self { header: reader.read_bytes(HEADER_BYTES)?.to_vec(), sections: Vec::new() };
        while !reader.eof() {
            let (id, length) = (reader.read_u8()?, reader.read_var_u32()?);
            binary.sections.push((id, reader.read_bytes(length.try_into()?)?.to_vec()));
        }
        Ok(binary)
    }

    fn finish(self) -> Vec<u8> {
        let mut bytes = self.header;
        for (id, contents) in self.sections {
            bytes.push(id);
            contents.as_slice().encode(&mut bytes);
        }
        bytes
    }

    fn find(&mut self, wanted: SectionId) -> Option<&mut Vec<u8>> {
        self.sections
            .iter_mut()
            .find(|(id, _)| *id == u8::from(wanted))
            .map(|(_, contents)| contents)
    }

    fn section(&mut self, id: SectionId) -> anyhow::Result<&mut Vec<u8>> {
        self.find(id).with_context(|| format!("it has no {id:?} section"))
    }

    /// If the module exports a function under `name`, exports a new one of the same type in its place.
    /// `wrapper` gets the old one's index, and the names of the imported functions.
    fn wrap(
        &mut self,
        name: &str,
        wrapper: impl Fn(u32, &[String]) -> anyhow::Result<Function>,
    ) -> anyhow::Result<()> {
        let Some((position, old)) = self.exported(name)? else { return Ok(()) };
        let mut imports = Vec::new();
        let listed =
            ImportSectionReader::new(BinaryReader::new(self.section(SectionId::Import)?, 0))?;
        for import in listed.into_imports() {
            let import = import?;
            if matches!(import.ty, TypeRef::Func(_)) {
                imports.push(import.name.to_owned());
            }
        }
        let types =
            FunctionSectionReader::new(BinaryReader::new(self.section(SectionId::Function)?, 0))?;
        let types = types.into_iter().collect::<Result<Vec<u32>, _>>()?;
        let own = usize::try_from(old)?.checked_sub(imports.len());
        let ty = own.and_then(|own| types.get(own)).context("it exports an import")?;

        let mut new = Vec::new();
        (imports.len() + types.len()).encode(&mut new);
        self.section(SectionId::Export)?.splice(position, new);
        self.push(SectionId::Function, ty)?;
        self.push(SectionId::Code, &wrapper(old, &imports)?)
    }

    /// The index of the function that is exported under this name, and where the export section says so.
    fn exported(&mut self, name: &str) -> anyhow::Result<Option<(std::ops::Range<usize>, u32)>> {
        let Some(exports) = self.find(SectionId::Export) else { return Ok(None) };
        let mut reader = BinaryReader::new(exports, 0);
        for _ in 0..reader.read_var_u32()? {
            let is_wanted = (reader.read_string()?, reader.read_u8()?) == (name, FUNCTION_EXPORT);
            let (start, index) = (reader.current_position(), reader.read_var_u32()?);
            if is_wanted {
                return Ok(Some((start..reader.current_position(), index)));
            }
        }
        Ok(None)
    }

    /// Adds an item to a section that is a list.
    fn push(&mut self, id: SectionId, item: &impl wasm_encoder::Encode) -> anyhow::Result<()> {
        let section = self.section(id)?;
        let mut reader = BinaryReader::new(section, 0);
        let mut count = Vec::new();
        (reader.read_var_u32()? + 1).encode(&mut count);
        let old_count = ..reader.current_position();
        section.splice(old_count, count);
        item.encode(section);
        Ok(())
    }
}
