//! A step's arguments as far as they are known before the run.

use planhost::{Object, Value};
use planhost_plan::ir::{Expr, Program, Root, Segment};

/// Fills in the plan's inputs, and writes what only the run can know as `{{ref:…}}`.
pub struct Sketcher<'a> {
    pub program: &'a Program,
    /// In the order of the program's inputs.
    pub inputs: &'a [Option<Value>],
}

impl Sketcher<'_> {
    pub fn sketch(&self, expr: &Expr) -> Value {
        let all = |items: &[Expr]| {
            Value::from(items.iter().map(|item| self.sketch(item)).collect::<Vec<_>>())
        };
        match expr {
            Expr::Literal(value) => value.clone(),
            Expr::Ref(root, path) => {
                self.known(*root, path).unwrap_or_else(|| self.reference(*root, path).into())
            }
            Expr::Template(parts) => {
                parts.iter().map(|part| self.sketch(part).to_string()).collect::<String>().into()
            }
            Expr::Array(items) => all(items),
            Expr::First(choices) => Object::from_iter([("$first", all(choices))]).into(),
            Expr::Object(fields) => fields
                .iter()
                .map(|(name, field)| (name.clone(), self.sketch(field)))
                .collect::<Object>()
                .into(),
        }
    }

    fn known(&self, root: Root, path: &[Segment]) -> Option<Value> {
        let Root::Input(input) = root else { return None };
        let found =
            path.iter().try_fold(
                self.inputs.get(input)?.as_ref()?,
                |value, segment| match segment {
                    Segment::Field(name) => value.as_object()?.get(name),
                    Segment::Index(index) => value.as_array()?.get(*index),
                    Segment::CurrentIndex => None,
                },
            );
        found.cloned()
    }

    fn reference(&self, root: Root, path: &[Segment]) -> String {
        format!("{{{{{}}}}}", self.program.spell(root, path))
    }
}
