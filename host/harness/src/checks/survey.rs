//! Calls one action many times, and watches for what no action may do.

use std::sync::Arc;

use planhost::{ActionDef, Effect, Failure, FailureSource, Limits, Source};
use serde_json::json;

use super::generate::{DIR, FILE, Generator, Mood, ORIGIN};
use crate::Verdict;
use crate::case::Case;
use crate::error::Problem;
use crate::lab::{self, CALL, Lab, Setup, Trial};
use crate::notation::Table;
use crate::results::Finding;

const GENERATED_CALLS: usize = 40;
/// An action may be as slow as it is asked to be, so a limit is no fault; but each one met costs time.
const LIMITS_MET: usize = 3;
const LIMIT_CODES: [&str; 4] = ["timeout", "out-of-fuel", "out-of-memory", "limit-exceeded"];

/// What an action's calls showed. Each fault is the first of its kind.
#[derive(Default)]
pub struct Survey {
    succeeded: usize,
    failed: usize,
    limited: usize,
    /// Calls in all, with those of cases.
    calls: usize,
    cleaned_twice: usize,
    ungenerated: Option<Arc<str>>,
    crash: Option<String>,
    bad_cleanup: Option<String>,
    overreach: Option<String>,
}

impl Survey {
    /// Generated calls borrow the surroundings of the action's cases, to get as far as those do.
    pub async fn take(
        lab: &Lab,
        action: &ActionDef,
        cases: &[&Case],
        seed: u64,
    ) -> Result<Self, Problem> {
        let mut survey = Self::default();
        let mut starts = Vec::new();
        for case in cases.iter().filter(|case| case.action(lab).as_deref() == Some(&action.name)) {
            // A faulty case is reported as itself.
            let (Ok(args), setup) = (case.args(), surroundings(case.setup())) else { continue };
            if survey
                .call(lab, action, &setup, &args)
                .await
                .is_ok_and(|trial| trial.report.step(CALL).is_some())
            {
                starts.push((setup, args));
            }
        }
        if starts.is_empty() {
            starts.push((surroundings(Setup::default()), Table::new()));
        }

        let (mut generator, mut tried) = (Generator::new(seed, Mood::Plain), Vec::new());
        for (round, (setup, known)) in starts.iter().cycle().take(GENERATED_CALLS).enumerate() {
            generator.mood = match round {
                0 => Mood::Plain,
                1 => Mood::Empty,
                _ if round % 2 == 1 && survey.limited == 0 => Mood::Extreme,
                _ => Mood::Odd,
            };
            match generator.args(&action.inputs, known) {
                Ok(args) if !tried.contains(&args) => {
                    let trial = survey.call(lab, action, setup, &args).await?;
                    survey.judge_generated(lab, action, &args, &trial);
                    tried.push(args);
                }
                Ok(_) => {}
                Err(input) => survey.ungenerated = Some(input),
            }
            if survey.limited == LIMITS_MET {
                break;
            }
        }
        Ok(survey)
    }

    pub fn inputs(&self) -> Finding {
        let Self { succeeded, failed, limited, .. } = self;
        match (&self.crash, &self.ungenerated) {
            (Some(crash), _) => (Verdict::Failed, crash.clone()),
            (None, Some(input)) if succeeded + failed + limited == 0 => (
                Verdict::Skipped,
                format!(
                    "no value was found for input `{input}`: give its schema `examples`, or write a case"
                ),
            ),
            _ => {
                let counts =
                    [(succeeded, "succeeded"), (failed, "refused"), (limited, "met a limit")];
                let counts = counts
                    .iter()
                    .filter(|(count, _)| **count > 0)
                    .map(|(count, how)| format!("{count} {how}"));
                (
                    Verdict::Passed,
                    format!("generated calls: {}", counts.collect::<Vec<_>>().join(", ")),
                )
            }
        }
    }

    pub fn cleanup(&self) -> Finding {
        conclude(
            &self.bad_cleanup,
            self.cleaned_twice,
            "no call left a token that could be cleaned up",
        )
    }

    pub fn effect(&self) -> Finding {
        conclude(&self.overreach, self.calls, "no call could be made")
    }

    async fn call(
        &mut self,
        lab: &Lab,
        action: &ActionDef,
        setup: &Setup,
        args: &Table,
    ) -> Result<Trial, Problem> {
        // The run fails in the end, so that undo hooks run too.
        let plan = json!([lab::call_step(&action.name, args), lab::failing_step()]);
        let trial = lab.run(setup, Source::from(&plan), Table::new(), true).await?;
        self.calls += usize::from(trial.report.step(CALL).is_some());
        let (slot, fault) = match action.effect {
            Effect::Write => {
                let fault = self.clean_up_again(lab, &trial).await?;
                (&mut self.bad_cleanup, fault)
            }
            _ => (&mut self.overreach, overreach(&trial)),
        };
        note(slot, fault, lab, action, args, &trial);
        Ok(trial)
    }

    fn judge_generated(&mut self, lab: &Lab, action: &ActionDef, args: &Table, trial: &Trial) {
        let Some(step) = trial.report.step(CALL) else { return };
        let Some(error) = step.error.as_deref() else { return self.succeeded += 1 };
        // A made-up reply is not what the plugin's server would send: only a trap is never excused.
        let was_misled = !lab.wire.lock().unforeseen.is_empty();
        let is_bug = is_host(error, &["invalid-output"]) || error.code == "exception";
        if is_trap(error) || (is_bug && !was_misled) {
            note(
                &mut self.crash,
                Some(format!("a generated call failed with {error}")),
                lab,
                action,
                args,
                trial,
            );
        } else if is_host(error, &LIMIT_CODES) {
            self.limited += 1;
        } else {
            self.failed += 1;
        }
    }

    /// Repeats the hooks that ran, as a recovery after a crash would.
    async fn clean_up_again(
        &mut self,
        lab: &Lab,
        trial: &Trial,
    ) -> Result<Option<String>, Problem> {
        let hooks = &trial.report.cleanups;
        if let Some((hook, error)) =
            hooks.iter().find_map(|hook| Some((hook, hook.error.as_ref()?)))
        {
            // A hook that made-up surroundings defeat says nothing about its second run.
            return Ok(is_trap(error)
                .then(|| format!("the cleanup of `{}` failed with {error}", hook.token)));
        }
        if hooks.is_empty() {
            return Ok(None);
        }
        let before = trial.folder.snapshot()?;
        lab.wire.lock().deletes_once = true;
        for hook in hooks {
            match trial.scope.clean_up(&hook.plugin, &hook.token).await {
                Ok(()) => self.cleaned_twice += 1,
                Err(error) if is_host(&error, &LIMIT_CODES) => return Ok(None),
                Err(error) => {
                    return Ok(Some(format!(
                        "a second cleanup of `{}` failed with {error}",
                        hook.token
                    )));
                }
            }
        }
        let after = trial.folder.snapshot()?;
        let changed =
            before.keys().chain(after.keys()).find(|path| before.get(*path) != after.get(*path));
        Ok(changed.map(|path| format!("a second cleanup changed `{}`", path.display())))
    }
}

/// A case's surroundings, with what generated inputs name, under limits that keep a survey short.
fn surroundings(mut setup: Setup) -> Setup {
    setup.files.entry(FILE).or_insert("a,b\n1,2\n".into());
    setup.files.entry(format!("{DIR}/{FILE}")).or_insert("naïve".into());
    let limits = Limits::default().timeout_ms(1000).fuel(1_000_000_000).write_mb(16);
    Setup { limits, origin: Some(ORIGIN), ..setup }
}

/// What the sandbox refused because of the action's effect. It logs that even if the action hides it.
fn overreach(trial: &Trial) -> Option<String> {
    let mut refusals = trial.logs.iter().filter_map(|line| line.strip_prefix("warn: denied: "));
    refusals.find(|refusal| refusal.starts_with("an action with the effect")).map(String::from)
}

/// The host names a refusal as the cause of a trap that follows it.
fn is_trap(error: &Failure) -> bool {
    is_host(error, &["trap"])
        || (is_host(error, &["denied"]) && error.message.contains("then failed with trap:"))
}

fn is_host(error: &Failure, codes: &[&str]) -> bool {
    error.source == FailureSource::Host && codes.contains(&error.code.as_str())
}

/// Keeps the first fault, with the call that shows it.
fn note(
    slot: &mut Option<String>,
    fault: Option<String>,
    lab: &Lab,
    action: &ActionDef,
    args: &Table,
    trial: &Trial,
) {
    if let (None, Some(fault)) = (&slot, fault) {
        let call = super::call_text(lab.bare(&action.name), args);
        *slot = Some(format!("{}\nThe call, as a case:\n{call}", trial.folder.abbreviate(&fault)));
    }
}

fn conclude(fault: &Option<String>, tries: usize, untried: &str) -> Finding {
    match fault {
        Some(fault) => (Verdict::Failed, fault.clone()),
        None if tries == 0 => (Verdict::Skipped, untried.into()),
        None => (Verdict::Passed, String::new()),
    }
}
