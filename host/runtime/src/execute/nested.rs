//! Calls whose action is a plan: a task, or what `planhost.run` is given.

use futures::future::BoxFuture;
use planhost_plan::{ActionList, Object, Source, Value};

use super::call::StepCall;
use super::frame::Frame;
use super::prepare::{load_plugins, plan_inputs};
use crate::Failure;
use crate::call::{Attempt, Slots, by_name};
use crate::record::Entry;
use crate::view::Target;
use planhost_plan::call::code;

/// Plans that make plans could otherwise nest until the stack is gone.
const MAX_DEPTH: usize = 16;

impl StepCall<'_> {
    /// Boxed, since the plan's own calls come back here.
    pub(super) fn call_plan(&mut self, inputs: Slots) -> BoxFuture<'_, Result<Slots, Failure>> {
        Box::pin(async move {
            self.run.record(Entry::CallStarted { call: &self.info, inputs: &inputs });
            let began = self.run.micros();
            self.nested.clear();
            let result = self.plan_outputs(inputs).await;
            let fuel = self.nested.iter().fold(0, |sum: u64, step| sum.saturating_add(step.fuel));
            let mut attempt = Attempt { result, fuel };
            self.conclude(&mut attempt, began);
            attempt.result
        })
    }

    async fn plan_outputs(&mut self, inputs: Slots) -> Result<Slots, Failure> {
        let def = &self.action.def;
        let inputs = by_name(&def.inputs, &inputs);
        if let Target::Task(task) = &self.action.target {
            let outputs = self.run_plan(task, &inputs).await?;
            return Ok(def.outputs.iter().map(|port| outputs.get(&port.name).cloned()).collect());
        }
        let list = self.check(&inputs["plan"])?;
        load_plugins(&self.run.view, &list).await?;
        let outputs = self
            .run_plan(&list, inputs["inputs"].as_object().unwrap_or(&Object::default()))
            .await?;
        Ok(vec![Some(outputs.into())])
    }

    fn check(&self, plan: &Value) -> Result<ActionList, Failure> {
        if std::iter::successors(Some(&self.info.place), |place| place.parent.as_deref()).count()
            > MAX_DEPTH
        {
            return Err(Failure::host(
                code::LIMIT_EXCEEDED,
                format_args!("plans nest more than {MAX_DEPTH} levels deep"),
            ));
        }
        self.run.view.check(Source::from(plan.to_string())).map_err(|rejected| {
            let diagnostics = serde_json::json!({"diagnostics": rejected.diagnostics()});
            Failure::host(code::INVALID_PLAN, rejected.to_string().trim_end()).details(diagnostics)
        })
    }

    async fn run_plan(&mut self, list: &ActionList, inputs: &Object) -> Result<Object, Failure> {
        let inputs = plan_inputs(list, inputs)?;
        let frame = Frame::within(
            &self.info,
            Frame::outermost(self.run.clone(), list)?,
            self.fuel_cap(),
            self.timeout_cap(),
        );
        // On a task of its own, so that the depth of plans is not the depth of a stack.
        let cancellation = self.cancellation.clone();
        let driving = async move { frame.drive(inputs, cancellation, &mut ()).await };
        let ending = tokio::spawn(tracing::Instrument::in_current_span(driving))
            .await
            .map_err(|lost| Failure::host(code::PANIC, lost))?;
        self.nested = ending.steps;
        match ending.outcome.error {
            Some(mut failure) => {
                failure.step = None;
                Err(failure)
            }
            None => Ok(ending.outcome.outputs),
        }
    }
}
