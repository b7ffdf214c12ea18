//! Rewrites a script into Python that Monty runs with CPython's result.
//!
//! [`facts`], [`effects`] and [`awaited`] first find out what the script needs. The other modules are the
//! methods of one [`Lowering`], which writes the code and refuses what cannot be made right. [`pieces`]
//! then adds the parts of the prelude that the code names.

mod appending;
mod assignments;
mod attributes;
mod awaited;
mod builtins;
mod call_graph;
mod calls;
mod classes;
mod code;
mod comprehensions;
mod effect_walk;
mod effects;
mod exceptions;
mod expressions;
mod facts;
mod functions;
mod iteration;
mod limits;
mod loops;
mod lowering;
mod methods;
mod names;
mod numbers;
mod patterns;
mod pieces;
mod shapes;
mod statements;
mod strings;
mod top_level;

pub(super) use self::awaited::calls_awaited_later;
use self::lowering::Lowering;
use super::analysis::Analysis;
use super::report::Report;
use crate::ir::{PlanInput, Script};

/// The script as the interpreter runs it, without its sites. It is of no use after any error.
pub(super) fn lower(
    analysis: &Analysis<'_>,
    inputs: &[PlanInput],
    report: &mut Report<'_>,
) -> Script {
    let facts = facts::Facts::of(analysis);
    let effects = effects::Effects::of_script(analysis, &facts);
    let mut lowering = Lowering::new(analysis, &facts, &effects);
    lowering.top_level(&numbers::arguments(inputs));
    let (code, lines) = lowering.finish();
    // The fallback of `+=` is lowered a second time.
    lowering.refusals.dedup();
    for (range, message) in &lowering.refusals {
        report.unsupported(*range, message);
    }
    Script { code: code.into(), lines, sites: Vec::new(), has_finally: facts.has_finally }
}
