//! How outcomes and reports serialise without loss.

use planhost_plan::Object;
use planhost_plan::call::exact::{Exact, ExactFailure, HasExactForm};

use crate::report::{CleanupReport, Outcome, Status, StepReport};

impl HasExactForm for Outcome {
    type Form = (Status, Exact, Option<ExactFailure>);

    fn to_form(&self) -> Self::Form {
        (self.status, self.outputs.to_form(), self.error.to_form())
    }

    fn from_form((status, outputs, error): Self::Form) -> Self {
        Self { status, outputs: Object::from_form(outputs), error: Option::from_form(error) }
    }
}

/// For a report without outputs and nested steps, as a notice has it.
impl HasExactForm for StepReport {
    type Form = (Self, Option<ExactFailure>);

    fn to_form(&self) -> Self::Form {
        (Self { error: None, ..self.clone() }, self.error.to_form())
    }

    fn from_form((report, error): Self::Form) -> Self {
        Self { error: Option::from_form(error), ..report }
    }
}

impl HasExactForm for CleanupReport {
    type Form = (Self, Option<ExactFailure>);

    fn to_form(&self) -> Self::Form {
        (Self { error: None, ..self.clone() }, self.error.to_form())
    }

    fn from_form((report, error): Self::Form) -> Self {
        Self { error: Option::from_form(error), ..report }
    }
}
