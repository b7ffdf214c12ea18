//! Gets a standard plugin's manifest at build time, by calling its `describe` in an interpreter.
//!
//! wasmtime would have to be built a second time for this. The interpreter knows no components, so
//! it runs the core module inside, and the result is read from memory as the canonical ABI lays out
//! the records of `wit/plugin.wit`.

use std::error::Error;

use serde_json::{Value, json};
use wasmi::{Engine, Extern, Func, Instance, Module, Store, Val};
use wasmparser::{Parser, Payload};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const DESCRIBE: &str = "planhost:plugin/actions@1.0.0#describe";

pub fn manifest(component: &[u8]) -> Result<Value> {
    let engine = Engine::default();
    let module = main_module(&engine, component)?;
    let mut store = Store::new(&engine, ());
    let instance = instantiate(&mut store, &module)?;
    let address = instance.get_typed_func::<(), u32>(&store, DESCRIBE)?.call(&mut store, ())?;
    let memory = instance.get_memory(&store, "memory").ok_or("it exports no memory")?;
    Reader { memory: memory.data(&store), at: address as usize }.manifest()
}

fn main_module(engine: &Engine, component: &[u8]) -> Result<Module> {
    for payload in Parser::new(0).parse_all(component) {
        if let Payload::ModuleSection { unchecked_range, .. } = payload? {
            let module = Module::new(engine, &component[unchecked_range])?;
            if module.get_export(DESCRIBE).is_some() {
                return Ok(module);
            }
        }
    }
    Err(format!("no module exports `{DESCRIBE}`").into())
}

/// Every import fails, except those that seed hash maps, which give zeros.
fn instantiate(store: &mut Store<()>, module: &Module) -> Result<Instance> {
    let mut imports = Vec::new();
    for import in module.imports() {
        let name = format!("{}#{}", import.module(), import.name());
        let ty = import.ty().func().ok_or_else(|| format!("`{name}` is not a function"))?;
        let zeros: Vec<_> = ty.results().iter().copied().map(Val::default_for_ty).collect();
        imports.push(Extern::Func(Func::new(&mut *store, ty.clone(), move |_, _, results| {
            if !name.contains("random") {
                return Err(wasmi::Error::new(format!("`describe` called `{name}`")));
            }
            results.clone_from_slice(&zeros);
            Ok(())
        })));
    }
    Ok(Instance::new(store, module, &imports)?)
}

/// Reads fields in their order. In these records, each takes one or two words of four bytes.
struct Reader<'a> {
    memory: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn manifest(&mut self) -> Result<Value> {
        Ok(json!({
            "name": self.text()?,
            "version": self.text()?,
            "description": self.text()?,
            "actions": self.list(Self::action)?,
            "capabilities": self.list(Self::capability)?,
            "annotations": self.list(Self::annotation)?,
        }))
    }

    fn action(&mut self) -> Result<Value> {
        let effects = ["pure", "read", "write"];
        Ok(json!({
            "name": self.text()?,
            "description": self.text()?,
            "inputs": self.list(Self::port)?,
            "outputs": self.list(Self::port)?,
            "effect": effects.get(self.padded_byte()?).ok_or("an effect is unknown")?,
            "annotations": self.list(Self::annotation)?,
        }))
    }

    fn port(&mut self) -> Result<Value> {
        Ok(json!({
            "name": self.text()?,
            "description": self.text()?,
            "schema": self.text()?,
            "required": self.padded_byte()? != 0,
        }))
    }

    fn capability(&mut self) -> Result<Value> {
        Ok(json!({"kind": self.text()?, "target": self.text()?}))
    }

    fn annotation(&mut self) -> Result<Value> {
        Ok(json!([self.text()?, self.text()?]))
    }

    fn list(&mut self, element: fn(&mut Self) -> Result<Value>) -> Result<Vec<Value>> {
        let (at, count) = (self.word()?, self.word()?);
        let mut elements = Self { memory: self.memory, at };
        (0..count).map(|_| element(&mut elements)).collect()
    }

    fn text(&mut self) -> Result<String> {
        let (at, length) = (self.word()?, self.word()?);
        Ok(str::from_utf8(self.bytes(at, length)?)?.to_owned())
    }

    fn padded_byte(&mut self) -> Result<usize> {
        Ok(self.word()? & 0xff)
    }

    fn word(&mut self) -> Result<usize> {
        let word = u32::from_le_bytes(self.bytes(self.at, 4)?.try_into()?);
        self.at += 4;
        Ok(word as usize)
    }

    fn bytes(&self, at: usize, length: usize) -> Result<&[u8]> {
        Ok(self.memory.get(at..at + length).ok_or("its manifest lies outside its memory")?)
    }
}
