//! Whether a value of one type can stand where another is wanted.

use super::{Kinds, Type, Types, Variant};

/// How far two types are compared; what lies deeper is validated when the step runs.
const MAX_DEPTH: usize = 16;

impl<'a> Types<'a> {
    /// False only if no value of `given` fits `wanted`, an empty array aside.
    pub fn can_satisfy(&mut self, given: Type, wanted: Type) -> bool {
        self.overlap(given, wanted, 0)
    }

    fn overlap(&mut self, given: Type, wanted: Type, depth: usize) -> bool {
        if given == Type::NEVER || wanted == Type::ANY || depth > MAX_DEPTH {
            return true;
        }
        if given.plain().is_some() || wanted.plain().is_some() {
            return self.kinds(given).meets(self.kinds(wanted).accepted());
        }
        if let Some(verdict) = self.overlaps.get(&(given, wanted)) {
            return *verdict;
        }
        // Recursive types fit until some part is shown not to.
        self.overlaps.insert((given, wanted), true);
        let (all_given, all_wanted) = (self.variants(given), self.variants(wanted));
        let verdict = all_given.iter().any(|given_one| {
            all_wanted
                .iter()
                .any(|wanted_one| self.variants_overlap(given_one, wanted_one, depth + 1))
        });
        self.overlaps.insert((given, wanted), verdict);
        verdict
    }

    fn variants_overlap(
        &mut self,
        given: &Variant<'a>,
        wanted: &Variant<'a>,
        depth: usize,
    ) -> bool {
        let shared = given.kinds & wanted.kinds.accepted();
        if let (Some(all_given), Some(all_wanted)) = (given.values, wanted.values) {
            return all_given.iter().any(|given_one| {
                all_wanted
                    .iter()
                    .any(|wanted_one| jsonschema::json::cmp::equal(given_one, wanted_one))
            });
        }
        shared.without(Kinds::ARRAY | Kinds::OBJECT) != Kinds::NONE
            || shared.meets(Kinds::ARRAY) && self.arrays_overlap(given, wanted, depth)
            || shared.meets(Kinds::OBJECT) && self.objects_overlap(given, wanted, depth)
    }

    fn arrays_overlap(&mut self, given: &Variant<'a>, wanted: &Variant<'a>, depth: usize) -> bool {
        let places = given.prefix.len().max(wanted.prefix.len()).max(1);
        (0..places).all(|index| {
            wanted.element(index) == Type::NEVER
                || self.overlap(given.element(index), wanted.element(index), depth)
        })
    }

    fn objects_overlap(&mut self, given: &Variant<'a>, wanted: &Variant<'a>, depth: usize) -> bool {
        given.required.iter().chain(&wanted.required).all(|name| {
            let given_one = given.field(name);
            given_one != Type::NEVER && self.overlap(given_one, wanted.field(name), depth)
        })
    }
}
