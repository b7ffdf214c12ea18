//! Turns a step whose turn has come into a call, or ends it without one.

use planhost_plan::Value;
use planhost_plan::call::{Failure, code};
use planhost_plan::ir::Expr;

use super::each::Each;
use super::eval::{Env, Obstacle};
use super::{Scheduler, Start};
use crate::protocol::Unit;
use crate::report::StepStatus;

impl Scheduler {
    pub(super) fn env(&self) -> Env<'_> {
        Env {
            program: &self.program,
            inputs: &self.inputs,
            steps: &self.steps,
            element: None,
            in_finally: self.outcome.is_some(),
            max_text: self.settings.max_text,
        }
    }

    pub(super) fn start(&mut self, index: usize) -> Option<Start> {
        if self.steps[index].each.is_some() {
            return self.start_element(index);
        }
        let step = &self.program.steps[index];
        let admitted = self
            .env()
            .admit(step)
            .and_then(|()| step.for_each.as_deref().map(|items| self.items(items)).transpose());
        match admitted {
            Ok(None) => {
                let (inputs, text_bytes) = self.env().arguments(step);
                return Some(Start {
                    unit: Unit { step: index, element: None },
                    inputs,
                    text_bytes,
                });
            }
            Ok(Some(items)) => {
                let each = Each::new(
                    items,
                    step,
                    &self.program.actions[step.action],
                    self.is_cleanup(index),
                );
                let is_empty = each.is_done();
                self.steps[index].each = Some(each.into());
                if !is_empty {
                    return self.start_element(index);
                }
                self.conclude_each(index);
            }
            Err(Obstacle::Fail(failure)) => self.conclude(index, (*failure).into()),
            Err(Obstacle::Skip(reason)) => {
                let report = &mut self.steps[index].report;
                (report.status, report.reason) = (StepStatus::Skipped, Some(reason));
                self.ended(index);
            }
        }
        None
    }

    fn items(&self, expr: &Expr) -> Result<std::sync::Arc<Vec<Value>>, Obstacle> {
        match self.env().value(expr, "`for_each`") {
            Ok(Value::Array(items)) => Ok(items),
            Ok(_) => Err(Obstacle::Fail(
                Failure::host(code::INVALID_INPUT, "`for_each` needs an array").into(),
            )),
            Err(failure) => Err(Obstacle::Fail(failure.into())),
        }
    }

    fn start_element(&mut self, index: usize) -> Option<Start> {
        let each = self.steps[index].each.as_mut()?;
        let (element, item) = each.start()?;
        if each.can_start() {
            self.enqueue(index);
        }
        let (inputs, text_bytes) = Env { element: Some((element, &item)), ..self.env() }
            .arguments(&self.program.steps[index]);
        Some(Start { unit: Unit { step: index, element: Some(element) }, inputs, text_bytes })
    }
}
