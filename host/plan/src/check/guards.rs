//! A step's `when`.

use super::{Checker, Place, Wanted};
use crate::diagnostic::Code;
use crate::ir::Condition;
use crate::parse::{Guard, Json, Term};
use crate::schema::{Kinds, Type};

impl<'a> Checker<'a> {
    /// Adds what `guard` demands to conditions that must all hold.
    pub(super) fn push_conditions(&mut self, guard: &Guard<'a>, all: &mut Vec<Condition>) {
        match guard {
            Guard::Succeeded(step) => {
                all.extend(self.earlier_step(*step).map(Condition::Succeeded))
            }
            Guard::Failed(step) => all.extend(self.earlier_step(*step).map(Condition::Failed)),
            Guard::Holds(json) => all.extend(self.holds(*json)),
            Guard::All(guards) => guards.iter().for_each(|guard| self.push_conditions(guard, all)),
            Guard::Not(guard) => {
                let mut inner = Vec::new();
                self.push_conditions(guard, &mut inner);
                let negated =
                    <[Condition; 1]>::try_from(inner).map_or_else(Condition::All, |[only]| only);
                all.push(Condition::Not(Box::new(negated)));
            }
        }
    }

    fn holds(&mut self, json: Json<'a>) -> Option<Condition> {
        let term = self.plan.term(json, self.log);
        if matches!(term, Term::Scalar(_) | Term::Object(_)) && json.as_bool().is_none() {
            let message = r#"a condition is {"succeeded": ID}, {"failed": ID}, {"not": …} or a reference to a boolean"#;
            if !json.as_str().is_some_and(|text| self.report_lookalike(json, text, 0)) {
                self.log.error(Code::InvalidPlan, json.span(), message);
            }
            return None;
        }
        let wanted = Wanted { ty: Type::of(Kinds::BOOLEAN), place: Place::Key("when") };
        Some(Condition::Holds(self.term(term, json, wanted).expr))
    }
}
