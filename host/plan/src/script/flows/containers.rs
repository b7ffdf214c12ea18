//! Reading, changing and copying lists, dicts and data.

use super::Tracer;
use super::kinds::{Address, Kind, Part};
use super::values::{Arguments, Key, ObjectId, Selector, Value};
use crate::flow::graph::{Node, What};

impl<'a> Tracer<'a> {
    /// `owner[…]`
    pub(super) fn item(&mut self, owner: &Value, selector: &Selector<'a>) -> Value {
        let defaults = owner.only(|it| self.heap[it].kind == Kind::DefaultDict);
        self.set_item(&defaults, selector, &Value::default());
        // As in `list[int]`.
        let classes =
            owner.only(|it| matches!(self.heap[it].kind, Kind::Library(_) | Kind::Class(_)));
        let found = self.look_up(owner, selector);
        self.either(found, &classes)
    }

    /// As `owner.get(…)`, which changes nothing.
    pub(super) fn look_up(&mut self, owner: &Value, selector: &Selector<'a>) -> Value {
        let mut found = Value::scalar(self.join([owner.node, selector.computed.node]));
        for &object in owner.objects.iter() {
            let held = self.held(object, selector.key);
            self.include(&mut found, &held);
        }
        match selector.key {
            // An index may count from the end.
            None => {
                let size = self.size(owner);
                self.with(found, size)
            }
            Some(_) if self.catcher(false).is_some() => {
                self.size(owner);
                found
            }
            Some(_) => found,
        }
    }

    /// What one object may hold under `key`.
    pub(super) fn held(&mut self, object: ObjectId, key: Option<Key<'a>>) -> Value {
        if self.is_function(object) {
            return Value::default();
        }
        self.open_data(object, key);
        let Some(key) = key else { return self.heap.get_part(object, Part::All) };
        let (field, rest) =
            (self.get(Address::Field(object, key)), self.heap.get_part(object, Part::Rest));
        self.either(field, &rest)
    }

    /// `owner[a:b]`
    pub(super) fn slice(&mut self, owner: &Value, bounds: Node) -> Value {
        let elements = self.counted_elements(owner);
        let elements = self.with(elements, bounds);
        if owner.objects.is_empty() {
            return elements;
        }
        let size = self.size(owner);
        let (size, node) = (self.join([size, bounds]), self.join([owner.node, bounds]));
        Value { node, ..self.list_of(&elements, size) }
    }

    pub(super) fn list_of(&mut self, element: &Value, count: Node) -> Value {
        let list = self.make(Kind::List);
        self.fill(list, None, element);
        self.edge(count, self.heap[list].size());
        Value::object(Node::CLEAN, list)
    }

    /// Which elements stay, and in which order, depends on all that they hold.
    pub(super) fn set_of(&mut self, iterable: &Value) -> Value {
        let element = self.counted_elements(iterable);
        let node = self.whole(&element);
        self.list_of(&Value { node, ..element }, node)
    }

    /// Calls `change` for each object of `owner` that can change, with the conditions of putting
    /// `value` into it.
    fn change(
        &mut self,
        owner: &Value,
        value: &Value,
        mut change: impl FnMut(&mut Self, ObjectId, Node),
    ) {
        let newest = self.newest(&value.objects);
        for &object in owner.objects.iter() {
            if self.heap[object].kind != Kind::Tuple && !self.is_function(object) {
                let when = self.since(self.heap.born(object), newest);
                let when = self.join([when, owner.node]);
                let when = self.label(when, self.at, What::DecidesChange);
                self.edge(when, self.heap[object].size());
                change(self, object, when);
            }
        }
    }

    /// `owner[…] = value`
    pub(super) fn set_item(&mut self, owner: &Value, selector: &Selector<'a>, value: &Value) {
        if owner.objects.is_empty() {
            return;
        }
        let both = self.either(value.clone(), &selector.computed);
        let node = self.label(both.node, self.at, What::PutInContainer);
        self.change(owner, &both, |tracer, object, when| {
            // Where an element goes may depend on how many there are.
            let is_dict = matches!(tracer.heap[object].kind, Kind::Dict | Kind::DefaultDict);
            let size = (selector.key.is_none() && !is_dict).then(|| tracer.heap[object].size());
            let node = tracer.join([node, when].into_iter().chain(size));
            tracer.fill(object, selector.key, &Value { node, ..value.clone() });
            let key = tracer.with(selector.computed.clone(), when);
            tracer.add_part(object, Part::Keys, &key);
            tracer.edge(key.node, tracer.heap[object].size());
        });
        if self.catcher(false).is_some() {
            self.size(owner);
        }
    }

    /// Adds an element at the end, which moves no other.
    pub(super) fn append(&mut self, owner: &Value, value: &Value) {
        self.set_item(owner, &Selector::default(), value);
    }

    /// Changes `owner` in any way that `value` decides, and may put that into it.
    pub(super) fn disturb(&mut self, owner: &Value, value: &Value) {
        self.set_item(owner, &Selector { key: None, computed: value.clone() }, value);
        for &object in owner.objects.iter() {
            // A list's elements may move to any position.
            if matches!(
                self.heap[object].kind,
                Kind::List | Kind::Container | Kind::Data(_) | Kind::Mixed
            ) {
                let all = self.held(object, None);
                let node = self.join([all.node, self.heap[object].size()]);
                self.fill(object, None, &Value { node, ..all });
            }
        }
    }

    /// `del owner[…]`
    pub(super) fn remove(&mut self, owner: &Value, selector: &Selector<'a>) {
        let found = self.look_up(owner, selector);
        self.may_fail(found.node);
        match selector.key {
            Some(Key::Name(_)) => self.set_item(owner, selector, &Value::default()),
            _ => self.disturb(owner, &Value::scalar(selector.computed.node)),
        }
    }

    /// Copies the entries of `source`, under their own names, to an object that is new or `when` changes.
    pub(super) fn copy_into(&mut self, target: ObjectId, source: &Value, when: Node) {
        let when = self.join([when, source.node]);
        self.edge(when, self.heap[target].size());
        self.add_part(target, Part::Keys, &Value::scalar(when));
        if source.objects.is_empty() {
            self.fill(target, None, &Value::scalar(when));
        }
        for &object in source.objects.iter() {
            if self.is_function(object) {
                continue;
            }
            let (size, kind) = (self.heap[object].size(), self.heap[object].kind);
            for (key, held) in self.entries(object) {
                let name = key.filter(|key| matches!(key, Key::Name(_)));
                // The elements of lists that are joined move by each other's lengths.
                let shift = if matches!(kind, Kind::List | Kind::Tuple | Kind::Container) {
                    size
                } else {
                    Node::CLEAN
                };
                let node = self.join([held.node, when, shift]);
                self.fill(target, name, &Value { node, ..held });
            }
            let keys = self.heap.get_part(object, Part::Keys);
            self.add_part(target, Part::Keys, &keys);
            self.edge(size, self.heap[target].size());
        }
    }

    /// What has been written under each key. `None` stands for the keys that are not known.
    pub(super) fn entries(&mut self, object: ObjectId) -> Vec<(Option<Key<'a>>, Value)> {
        let mut entries = Vec::new();
        for key in self.heap.written_keys(object) {
            let held = match key {
                Some(key) => self.get(Address::Field(object, key)),
                None => self.heap.get_part(object, Part::Rest),
            };
            entries.push((key, held));
        }
        if let Kind::Data(_) = self.heap[object].kind {
            self.open_data(object, None);
            entries.push((None, self.heap.get_part(object, Part::Link)));
        }
        self.work += entries.len();
        entries
    }

    /// A new container with the entries of these, as `+`, `|` and `copy` make.
    pub(super) fn combine(&mut self, sources: &[&Value]) -> Value {
        let kinds =
            || sources.iter().flat_map(|it| it.objects.iter()).map(|it| self.heap[*it].kind);
        let kind = match () {
            () if kinds().all(|kind| kind == Kind::Dict) => Kind::Dict,
            () if kinds().all(|kind| matches!(kind, Kind::List | Kind::Tuple)) => Kind::List,
            () => Kind::Container,
        };
        let target = self.make(kind);
        let mut combined = Value::object(Node::CLEAN, target);
        for source in sources {
            self.copy_into(target, source, Node::CLEAN);
            // A copy of these acts like them, so it is taken to be them.
            let special = source.only(|it| {
                matches!(self.heap[it].kind, Kind::DefaultDict | Kind::Mixed | Kind::Stateful)
            });
            self.heap.keep(&special.objects);
            self.include(&mut combined, &special);
        }
        combined
    }

    /// Copies the entries of `source` into an existing container.
    pub(super) fn absorb(&mut self, owner: &Value, source: &Value) {
        if !owner.objects.is_empty() {
            let held = Value { node: Node::CLEAN, objects: self.reachable(&source.objects) };
            self.change(owner, &held, |tracer, object, when| {
                tracer.copy_into(object, source, when)
            });
        }
    }

    /// `dict(…)`, from a mapping or pairs, and keywords.
    pub(super) fn dict_of(&mut self, arguments: &Arguments<'a>, kind: Kind<'a>) -> Value {
        let (dict, source) = (self.make(kind), arguments.at(0));
        let is_mapping =
            |it| !matches!(self.heap[it].kind, Kind::List | Kind::Tuple | Kind::Stateful);
        let is_dict = |it| matches!(self.heap[it].kind, Kind::Dict | Kind::DefaultDict);
        let is_data = |it| matches!(self.heap[it].kind, Kind::Data(_));
        let (mappings, data) = (source.only(is_mapping), source.only(is_data));
        let lists = source.only(|it| !is_dict(it) && !is_data(it));
        if !mappings.objects.is_empty() {
            self.copy_into(dict, &mappings, Node::CLEAN);
        }
        if !lists.objects.is_empty() || !data.objects.is_empty() {
            let mut pairs = self.counted_elements(&lists);
            for &object in data.objects.iter() {
                // What is under a name belongs to a dict, and so is no pair.
                for (_, held) in
                    self.entries(object).iter().filter(|it| !matches!(it.0, Some(Key::Name(_))))
                {
                    self.include(&mut pairs, held);
                }
            }
            let (key, value) = (self.nth(&pairs, 0), self.nth(&pairs, 1));
            let key = self.computed_key(key).computed;
            let value = self.with(value, key.node);
            self.fill(dict, None, &value);
            self.add_part(dict, Part::Keys, &key);
            self.edge(key.node, self.heap[dict].size());
        }
        for (name, value) in &arguments.keywords {
            self.fill(dict, Some(Key::Name(name)), value);
        }
        if let Some(mapping) = &arguments.mapping {
            self.copy_into(dict, mapping, Node::CLEAN);
        }
        Value::object(Node::CLEAN, dict)
    }

    /// `owner.update(…)`, of a dict, a set or a `Counter`.
    pub(super) fn update(&mut self, owner: &Value, arguments: &Arguments<'a>) {
        let (dicts, sets) = (
            owner.only(|it| self.heap[it].kind != Kind::List),
            owner.only(|it| {
                matches!(self.heap[it].kind, Kind::List | Kind::Container | Kind::Mixed)
            }),
        );
        if !dicts.objects.is_empty() {
            let entries = self.dict_of(arguments, Kind::Dict);
            self.absorb(&dicts, &entries);
        }
        if !sets.objects.is_empty() {
            for source in &arguments.positional {
                let element = self.counted_elements(source);
                let node = self.whole(source);
                self.disturb(&sets, &Value { node, ..element });
            }
        }
    }
}
