//! A plan that has passed the checker.

use std::sync::Arc;

use crate::call::{self, Failure, Slots};
use crate::ir::Program;
use crate::{ActionDef, Diagnostic, Object, Port, Source};

/// A checked plan, ready to run any number of times. Only the checker makes one. Cheap to clone.
#[derive(Clone, Debug)]
pub struct ActionList(pub(crate) Arc<Program>);

impl ActionList {
    /// What the checker let pass with a warning.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// The text that was checked.
    pub fn source(&self) -> &Source {
        &self.0.source
    }

    /// The plan's inputs. One with a default is not required.
    pub fn inputs(&self) -> impl Iterator<Item = &Port> {
        self.0.inputs.iter().map(|input| &input.port)
    }

    /// The plan's inputs by position: validated, and with the defaults for those not `given`.
    pub fn bind_inputs(&self, given: &Object) -> Result<Slots, Failure> {
        let ports: Vec<Port> = self.inputs().cloned().collect();
        let mut slots = call::bind(&ports, given)?;
        for (slot, input) in slots.iter_mut().zip(&self.0.inputs) {
            if slot.is_none() {
                slot.clone_from(&input.default);
            }
        }
        Ok(slots)
    }

    /// The actions that the plan calls, each once.
    pub fn actions(&self) -> impl Iterator<Item = &ActionDef> {
        self.0.actions.iter().map(|action| &**action)
    }

    /// The steps with every name resolved, for code that runs or displays a plan.
    pub fn program(&self) -> &Arc<Program> {
        &self.0
    }
}
