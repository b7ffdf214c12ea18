//! A plugin with any manifest, small enough to compile at once in every test's own cache.

/// Each of its actions gives the output `version`.
#[derive(Clone, Copy)]
pub struct Tracker {
    pub name: &'static str,
    pub version: &'static str,
    pub description: &'static str,
    /// Each with its effect and its required inputs.
    pub actions: &'static [(&'static str, u32, &'static [&'static str])],
    pub requests: &'static [(&'static str, &'static str)],
}

const PURE: u32 = 0;
const READ: u32 = 1;
const WRITE: u32 = 2;

pub const V1: Tracker = Tracker {
    name: "tracker",
    version: "1.0",
    description: "Tracks issues.",
    actions: &[
        ("version", PURE, &[]),
        ("find", READ, &["query"]),
        ("open", READ, &["id"]),
        ("close", WRITE, &["id"]),
    ],
    requests: &[("http", "*")],
};

pub const V2: Tracker = Tracker {
    version: "2.0",
    actions: &[
        ("version", PURE, &[]),
        ("find", READ, &["query", "project"]),
        ("open", WRITE, &["id"]),
        ("purge", WRITE, &[]),
    ],
    requests: &[("http", "*"), ("write-dir", "*")],
    ..V1
};

/// A guest's memory, laid out as the canonical ABI has it. A string or a list is its address and length.
#[derive(Default)]
struct Memory(Vec<u8>);

impl Memory {
    fn put(&mut self, bytes: &[u8]) -> u32 {
        let address = self.0.len().next_multiple_of(4);
        self.0.resize(address, 0);
        self.0.extend(bytes);
        address as u32
    }

    fn texts(&mut self, texts: &[&str]) -> Vec<u32> {
        texts.iter().flat_map(|text| [self.put(text.as_bytes()), text.len() as u32]).collect()
    }

    fn list(&mut self, records: &[Vec<u32>]) -> Vec<u32> {
        let bytes: Vec<u8> = records.concat().into_iter().flat_map(u32::to_le_bytes).collect();
        vec![self.put(&bytes), records.len() as u32]
    }

    fn ports(&mut self, names: &[&str]) -> Vec<u32> {
        let port =
            |name: &&str| [self.texts(&[name, "", r#"{"type": "string"}"#]), vec![1]].concat();
        let ports: Vec<_> = names.iter().map(port).collect();
        self.list(&ports)
    }
}

impl Tracker {
    pub fn bytes(self) -> Vec<u8> {
        let mut memory = Memory::default();
        let mut actions = Vec::new();
        for (name, effect, inputs) in self.actions {
            let head = memory.texts(&[name, self.description]);
            let ports = [memory.ports(inputs), memory.ports(&["version"])].concat();
            actions.push([head, ports, vec![*effect, 0, 0]].concat());
        }
        let requests: Vec<_> =
            self.requests.iter().map(|(kind, target)| memory.texts(&[kind, target])).collect();
        let head = memory.texts(&[self.name, self.version, self.description]);
        let manifest = [head, memory.list(&actions), memory.list(&requests), vec![0, 0]].concat();
        let manifest = memory.list(&[manifest])[0];

        let output = [memory.texts(&["version"]), vec![0], memory.texts(&[self.version])].concat();
        let success = [vec![0], memory.list(&[output])].concat();
        let success = memory.list(&[success])[0];

        let data: String = memory.0.iter().map(|byte| format!("\\{byte:02x}")).collect();
        let module = format!(
            r#"(memory (export "memory") 1)
            (data (i32.const 0) "{data}")
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 32768)
            (func (export "describe") (result i32) i32.const {manifest})
            (func (export "invoke") (param i32 i32 i32 i32) (result i32) i32.const {success})
            (func (export "cleanup") (param i32 i32) (result i32) i32.const {success})"#
        );
        let component = include_str!("../containment/tiny.wat").replace(";; MODULE", &module);
        wat::parse_str(component).unwrap()
    }

    pub fn sha256(self) -> String {
        super::sha256(self.bytes())
    }
}
