//! Makes a step of each call site, and checks what needs no types: input names, literals and grants.

use std::sync::Arc;

use foldhash::HashMap;
use ruff_text_size::Ranged;

use super::analysis::{Analysis, Argument, CallSite};
use super::literal::{constant, literal, text};
use super::report::Report;
use crate::check::names::{Ports, listing, names};
use crate::diagnostic::{Code, is_typo_of};
use crate::ir::{Arg, Expr, Step};
use crate::schema::Types;
use crate::syntax::{Declared, Syntax};
use crate::text::{Clipped, Preview, Quoted};
use crate::{ActionDef, CheckOptions, Effect, Port, Value};

/// The arguments that are a step's `retry` and `timeout_ms`.
const SETTINGS: [&str; 2] = ["_retry", "_timeout_ms"];
/// How many names are compared with another, to find a typo.
const MAX_COMPARED: usize = 64;

#[derive(Default)]
pub(super) struct Steps {
    pub steps: Vec<Step>,
    pub actions: Vec<Arc<ActionDef>>,
}

pub(super) fn check(
    analysis: &Analysis<'_>,
    options: CheckOptions,
    report: &mut Report<'_>,
) -> Steps {
    let mut all = Steps::default();
    let mut known = HashMap::<&str, (usize, Ports<'_>)>::default();
    let mut checker =
        Checker { analysis, report, types: Types::default(), syntax_faults: HashMap::default() };
    for site in &analysis.sites {
        let Some(entry) = site.action else { continue };
        checker.report.set_step(Some(&site.id));
        if entry.disabled {
            let message = format_args!("action {} is disabled", Quoted(&entry.def.name));
            checker.report.error(Code::DisabledAction, site.callee, message);
        }
        let (action, inputs) = known.entry(&entry.def.name).or_insert_with(|| {
            all.actions.push(Arc::clone(&entry.def));
            (all.actions.len() - 1, Ports::new(&entry.def.inputs))
        });
        let args = checker.arguments(site, &entry.def, inputs);
        all.steps.push(Step { id: Arc::clone(&site.id), action: *action, args, ..Step::default() });
    }
    report_missing_grants(analysis, options, report);
    report.set_step(None);
    all
}

struct Checker<'a, 'c, 'r> {
    analysis: &'a Analysis<'a>,
    report: &'c mut Report<'r>,
    types: Types<'a>,
    /// What is wrong with each text that was checked, if anything is.
    syntax_faults: HashMap<(Syntax, Arc<String>), Option<String>>,
}

impl<'a> Checker<'a, '_, '_> {
    /// Returns the literal ones.
    fn arguments(
        &mut self,
        site: &CallSite<'a>,
        def: &'a ActionDef,
        inputs: &Ports<'a>,
    ) -> Vec<Arg> {
        let (mut args, mut given, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_complete = true;
        for argument in &site.arguments {
            let Some(name) = argument.name else {
                // The types' pass reports the keys that are no inputs.
                match spelt_keys(argument.value) {
                    Some(keys) => {
                        given.extend(keys.iter().filter_map(|key| inputs.find(key)));
                        unknown.extend(keys.iter().filter(|key| inputs.find(key).is_none()));
                    }
                    None => is_complete = false,
                }
                continue;
            };
            match inputs.find(name) {
                Some(port) => {
                    given.push(port);
                    let value = self.argument(site, argument, &def.inputs[port]);
                    let value = value.filter(|_| literal(argument.value).is_some());
                    args.extend(value.map(|value| Arg {
                        port,
                        value: Expr::Literal(value),
                        if_present: false,
                    }));
                }
                None if SETTINGS.contains(&name) => self.setting(name, argument),
                None if inputs.others.is_some() => self.other_input(def, name, argument),
                None => {
                    unknown.push(name);
                    let message =
                        format_args!("action {} has no input {}", Quoted(&def.name), Quoted(name));
                    let settings = SETTINGS.into_iter().filter(|it| is_typo_of(name, it));
                    self.report
                        .error(Code::UnknownInput, argument.range, message)
                        .candidates(name, || names(&def.inputs).chain(settings))
                        .note(|| listing(def, "takes", &def.inputs, &mut self.types));
                }
            }
        }
        given.sort_unstable();
        unknown.truncate(MAX_COMPARED);
        if is_complete {
            for port in inputs.required.iter().filter(|port| given.binary_search(port).is_err()) {
                // A mistyped name is one fault, and has been reported.
                if !unknown.iter().any(|written| is_typo_of(written, &def.inputs[*port].name)) {
                    self.report_missing(site, def, &def.inputs[*port]);
                }
            }
        }
        args.sort_by_key(|arg| arg.port);
        args
    }

    /// The argument's value, if it is known and valid.
    fn argument(
        &mut self,
        site: &CallSite<'a>,
        argument: &Argument<'a>,
        input: &'a Port,
    ) -> Option<Value> {
        let mut value = constant(self.analysis, argument.value)?;
        if value == Value::Null && input.reads_null_as_absent() {
            return None;
        }
        let (name, range) = (Quoted(&input.name), argument.value.range());
        let ty = self.types.of(&input.schema);
        if !self.types.allows(ty, &value) {
            let takes = self.types.describe(ty);
            let message = format_args!("input {name} takes {takes}, not {}", Preview(&value));
            self.report
                .error(Code::InvalidValue, range, message)
                .candidates(value.as_str().unwrap_or_default(), || self.types.choices(ty));
            return None;
        }
        if let Err(error) = input.schema.admit(&mut value) {
            self.report.error(Code::InvalidValue, range, format_args!("input {name}: {error}"));
            return None;
        }
        if let Some(fault) = self.syntax_fault(site, input, &value) {
            let message = format_args!("input {name} {}", Clipped(&fault, 200));
            if site.is_handled {
                self.report.warning(Code::InvalidValue, range, message);
            } else {
                self.report.error_unless_started(Code::InvalidValue, range, message);
            }
        }
        Some(value)
    }

    fn syntax_fault(&mut self, site: &CallSite<'a>, input: &Port, value: &Value) -> Option<String> {
        let declared = Declared::of(&input.schema)?;
        if declared.unless.is_some_and(|switch| self.may_be_true(site, switch)) {
            return None;
        }
        value.as_array().unwrap_or(std::slice::from_ref(value)).iter().find_map(|element| {
            let Value::Text(text) = element else { return None };
            let known = self.syntax_faults.entry((declared.syntax, Arc::clone(text)));
            known.or_insert_with(|| declared.syntax.fault(text)).clone()
        })
    }

    fn may_be_true(&self, site: &CallSite<'a>, name: &str) -> bool {
        let mut inputs = site.action.into_iter().flat_map(|entry| &entry.def.inputs);
        match site.arguments.iter().find(|argument| argument.name == Some(name)) {
            Some(argument) => constant(self.analysis, argument.value) != Some(false.into()),
            None => {
                site.arguments.iter().any(|argument| argument.name.is_none())
                    || inputs.any(|it| &*it.name == name && it.schema.json()["default"] == true)
            }
        }
    }

    fn setting(&mut self, name: &str, argument: &Argument<'a>) {
        let Some(value) = constant(self.analysis, argument.value) else { return };
        if value != Value::Null && value.as_i64().is_none_or(|count| count < 1) {
            let message = format_args!("`{name}` takes an integer from 1, not {}", Preview(&value));
            self.report.error(Code::InvalidValue, argument.value.range(), message);
        }
    }

    /// An input that the action allows without listing it.
    fn other_input(&mut self, def: &ActionDef, name: &str, argument: &Argument<'a>) {
        // A typo of a required input is reported as a missing input.
        let mut optional = def.inputs.iter().take(MAX_COMPARED).filter(|input| !input.required);
        if let Some(near) = optional.find(|input| is_typo_of(name, &input.name)) {
            let (written, listed) = (Quoted(name), Quoted(&near.name));
            let message =
                format_args!("{written} is passed on as it is, and does not set {listed}");
            self.report
                .warning(Code::UnknownInput, argument.range, message)
                .candidates(name, || [&*near.name]);
        }
    }

    fn report_missing(&mut self, site: &CallSite<'a>, def: &'a ActionDef, input: &'a Port) {
        let ty = self.types.of(&input.schema);
        let (name, kind) = (Quoted(&input.name), self.types.describe(ty));
        let message = format_args!("action {} needs input {name} ({kind})", Quoted(&def.name));
        self.report
            .error(Code::MissingInput, site.callee, message)
            .note(|| listing(def, "takes", &def.inputs, &mut self.types));
    }
}

/// The keys of a dict that spells all of them out.
fn spelt_keys(dict: &ruff_python_ast::Expr) -> Option<Vec<&str>> {
    dict.as_dict_expr()?.iter_keys().map(|key| text(key?)).collect()
}

/// Reports each action once: where it would be denied after a write, or else at its first site.
fn report_missing_grants(analysis: &Analysis<'_>, options: CheckOptions, report: &mut Report<'_>) {
    let denied = denied_after_write(analysis).filter(|_| options.require_grants_after_writes);
    let mut reported = foldhash::HashSet::default();
    for (index, site) in denied.into_iter().chain(&analysis.sites).enumerate() {
        let Some(entry) = site.action.filter(|entry| !entry.missing_grants.is_empty()) else {
            continue;
        };
        if !reported.insert(&entry.def.name) {
            continue;
        }
        let grants = entry.missing_grants.join(", ");
        let (name, grants) = (Quoted(&entry.def.name), Clipped(&grants, 400));
        report.set_step(Some(&site.id));
        if index == 0 && denied.is_some() {
            let message = format_args!(
                "action {name} would be denied after the plan has written; it needs {grants}"
            );
            report.error_unless_started(Code::MissingGrant, site.callee, message);
        } else {
            let message = format_args!("action {name} needs access that is not granted: {grants}");
            report.warning(Code::MissingGrant, site.callee, message);
        }
    }
}

/// The first site that is surely denied, if a granted write comes before it.
fn denied_after_write<'s, 'a>(analysis: &'s Analysis<'a>) -> Option<&'s CallSite<'a>> {
    let calls = || analysis.sites.iter().filter(|site| site.hook.is_none());
    let is_granted =
        |site: &CallSite<'_>| site.action.is_none_or(|it| it.missing_grants.is_empty());
    // A call is made once its arguments are computed, so calls are made in the order of their ends.
    let denied =
        calls().filter(|it| it.is_certain && !is_granted(it)).min_by_key(|it| it.call.end())?;
    let writes = |site: &CallSite<'_>| site.action.is_some_and(|it| it.def.effect == Effect::Write);
    calls()
        .any(|site| site.call.end() < denied.call.end() && is_granted(site) && writes(site))
        .then_some(denied)
}
