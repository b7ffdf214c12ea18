//! Which modules of a crate import which.
//!
//! Modules with the same parent are compared, each together with everything inside it. A name counts
//! for the module that defines it, however it is re-exported. Unit tests do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::tokens::{read_tree, tokens};

/// A module or an item, from the crate's root.
type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    mentions: Vec<ItemPath>,
    /// What each name from a `use` stands for.
    imports: BTreeMap<String, ItemPath>,
    hides_docs: bool,
}

#[derive(Default)]
pub struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    pub fn read(src: &Path) -> Self {
        let mut all = Self::default();
        let mut pending = vec![src.to_owned()];
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let file = path.strip_prefix(src).unwrap().to_str().unwrap();
                all.add(file, &fs::read_to_string(&path).unwrap());
            }
        }
        all
    }

    pub fn add(&mut self, file: &str, code: &str) {
        let mut place: ItemPath = file.trim_end_matches(".rs").split('/').map(Into::into).collect();
        place.pop_if(|last| last == "mod" || file == "lib.rs" || file == "main.rs");
        if place.iter().any(|name| name == "tests") {
            return;
        }
        let tokens = tokens(code);
        let module = self.0.entry(place.clone()).or_default();
        module.file = file.into();
        module.hides_docs |= tokens.windows(3).any(|three| three == ["doc", "(", "hidden"]);
        let mut rest = &tokens[..];
        loop {
            let mut found = Vec::new();
            let is_import = rest.first() == Some(&"use");
            rest = match rest {
                [] | ["mod", "tests", "{", ..] => return,
                ["use", tree @ ..] => read_tree(tree, Vec::new(), &mut found),
                ["crate" | "super", "::", ..] => read_tree(rest, Vec::new(), &mut found),
                [_, after @ ..] => after,
            };
            for mention in found {
                let path = absolute(&place, &mention.path);
                if is_import {
                    module.imports.insert(mention.name.into(), path.clone());
                }
                module.mentions.push(path);
            }
        }
    }

    /// One line for each `#[doc(hidden)]`, and for each import that is part of a circle.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let mut edges = BTreeMap::<&[String], BTreeMap<&[String], String>>::new();
        for (place, module) in &self.0 {
            if module.hides_docs {
                faults.push(format!("{} uses #[doc(hidden)]", module.file));
            }
            for path in &module.mentions {
                let home = self.home(path, 0);
                if let Some(depth) = place.iter().zip(home).position(|(one, other)| one != other) {
                    let cause = format!("{} uses {}", module.file, path.join("::"));
                    edges.entry(&place[..=depth]).or_default().insert(&home[..=depth], cause);
                }
            }
        }
        for (from, targets) in &edges {
            for (to, cause) in targets {
                let (mut reached, mut pending) = (BTreeSet::new(), vec![*to]);
                while let Some(next) = pending.pop() {
                    if reached.insert(next) {
                        pending.extend(edges.get(next).into_iter().flat_map(BTreeMap::keys));
                    }
                }
                if reached.contains(from) {
                    let (from, to) = (from.join("::"), to.join("::"));
                    faults.push(format!("circle through {from} -> {to}: {cause}"));
                }
            }
        }
        faults
    }

    /// The module that defines the item at `path`.
    fn home(&self, path: &[String], hops: usize) -> &[String] {
        let mut prefixes = (0..=path.len()).rev().map(|length| &path[..length]);
        let (place, module) = prefixes.find_map(|prefix| self.0.get_key_value(prefix)).unwrap();
        let Some((name, rest)) = path[place.len()..].split_first() else { return place };
        match module.imports.get(name) {
            // `use log::log` stands for itself, as another crate's name looks like a local one.
            Some(target) if hops < 8 => self.home(&[target, rest].concat(), hops + 1),
            _ => place,
        }
    }
}

fn absolute(place: &[String], path: &[&str]) -> ItemPath {
    let mut whole = place.to_vec();
    for segment in path {
        match *segment {
            "crate" => whole.clear(),
            "super" => whole.truncate(whole.len().saturating_sub(1)),
            "self" => {}
            name => whole.push(name.into()),
        }
    }
    whole
}
