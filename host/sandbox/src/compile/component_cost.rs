//! The most that compiling a whole component is expected to take.

use wasmparser::{
    ComponentAlias, ComponentExternalKind, ComponentInstance, ComponentOuterAliasKind,
    ComponentTypeRef, Parser, Payload, ValidPayload, Validator, WasmFeatures,
};

use super::function_cost::{Cost, KIB, SECONDS_PER_BYTE, Shape};

/// Kept until the end for each function, type and adapter: its records and trampolines.
const BYTES_PER_ITEM: f64 = 20.0 * KIB;
/// The part of a function's working memory that stays, as machine code and its tables.
const KEPT_SHARE: f64 = 1.0 / 32.0;
/// What one byte of a declaration becomes once it is parsed.
const BYTES_PER_DECLARED_BYTE: f64 = 128.0;
/// Data is copied into an image, then into the output.
const COPIES_OF_DATA: f64 = 4.0;
/// wasmtime fills the gaps in a memory's or table's image up to this size.
const MAX_IMAGE_BYTES: f64 = 16.0 * KIB * KIB;

pub(super) struct ComponentCost {
    /// Held until the end.
    kept: f64,
    /// The working memory of each function, largest first.
    working: Vec<f64>,
    /// The longest time in which the compiler cannot be stopped.
    pub longest_seconds: f64,
}

impl ComponentCost {
    pub fn bytes_with(&self, threads: usize) -> f64 {
        self.kept + self.working.iter().take(threads).sum::<f64>()
    }
}

/// Validates the component on the way. Stops early once it needs more than `max_bytes`.
pub(super) fn estimate(bytes: &[u8], max_bytes: f64) -> wasmparser::Result<ComponentCost> {
    // Which features are allowed is for wasmtime to say.
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let mut totals = Totals { kept: bytes.len() as f64 * COPIES_OF_DATA, ..Totals::default() };
    let mut nesting = Nesting::default();
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload?;
        if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
            let mut validator = function.into_validator(Default::default());
            totals.add_function(&Shape::of(&mut validator, &body, max_bytes)?);
        }
        totals.add_section(&payload)?;
        nesting.add_section(&payload)?;
        if totals.kept.max(totals.worst.bytes) > max_bytes {
            break;
        }
    }
    totals.working.sort_by(|a, b| b.total_cmp(a));
    let inlined = nesting.inlined_bytes();
    Ok(ComponentCost {
        kept: totals.kept + inlined,
        working: totals.working,
        longest_seconds: totals.worst.seconds + inlined * SECONDS_PER_BYTE,
    })
}

/// The cost of the core modules.
#[derive(Default)]
struct Totals {
    kept: f64,
    /// The working memory of each function.
    working: Vec<f64>,
    worst: Cost,
}

impl Totals {
    fn add_function(&mut self, shape: &Shape) {
        let cost = shape.cost();
        self.kept += BYTES_PER_ITEM + shape.weight * KIB * KEPT_SHARE;
        self.working.push(cost.bytes);
        self.worst.bytes = self.worst.bytes.max(cost.bytes);
        self.worst.seconds = self.worst.seconds.max(cost.seconds);
    }

    fn add_section(&mut self, payload: &Payload) -> wasmparser::Result<()> {
        let length = section_length(payload);
        match payload {
            Payload::TypeSection(types) => {
                self.kept +=
                    f64::from(types.count()) * BYTES_PER_ITEM + length * BYTES_PER_DECLARED_BYTE;
            }
            Payload::ImportSection(_) | Payload::ExportSection(_) => {
                self.kept += length * BYTES_PER_DECLARED_BYTE
            }
            // These may be compiled into a function that sets up an instance.
            Payload::GlobalSection(_) => self.add_function(&Shape::straight(length * 2.0)),
            Payload::ElementSection(segments) => self
                .add_function(&Shape::straight(length * 4.0 + f64::from(segments.count()) * 96.0)),
            Payload::DataSection(segments) => {
                self.add_function(&Shape::straight(f64::from(segments.count()) * 64.0))
            }
            Payload::MemorySection(memories) => {
                for memory in memories.clone() {
                    self.add_image(memory?.initial as f64 * 64.0 * KIB);
                }
            }
            Payload::TableSection(tables) => {
                for table in tables.clone() {
                    self.add_image(table?.ty.initial as f64 * 8.0);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_image(&mut self, bytes: f64) {
        self.kept += bytes.min(MAX_IMAGE_BYTES) * COPIES_OF_DATA;
    }
}

/// wasmtime copies an inner component once for each instance of it, which can double with each level.
#[derive(Default)]
struct Nesting {
    /// The components and the module that are being read, outermost first.
    open: Vec<Level>,
    root: Inlined,
    most_imports: f64,
}

#[derive(Default)]
struct Level {
    is_component: bool,
    inlined: Inlined,
    /// The components that it defines, by index.
    children: Vec<Inlined>,
    /// It also imports, exports or aliases components, so an index no longer tells which one is meant.
    has_indirect_components: bool,
}

/// What one instance of a component comes to.
#[derive(Clone, Copy, Default)]
struct Inlined {
    bytes: f64,
    core_instances: f64,
}

impl Nesting {
    fn inlined_bytes(&self) -> f64 {
        self.root.bytes + self.root.core_instances * self.most_imports * BYTES_PER_DECLARED_BYTE
    }

    fn add_section(&mut self, payload: &Payload) -> wasmparser::Result<()> {
        match payload {
            Payload::Version { encoding, .. } => {
                let is_component = *encoding == wasmparser::Encoding::Component;
                self.open.push(Level { is_component, ..Level::default() });
            }
            Payload::End(_) => match (self.open.pop(), self.open.last_mut()) {
                (Some(ended), Some(parent)) if ended.is_component => {
                    parent.children.push(ended.inlined)
                }
                (Some(ended), None) => self.root = ended.inlined,
                _ => {}
            },
            Payload::ImportSection(_) => {
                self.most_imports = self.most_imports.max(section_length(payload))
            }
            Payload::ModuleSection { .. }
            | Payload::ComponentSection { .. }
            | Payload::CustomSection(_) => {}
            _ => {
                if let Some(level) = self.open.last_mut().filter(|level| level.is_component) {
                    level.add_section(payload)?;
                }
            }
        }
        Ok(())
    }
}

impl Level {
    fn add_section(&mut self, payload: &Payload) -> wasmparser::Result<()> {
        self.inlined.bytes += section_length(payload) * BYTES_PER_DECLARED_BYTE;
        self.has_indirect_components |= names_a_component(payload);
        match payload {
            Payload::InstanceSection(instances) => {
                let is_of_a_module =
                    |instance: &_| matches!(instance, Ok(wasmparser::Instance::Instantiate { .. }));
                self.inlined.core_instances +=
                    instances.clone().into_iter().filter(is_of_a_module).count() as f64;
            }
            Payload::ComponentCanonicalSection(functions) => {
                self.inlined.bytes += f64::from(functions.count()) * BYTES_PER_ITEM
            }
            Payload::ComponentInstanceSection(instances) => {
                for instance in instances.clone() {
                    if let ComponentInstance::Instantiate { component_index, .. } = instance? {
                        self.instantiate(component_index);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn instantiate(&mut self, index: u32) {
        match self.children.get(index as usize) {
            Some(child) if !self.has_indirect_components => {
                self.inlined.bytes += child.bytes;
                self.inlined.core_instances += child.core_instances;
            }
            _ => self.inlined.bytes = f64::INFINITY,
        }
    }
}

/// Whether a validated section gives a component an index without defining it.
fn names_a_component(payload: &Payload) -> bool {
    match payload {
        Payload::ComponentImportSection(imports) => imports
            .clone()
            .into_iter()
            .flatten()
            .any(|import| matches!(import.ty, ComponentTypeRef::Component(_))),
        Payload::ComponentExportSection(exports) => exports
            .clone()
            .into_iter()
            .flatten()
            .any(|export| export.kind == ComponentExternalKind::Component),
        Payload::ComponentAliasSection(aliases) => {
            aliases.clone().into_iter().flatten().any(|alias| {
                matches!(
                    alias,
                    ComponentAlias::InstanceExport { kind: ComponentExternalKind::Component, .. }
                        | ComponentAlias::Outer { kind: ComponentOuterAliasKind::Component, .. }
                )
            })
        }
        _ => false,
    }
}

fn section_length(payload: &Payload) -> f64 {
    payload.as_section().map_or(0.0, |(_, range)| range.len() as f64)
}
