//! A plan that has passed the checker.

use std::sync::Arc;

use crate::ir::Program;
use crate::{ActionDef, Diagnostic, Port, Source};

/// A checked plan, ready to run any number of times. Only the checker makes one. Cheap to clone.
#[derive(Clone, Debug)]
pub struct ActionList(pub(crate) Arc<Program>);

impl ActionList {
    /// What the checker let pass with a remark.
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

    /// The actions that the plan calls, each once.
    pub fn actions(&self) -> impl Iterator<Item = &ActionDef> {
        self.0.actions.iter().map(|action| &**action)
    }

    #[doc(hidden)]
    pub fn program(&self) -> &Arc<Program> {
        &self.0
    }
}
