//! The schemas that a script gives to actions, to state the type of an output.

use foldhash::{HashMap, HashSet};
use ruff_python_ast::Expr;
use ruff_text_size::{Ranged, TextRange};

use crate::call::TypedOutput;
use crate::diagnostic::Code;
use crate::script::analysis::{Analysis, VariableId};
use crate::script::literal::literal_with;
use crate::script::report::Report;
use crate::{Schema, Value};

/// How deeply constants may name other constants.
const MAX_DEPTH: usize = 4;
/// How many bytes of constants are copied in all: so many, and one more for each of the script's.
const BASE_BUDGET: usize = 1 << 20;

/// For each site whose schema is known, the index of the output that it types, and the schema.
pub(super) fn given(
    analysis: &Analysis<'_>,
    report: &mut Report<'_>,
) -> HashMap<usize, (usize, Schema)> {
    let budget = BASE_BUDGET + analysis.text.code().len();
    let mut reader = Reader { analysis, reads: HashMap::default(), named: Vec::new(), budget };
    let mut candidates = Vec::new();
    for (index, site) in analysis.sites.iter().enumerate() {
        let Some((def, typed)) =
            site.action.and_then(|it| Some((&it.def, TypedOutput::of(&it.def)?)))
        else {
            continue;
        };
        let name = Some(&*def.inputs[typed.input].name);
        let Some(argument) = site.arguments.iter().find(|it| it.name == name) else { continue };
        let value = reader.value(argument.value, 0).filter(|value| *value != Value::Null);
        let named = std::mem::take(&mut reader.named);
        candidates.extend(value.map(|value| (index, typed.output, argument.value, value, named)));
    }
    // A constant that the script reads in any other way may be changed there.
    let is_fixed = |variable: &VariableId| {
        let known = &analysis.variables[*variable];
        known.value.is_some_and(Expr::is_literal_expr)
            || reader.reads[variable].len() == known.reads
    };
    let (mut schemas, mut compiled) = (HashMap::default(), HashMap::default());
    for (site, output, written, value, named) in candidates {
        if !named.iter().all(is_fixed) {
            continue;
        }
        match compiled
            .entry(value.to_json().to_string())
            .or_insert_with(|| TypedOutput::schema(&value))
        {
            Ok(schema) => drop(schemas.insert(site, (output, schema.clone()))),
            Err(error) => {
                report.set_step(Some(&analysis.sites[site].id));
                report.error(
                    Code::InvalidValue,
                    written.range(),
                    format_args!("input `schema`: {error}"),
                );
            }
        }
    }
    report.set_step(None);
    schemas
}

struct Reader<'a> {
    analysis: &'a Analysis<'a>,
    /// Where schemas read each constant.
    reads: HashMap<VariableId, HashSet<TextRange>>,
    /// The constants in the current schema.
    named: Vec<VariableId>,
    budget: usize,
}

impl<'a> Reader<'a> {
    fn value(&mut self, expr: &'a Expr, depth: usize) -> Option<Value> {
        literal_with(expr, &mut |name| {
            let variable = self.analysis.variable(name).filter(|_| depth < MAX_DEPTH)?;
            let value = self.analysis.variables[variable].value?;
            self.budget = self.budget.checked_sub(value.range().len().to_usize())?;
            self.reads.entry(variable).or_default().insert(name.range());
            self.named.push(variable);
            self.value(value, depth + 1)
        })
    }
}
