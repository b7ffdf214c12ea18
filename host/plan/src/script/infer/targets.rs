//! Variables, and all that gives them values: assignments, unpacking and patterns.

use ruff_python_ast::{Expr, Identifier, Operator, Pattern, StmtAugAssign};
use ruff_text_size::{Ranged, TextRange};

use super::Inferrer;
use super::heap::Kind;
use super::values::{Atom, Values};
use crate::schema::Kinds;
use crate::script::analysis::{ScopeKind, VariableId};
use crate::script::literal;

impl<'a> Inferrer<'a> {
    pub(super) fn variable(&mut self, id: VariableId) -> Values<'a> {
        let variable = &self.analysis.variables[id];
        let holder = self.frames.holder(self.now.frame, variable.scope);
        let is_current = holder == self.now.frame
            || !self.now.is_untimely
                && self.frames.is_current(holder, variable.scope)
                && !self.branches.get(id).is_empty();
        let values = if is_current && !variable.is_bound_elsewhere {
            self.branches.get(id).clone()
        } else {
            self.frames.captured.get(&(holder, id)).cloned().unwrap_or_default()
        };
        if variable.import.is_some() { values.with(Atom::Any) } else { values }
    }

    fn assign_variable(&mut self, id: VariableId, values: Values<'a>) {
        let variable = &self.analysis.variables[id];
        let holder = self.frames.holder(self.now.frame, variable.scope);
        if variable.is_captured || variable.is_bound_elsewhere {
            self.heap.has_grown |=
                self.frames.captured.entry((holder, id)).or_default().join(&values);
        }
        if let Some(class) = self.now.class
            && self.analysis.scopes[variable.scope].kind == ScopeKind::Class
        {
            self.heap.set_field(class, variable.name, &values);
        }
        if holder == self.now.frame {
            self.branches.set(id, values);
        }
    }

    pub(super) fn assign_identifier(&mut self, name: &Identifier, values: Values<'a>) {
        if let Some(variable) = self.analysis.bound(name) {
            self.assign_variable(variable, values);
        }
    }

    /// For an assignment that may not happen, such as `:=` after `and`.
    pub(super) fn maybe_assign(&mut self, variable: Option<VariableId>, values: &Values<'a>) {
        if let Some(variable) = variable {
            self.assign_variable(variable, self.branches.get(variable).clone().or(values));
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, values: Values<'a>) {
        match target {
            Expr::Tuple(tuple) => self.unpack(&tuple.elts, &values, tuple.range),
            Expr::List(list) => self.unpack(&list.elts, &values, list.range),
            Expr::Subscript(subscript) => {
                let (container, keys) = (self.eval(&subscript.value), self.eval(&subscript.slice));
                if subscript.slice.is_slice_expr() {
                    let elements = self.elements(&values, subscript.range);
                    self.store(&container, &Atom::INTEGER.into(), &elements);
                } else {
                    self.store(&container, &keys, &values);
                }
            }
            Expr::Attribute(attribute) => {
                let owner = self.eval(&attribute.value);
                self.store_field(&owner, attribute.attr.as_str(), &values);
            }
            _ => {
                if let Some(variable) = self.analysis.variable(target) {
                    self.assign_variable(variable, values);
                }
            }
        }
    }

    fn unpack(&mut self, targets: &'a [Expr], values: &Values<'a>, at: TextRange) {
        let star = targets.iter().position(Expr::is_starred_expr);
        for (index, target) in targets.iter().enumerate() {
            let part = self.part(values, index, targets.len(), star, at);
            self.assign(target.as_starred_expr().map_or(target, |it| &it.value), part);
        }
    }

    /// What goes to place `index` of `count`, of which the one at `star` takes a list.
    fn part(
        &mut self,
        values: &Values<'a>,
        index: usize,
        count: usize,
        star: Option<usize>,
        at: TextRange,
    ) -> Values<'a> {
        if star == Some(index) {
            let elements = self.elements(values, at);
            return self.list_of(&elements, at);
        }
        let from_end = star.is_some_and(|star| index > star);
        let index = index as i64 - if from_end { count as i64 } else { 0 };
        self.elements_at(values, Some(index), at)
    }

    pub(super) fn update(&mut self, update: &'a StmtAugAssign) {
        let (old, given) = (self.eval(&update.target), self.eval(&update.value));
        let is_container = |atom: &Atom<'a>| self.may_hold_others(*atom);
        let containers: Values<'a> = old.iter().filter(is_container).collect();
        let new = self.operate(&old, update.op, &given, update.range);
        // A list, a set and a dict change in place.
        let may_extend = self.kinds(&given).meets(Kinds::ARRAY | Kinds::OBJECT)
            || self.kinds(&containers) == Kinds::ARRAY;
        if may_extend && matches!(update.op, Operator::Add | Operator::BitOr) {
            self.extend(&containers, &given, update.range);
        }
        let is_immutable = |atom: &Atom<'a>| self.heap.kind(*atom) == Some(Kind::Tuple);
        let kept: Values<'a> = containers.iter().filter(|it| !is_immutable(it)).collect();
        self.assign(&update.target, new.or(&kept));
    }

    pub(super) fn delete(&mut self, target: &'a Expr) {
        match target {
            Expr::Tuple(tuple) => tuple.iter().for_each(|part| self.delete(part)),
            Expr::List(list) => list.iter().for_each(|part| self.delete(part)),
            Expr::Attribute(attribute) => {
                let owner = self.eval(&attribute.value);
                self.reorder(&owner);
            }
            Expr::Subscript(subscript) => {
                let container = self.eval(&subscript.value);
                self.eval(&subscript.slice);
                self.reorder(&container);
            }
            _ => {}
        }
    }

    /// A pattern is a test, so nothing in it is a fault.
    pub(super) fn match_pattern(&mut self, pattern: &'a Pattern, subject: &Values<'a>) {
        let at = pattern.range();
        let capture = |inferrer: &mut Self, name: Option<&Identifier>| {
            inferrer.maybe_assign(name.and_then(|name| inferrer.analysis.bound(name)), subject);
        };
        match pattern {
            Pattern::MatchValue(_) | Pattern::MatchSingleton(_) => {}
            Pattern::MatchStar(star) => capture(self, star.name.as_ref()),
            Pattern::MatchAs(named) => {
                if let Some(inner) = &named.pattern {
                    self.match_pattern(inner, subject);
                }
                capture(self, named.name.as_ref());
            }
            Pattern::MatchOr(choice) => {
                for inner in &choice.patterns {
                    self.match_pattern(inner, subject);
                }
            }
            Pattern::MatchSequence(sequence) => {
                self.note_type_test(subject);
                let star = sequence.patterns.iter().position(Pattern::is_match_star);
                for (index, inner) in sequence.patterns.iter().enumerate() {
                    let part = self.part(subject, index, sequence.patterns.len(), star, at);
                    self.match_pattern(inner, &part);
                }
            }
            Pattern::MatchMapping(mapping) => {
                self.note_type_test(subject);
                for (key, inner) in mapping.keys.iter().zip(&mapping.patterns) {
                    let part = match literal::text(key) {
                        Some(key) => self.test_key(subject, key),
                        None => self.all_values(subject, at),
                    };
                    self.match_pattern(inner, &part);
                }
                capture(self, mapping.rest.as_ref());
            }
            Pattern::MatchClass(class) => {
                self.note_type_test(subject);
                for inner in &class.arguments.patterns {
                    // `str(text)` captures the subject itself, and `Point(x, y)` its fields.
                    let mut part = subject.clone();
                    for atom in subject.iter().filter(|it| matches!(it, Atom::Object(_))) {
                        part.join(&self.unknown_part_of(atom, at));
                    }
                    self.match_pattern(inner, &part);
                }
                for keyword in &class.arguments.keywords {
                    let part = self.peek(subject, keyword.attr.as_str());
                    self.match_pattern(&keyword.pattern, &part);
                }
            }
        }
    }
}
