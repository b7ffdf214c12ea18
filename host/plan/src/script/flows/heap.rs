//! Objects, and the cells that hold all that is ever put into them.

use foldhash::{HashMap, HashSet};
use ruff_text_size::TextRange;

use super::Tracer;
use super::kinds::{Address, Fact, Kind, Part};
use super::values::{ContextId, Key, ObjectId, Objects, Value};
use crate::flow::graph::Node;

pub(super) type CellId = usize;

/// The parts of data that lie deeper than this are not told apart.
const MAX_DATA_DEPTH: u8 = 6;

pub(super) struct Object<'a> {
    pub kind: Kind<'a>,
    /// The object that it was made with: itself, or the top of its data.
    root: ObjectId,
    /// Of data: what stands for its parts that have no object of their own.
    other_parts: Option<ObjectId>,
    /// When this pass first made it, or 0.
    born: u32,
    first_cell: CellId,
    first_node: Node,
    /// The keys that have been written, with `None` for the rest.
    written: Vec<Option<Key<'a>>>,
    is_listed: bool,
    /// Whether a variable or an object holds it, so that it can be used more than once.
    is_kept: bool,
    /// Whether using it runs the script's code, or swallows an exception.
    pub runs_code: bool,
}

/// What makes an object.
#[derive(PartialEq, Eq, Hash)]
enum Maker {
    Code(ContextId, TextRange),

    /// Its kind says all.
    Kind,
}

struct Cell {
    value: Value,
    is_read: bool,
    is_written: bool,
}

#[derive(Default)]
pub(super) struct Heap<'a> {
    objects: Vec<Object<'a>>,
    cells: Vec<Cell>,
    object_places: HashMap<(Maker, Kind<'a>), ObjectId>,
    cell_places: HashMap<Address<'a>, CellId>,
    /// The parts of data that have been made.
    opened: HashSet<(ObjectId, Option<Key<'a>>)>,
    /// For each fact: whether it holds, and whether this pass has gone by its not holding.
    facts: [(bool, bool); 5],
    /// Whether this pass has read something that it then added to.
    pub has_grown: bool,
}

impl Object<'_> {
    /// What decides how many parts it has, and whether it is true.
    pub fn size(&self) -> Node {
        self.first_node
    }

    /// All that it holds, at any depth.
    pub fn whole(&self) -> Node {
        self.first_node.plus(1)
    }

    /// What decides when it is used, how far, and with what.
    pub fn demand(&self) -> Node {
        self.first_node.plus(2)
    }

    /// Its demand, if one use can tell of another.
    pub fn state(&self) -> Node {
        self.first_node.plus(3)
    }

    pub fn is_stateful(&self) -> bool {
        matches!(self.kind, Kind::Stateful | Kind::Awaitable)
    }
}

impl<'a> std::ops::Index<ObjectId> for Heap<'a> {
    type Output = Object<'a>;

    fn index(&self, object: ObjectId) -> &Object<'a> {
        &self.objects[object as usize]
    }
}

impl<'a> Heap<'a> {
    pub fn start_pass(&mut self) {
        for object in &mut self.objects {
            (object.born, object.is_listed) = (0, false);
        }
        self.cells.iter_mut().for_each(|cell| cell.is_read = false);
        self.facts.iter_mut().for_each(|(_, was_denied)| *was_denied = false);
    }

    pub fn holds(&mut self, fact: Fact) -> bool {
        let (holds, was_denied) = &mut self.facts[fact as usize];
        *was_denied |= !*holds;
        *holds
    }

    pub fn learn(&mut self, fact: Fact) {
        let (holds, was_denied) = &mut self.facts[fact as usize];
        self.has_grown |= *was_denied;
        *holds = true;
    }

    pub fn born(&self, object: ObjectId) -> u32 {
        match self[object].kind {
            Kind::Bound(function, receiver) => match [function, receiver].map(|it| self.born(it)) {
                [0, _] | [_, 0] => 0,
                [one, other] => one.max(other),
            },
            Kind::Method(_, Some(receiver)) => self.born(receiver),
            _ => self[self[object].root].born,
        }
    }

    pub fn part(&self, object: ObjectId, part: Part) -> CellId {
        self[object].first_cell + part as usize
    }

    pub fn node(&self, cell: CellId) -> Node {
        self.cells[cell].value.node
    }

    pub fn get(&mut self, cell: CellId) -> Value {
        self.cells[cell].is_read = true;
        self.cells[cell].value.clone()
    }

    pub fn get_part(&mut self, object: ObjectId, part: Part) -> Value {
        self.get(self.part(object, part))
    }

    /// Adds objects to a cell, without an edge and without keeping them.
    pub fn add_objects(&mut self, cell: CellId, objects: &[ObjectId]) {
        let cell = &mut self.cells[cell];
        self.has_grown |= cell.value.objects.include(objects) && cell.is_read;
    }

    pub fn written_keys(&mut self, object: ObjectId) -> Vec<Option<Key<'a>>> {
        self.objects[object as usize].is_listed = true;
        self[object].written.clone()
    }

    pub fn keep(&mut self, objects: &[ObjectId]) {
        for &object in objects {
            if self[object].is_stateful() {
                self.objects[object as usize].is_kept = true;
            }
        }
    }

    /// Lets `data` itself stand for those of its parts that have no object yet.
    pub fn close_data(&mut self, data: ObjectId) {
        let object = &mut self.objects[data as usize];
        if let Kind::Data(_) = object.kind {
            object.other_parts.get_or_insert(data);
        }
    }

    pub fn set_runs_code(&mut self, object: ObjectId) {
        self.objects[object as usize].runs_code = true;
    }
}

impl<'a> Tracer<'a> {
    /// The object of this kind that the current code makes.
    pub(super) fn make(&mut self, kind: Kind<'a>) -> ObjectId {
        self.object(Maker::Code(self.frame.context, self.at), kind)
    }

    /// The one object of this kind that is there from the start, as a value.
    pub(super) fn constant(&mut self, kind: Kind<'a>) -> Value {
        Value::object(Node::CLEAN, self.object(Maker::Kind, kind))
    }

    pub(super) fn new_data(&mut self, node: Node) -> Value {
        Value::object(node, self.make(Kind::Data(0)))
    }

    /// Makes the part of `data` under `key`, or one that stands for those that no key has named yet.
    /// Whoever has read all parts before holds what stands for this one, so no pass is repeated.
    pub(super) fn open_data(&mut self, data: ObjectId, key: Option<Key<'a>>) {
        let Kind::Data(depth) = self.heap[data].kind else { return };
        if !self.heap.opened.insert((data, key)) {
            return;
        }
        let part = match self.heap[data].other_parts {
            Some(others) => others,
            None if depth == MAX_DATA_DEPTH => data,
            None => self.new_object(Kind::Data(depth + 1), Some(self.heap[data].root)),
        };
        if key.is_none() {
            self.heap.objects[data as usize].other_parts = Some(part);
        }
        let field = key.map(|key| self.cell(Address::Field(data, key)));
        let others = [Part::All, Part::Link].map(|it| self.heap.part(data, it));
        for cell in field.into_iter().chain(others) {
            self.heap.cells[cell].value.objects.insert(part);
        }
    }

    fn object(&mut self, maker: Maker, kind: Kind<'a>) -> ObjectId {
        let next = self.heap.objects.len() as ObjectId;
        let is_global = maker == Maker::Kind;
        let id = *self.heap.object_places.entry((maker, kind)).or_insert(next);
        if id == next {
            self.new_object(kind, None);
        }
        if self.heap[id].born == 0 {
            self.heap.objects[id as usize].born = if is_global { 1 } else { self.control.tick() };
        }
        id
    }

    fn new_object(&mut self, kind: Kind<'a>, root: Option<ObjectId>) -> ObjectId {
        let (id, first_cell) = (self.heap.objects.len() as ObjectId, self.new_cell());
        for _ in 0..Part::Link as usize {
            self.new_cell();
        }
        self.work += 8;
        self.heap.objects.push(Object {
            kind,
            root: root.unwrap_or(id),
            other_parts: None,
            born: 0,
            first_cell,
            first_node: self.graph.net.nodes(4),
            written: Vec::new(),
            is_listed: false,
            is_kept: false,
            runs_code: false,
        });
        id
    }

    fn new_cell(&mut self) -> CellId {
        let value = Value::scalar(self.graph.net.node());
        self.heap.cells.push(Cell { value, is_read: false, is_written: false });
        self.heap.cells.len() - 1
    }

    pub(super) fn cell(&mut self, address: Address<'a>) -> CellId {
        let next = self.heap.cells.len();
        let cell = *self.heap.cell_places.entry(address).or_insert(next);
        if cell == next { self.new_cell() } else { cell }
    }

    pub(super) fn get(&mut self, address: Address<'a>) -> Value {
        let cell = self.cell(address);
        self.heap.get(cell)
    }

    pub(super) fn add(&mut self, cell: CellId, value: &Value) {
        self.work += value.objects.len();
        self.edge(value.node, self.heap.node(cell));
        self.heap.cells[cell].is_written = true;
        self.heap.add_objects(cell, &value.objects);
        self.heap.keep(&value.objects);
    }

    pub(super) fn add_part(&mut self, object: ObjectId, part: Part, value: &Value) {
        self.add(self.heap.part(object, part), value);
        if value.objects.iter().any(|it| self.heap[*it].is_stateful()) {
            self.heap.learn(Fact::HoldsState);
        }
    }

    /// Puts `value` under `key`, with no regard to conditions: as is right for a new object.
    pub(super) fn fill(&mut self, object: ObjectId, key: Option<Key<'a>>, value: &Value) {
        let cell = match key {
            Some(key) => self.cell(Address::Field(object, key)),
            None => self.heap.part(object, Part::Rest),
        };
        if !self.heap.cells[cell].is_written {
            let object = &mut self.heap.objects[object as usize];
            object.written.push(key);
            self.heap.has_grown |= object.is_listed;
        }
        self.add(cell, value);
        self.add_part(object, Part::All, value);
    }

    /// Adds the edges that follow from what each object has come to hold.
    pub(super) fn finish_heap(&mut self) {
        let Heap { objects, cells, .. } = &self.heap;
        let mut kept: Vec<usize> = (0..objects.len()).filter(|it| objects[*it].is_kept).collect();
        let mut seen: Objects = kept.iter().map(|it| *it as ObjectId).collect();
        let net = &mut self.graph.net;
        while let Some(object) = kept.pop().map(|it| &objects[it]) {
            let part = |part: Part| &cells[object.first_cell + part as usize].value;
            net.edge(object.demand(), object.state());
            for changed in [object.size(), part(Part::Rest).node, part(Part::All).node] {
                net.edge(object.state(), changed);
            }
            let drawn_on = part(Part::Link).objects.iter().filter(|it| seen.insert(**it));
            kept.extend(drawn_on.map(|it| *it as usize));
        }
        for object in objects {
            net.edge(object.size(), object.whole());
            for part in [Part::All, Part::Keys, Part::Link] {
                let cell = &cells[object.first_cell + part as usize];
                if cell.is_written {
                    net.edge(cell.value.node, object.whole());
                }
                if !matches!((part, object.kind), (Part::Link, Kind::Data(_))) {
                    for held in cell.value.objects.iter() {
                        net.edge(objects[*held as usize].whole(), object.whole());
                    }
                }
            }
        }
    }
}
