//! What became of each call site of a script.

use planhost_plan::Object;
use planhost_plan::call::interpreter::SiteCall;
use planhost_plan::call::{Failure, Trigger, code};
use planhost_plan::ir::Program;

use crate::protocol::Unit;
use crate::report::{StepReport, StepStatus};
use crate::schedule::{Finished, Tally};

/// How many calls of a site its report lists, and how many failed ones after those.
const MAX_LISTED_CALLS: usize = 100;

pub(super) struct Sites {
    sites: Vec<SiteState>,
    step_outputs: bool,
}

struct SiteState {
    report: StepReport,
    /// How many calls the script has asked for here.
    calls: usize,
    tally: Tally,
    has_succeeded: bool,
}

impl Sites {
    pub fn new(program: &Program, step_outputs: bool) -> Self {
        let sites = program.steps.iter().enumerate().map(|(index, step)| {
            let action = program.actions[step.action].name.clone();
            let line = program.line_of(index);
            let report = StepReport { line, ..StepReport::not_run(step.id.clone(), action) };
            SiteState { report, calls: 0, tally: Tally::default(), has_succeeded: false }
        });
        Self { sites: sites.collect(), step_outputs }
    }

    /// Names each call by its site and by how many came before it there, so that a replay names it alike.
    pub fn number(&mut self, calls: Vec<SiteCall>) -> Result<Vec<(Unit, Object)>, Failure> {
        let mut numbered = Vec::with_capacity(calls.len());
        for SiteCall { site: step, inputs } in calls {
            let site = self.sites.get_mut(step).ok_or_else(|| {
                Failure::host(code::DENIED, "the script asked for a call that was not checked")
            })?;
            numbered.push((Unit { step, element: Some(site.calls) }, inputs));
            site.calls += 1;
        }
        Ok(numbered)
    }

    /// Counts a call, and returns its result as the script gets it.
    pub fn add_call(
        &mut self,
        program: &Program,
        unit: Unit,
        Finished { result, tally, nested, .. }: Finished,
    ) -> Result<Object, Failure> {
        let ports = &program.actions[program.steps[unit.step].action].outputs;
        let result = result.map(|slots| {
            let named = ports.iter().zip(slots);
            named.map(|(port, value)| (port.name.clone(), value.unwrap_or_default())).collect()
        });
        let outputs = result.as_ref().ok().filter(|_| self.step_outputs).cloned().map(Box::new);
        let error = result.as_ref().err();
        let site = &mut self.sites[unit.step];
        let report = &mut site.report;

        let room = if error.is_some() { 2 * MAX_LISTED_CALLS } else { MAX_LISTED_CALLS };
        let hook = program.script.as_ref().and_then(|script| script.sites.get(unit.step)?.hook);
        if let Some(trigger) = hook.filter(|_| error.is_none()) {
            let when =
                if trigger == Trigger::Always { "when the run ends" } else { "if the run fails" };
            report.reason.get_or_insert_with(|| format!("registered, to be called {when}"));
        } else if report.steps.len() < room {
            let id = format!("{}[{}]", report.id, unit.element.unwrap_or_default());
            let mut call = StepReport::not_run(id.into(), report.action.clone());
            call.conclude(error.cloned().map_or(Ok(Vec::new()), Err), tally.clone(), nested);
            report.steps.push(StepReport { outputs: outputs.clone(), ..call });
        }
        site.tally.add(tally);
        site.has_succeeded |= error.is_none();
        report.outputs = outputs.or(report.outputs.take());
        // A failure that the script caught fails the site only if no call succeeded there.
        report.status = match StepStatus::after(error) {
            StepStatus::Failed if site.has_succeeded => StepStatus::Succeeded,
            status => status,
        };
        report.error =
            error.filter(|_| report.status != StepStatus::Succeeded).cloned().map(Box::new);
        result
    }

    /// Fails the site whose failure ended the script. Returns that failure with the site's id.
    pub fn blame(&mut self, site: usize, failure: &Failure) -> Failure {
        let report = &mut self.sites[site].report;
        (report.status, report.error) = (StepStatus::Failed, Some(failure.clone().into()));
        let mut failure = failure.clone();
        failure.step = Some(report.id.to_string());
        failure
    }

    /// The id of a site whose last call was cut short.
    pub fn cut_short(&self) -> Option<String> {
        let site = self.sites.iter().find(|site| site.report.status == StepStatus::Cancelled)?;
        Some(site.report.id.to_string())
    }

    /// Makes the reports final.
    pub fn add_up(&mut self) {
        for site in &mut self.sites {
            site.report.take_tally(std::mem::take(&mut site.tally));
        }
    }

    pub fn report(&self, site: usize) -> &StepReport {
        &self.sites[site].report
    }

    pub fn into_reports(self) -> Vec<StepReport> {
        self.sites.into_iter().map(|site| site.report).collect()
    }
}
