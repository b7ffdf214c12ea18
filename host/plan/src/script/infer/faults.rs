//! Collects what each use of a value comes to, and reports those that cannot work.

use foldhash::HashMap;
use ruff_text_size::TextRange;

use super::Inferrer;
use super::members;
use super::values::Atom;
use crate::check::names::{listing, names};
use crate::diagnostic::{Code, is_typo_of};
use crate::schema::{Kinds, Type};
use crate::script::analysis::CallSite;
use crate::script::report::Report;
use crate::text::{Clipped, Quoted};
use crate::{ActionDef, Port};

const FAILURE_FIELDS: [&str; 4] = ["code", "message", "details", "retryable"];

/// Each names the value that is at fault.
#[derive(Clone, Copy)]
pub(super) enum Fault<'a> {
    Missing(Atom<'a>, &'a str),
    /// Its schema allows the key without listing it.
    Unlisted(Atom<'a>, &'a str),
    NoMethod(Atom<'a>, &'a str),
    NoArray(Atom<'a>),
    /// A whole result, where one of Python's functions takes text.
    NoText(Atom<'a>),
    /// `result` is the only value that the argument can have, if there is one.
    Mismatch {
        site: usize,
        input: &'a Port,
        given: Type,
        result: Option<Atom<'a>>,
    },
    /// A key of `**dict`, at this site.
    UnknownInput(usize, &'a str),
}

/// What one place of the script came to, over all the calls of its function.
#[derive(Default)]
pub(super) struct Finding<'a> {
    fault: Option<Fault<'a>>,
    /// Whether it worked in some call.
    has_worked: bool,
    /// Whether it fails in a call that surely gets there.
    is_certain: bool,
}

pub(super) type Findings<'a> = HashMap<TextRange, Finding<'a>>;

impl<'a> Inferrer<'a> {
    /// Notes one use. If `raises`, its fault counts even where other calls of the function work.
    pub(super) fn note(&mut self, at: TextRange, fault: Option<Fault<'a>>, raises: bool) {
        let finding = self.findings.entry(at).or_default();
        let Some(fault) = fault else { return finding.has_worked = true };
        let is_certain = raises && !self.now.is_conditional && !self.now.may_have_left;
        if finding.fault.is_none() || is_certain && !finding.is_certain {
            (finding.fault, finding.is_certain) = (Some(fault), is_certain);
        }
    }

    pub(super) fn report(&mut self, report: &mut Report<'_>) {
        let findings = self.findings.iter().filter(|(_, it)| it.is_certain || !it.has_worked);
        let mut faults: Vec<_> = findings.filter_map(|(at, it)| Some((*at, it.fault?))).collect();
        faults.sort_by_key(|(at, _)| (at.start(), at.end()));
        for (at, fault) in faults {
            let site = match fault {
                Fault::Mismatch { site, .. } | Fault::UnknownInput(site, _) => Some(site),
                _ => None,
            };
            report.set_step(site.map(|site| &*self.analysis.sites[site].id));
            match fault {
                Fault::Missing(atom, name) => self.report_missing(atom, name, at, report),
                Fault::Unlisted(atom, name) => self.report_unlisted(atom, name, at, report),
                Fault::NoMethod(atom, name) => self.report_method(atom, name, at, report),
                Fault::NoArray(atom) | Fault::NoText(atom) => self.report_index(atom, at, report),
                Fault::UnknownInput(site, name) => self.report_input(site, name, at, report),
                Fault::Mismatch { input, given, result, .. } => {
                    self.report_mismatch(input, given, result, at, report);
                }
            }
        }
        report.set_step(None);
    }

    /// The site and the action of a result.
    fn source(&self, atom: Atom<'a>) -> Option<(&'a CallSite<'a>, &'a ActionDef)> {
        let Atom::Result(index) = atom else { return None };
        let site = &self.analysis.sites[index];
        Some((site, &site.action?.def))
    }

    /// An error about a result, with its action's outputs as the valid names.
    fn report_output(
        &mut self,
        atom: Atom<'a>,
        name: &str,
        fault: &str,
        at: TextRange,
        report: &mut Report<'_>,
    ) {
        let Some((site, def)) = self.source(atom) else { return };
        report.set_step(Some(&site.id));
        report
            .error(
                Code::UnknownOutput,
                at,
                format_args!("the result of {} {fault}", Quoted(&def.name)),
            )
            .candidates(name, || names(&def.outputs))
            .note(|| listing(def, "declares", &def.outputs, &mut self.types));
    }

    fn report_missing(
        &mut self,
        atom: Atom<'a>,
        name: &str,
        at: TextRange,
        report: &mut Report<'_>,
    ) {
        let quoted = Quoted(name);
        let kinds = self.atom_kinds(atom);
        let (subject, known) = match atom {
            Atom::Result(_) => {
                return self.report_output(
                    atom,
                    name,
                    &format!("has no output {quoted}"),
                    at,
                    report,
                );
            }
            // As in a JSON plan: the schema stops at the array, and so does the check.
            Atom::Data(ty)
                if kinds.meets(Kinds::ARRAY) && self.types.element(ty, None) == Type::ANY =>
            {
                let message = format_args!(
                    "the schema says only that this is an array, so {quoted} is unlikely to exist; pick an element first, as in `[0]`"
                );
                report.warning(Code::UnverifiedOutput, at, message);
                return;
            }
            Atom::Failure => ("`ActionError`".to_owned(), FAILURE_FIELDS.to_vec()),
            Atom::Data(ty) => {
                (format!("this {}", self.types.describe(ty)), self.types.field_names(ty))
            }
            Atom::Object(id) if kinds == Kinds::OBJECT => {
                ("this dict".to_owned(), self.heap[id].fields.keys().take(512).copied().collect())
            }
            _ => (format!("this {}", self.types.describe(Type::of(kinds))), Vec::new()),
        };
        let is_array = kinds != Kinds::ALL && kinds.meets(Kinds::ARRAY);
        let hint = match self.looped_action(at).filter(|_| atom == Atom::TEXT) {
            Some(def) => {
                let message = format_args!(
                    "{subject} has no field {quoted}; a loop over the whole result of {} gives the names of its outputs, so loop over one of them",
                    Quoted(&def.name)
                );
                return report
                    .error(Code::UnknownField, at, message)
                    .note(|| listing(def, "declares", &def.outputs, &mut self.types));
            }
            None if is_array => "; loop over it, or pick an element, as in `[0]`",
            None if kinds.without(Kinds::NULL) == Kinds::TEXT => {
                "; if it holds JSON, parse it with `json.loads`, or fetch it with `http.get_json`"
            }
            None => "",
        };
        report
            .error(Code::UnknownField, at, format_args!("{subject} has no field {quoted}{hint}"))
            .candidates(name, || known);
    }

    /// The action whose whole result is looped over nearest to `at`.
    fn looped_action(&self, at: TextRange) -> Option<&'a ActionDef> {
        let distance = |to: &TextRange| to.start().to_u32().abs_diff(at.start().to_u32());
        let (_, site) = self.looped_results.iter().map(|(to, site)| (distance(to), *site)).min()?;
        Some(self.source(Atom::Result(site))?.1)
    }

    fn report_unlisted(
        &mut self,
        atom: Atom<'a>,
        name: &str,
        at: TextRange,
        report: &mut Report<'_>,
    ) {
        if let Some((site, def)) = self.source(atom) {
            let which = if def.outputs.is_empty() { "its outputs" } else { "all of its outputs" };
            let message = format_args!(
                "action {} does not declare {which}, so this cannot be checked",
                Quoted(&def.name)
            );
            report.set_step(Some(&site.id));
            report
                .warning(Code::UnverifiedOutput, at, message)
                .candidates(name, || names(&def.outputs));
        } else if let Atom::Data(ty) = atom {
            let listed = self.types.field_names(ty);
            // Most generators leave objects open without meaning to, so only a clear typo is a fault.
            if !self.types.is_learnt(ty) && listed.iter().any(|listed| is_typo_of(name, listed)) {
                return self.report_missing(atom, name, at, report);
            }
            let message = format_args!(
                "the schema does not list a field {}, so this cannot be checked",
                Quoted(name)
            );
            report.warning(Code::UnverifiedOutput, at, message).candidates(name, || listed);
        }
    }

    fn report_method(
        &mut self,
        atom: Atom<'a>,
        name: &str,
        at: TextRange,
        report: &mut Report<'_>,
    ) {
        let quoted = Quoted(name);
        if let Some((_, def)) = self.source(atom) {
            if names(&def.outputs).any(|output| output == name) {
                let fault =
                    format!("has {quoted} as an output, not a method; drop the parentheses");
                return self.report_output(atom, "", &fault, at, report);
            }
            let fault = format!("is a dict of its outputs, and has no method {quoted}");
            return self.report_output(atom, name, &fault, at, report);
        }
        let ty = match atom {
            Atom::Data(ty) => ty,
            Atom::Result(_) => return,
            _ => Type::of(Kinds::TEXT),
        };
        let (subject, mut known) = (self.types.describe(ty), self.types.field_names(ty));
        if known.contains(&name) {
            let message = format_args!("{quoted} is a field, not a method; drop the parentheses");
            report.error(Code::UnknownField, at, message);
            return;
        }
        if self.types.kinds(ty).meets(Kinds::TEXT) {
            known.extend(members::of_text());
        }
        let message = format_args!("this {subject} has no method {quoted}");
        report.error(Code::UnknownField, at, message).candidates(name, || known);
    }

    fn report_index(&mut self, atom: Atom<'a>, at: TextRange, report: &mut Report<'_>) {
        let Atom::Data(ty) = atom else {
            return self.report_output(
                atom,
                "",
                "is a dict of its outputs; name one first",
                at,
                report,
            );
        };
        let message = format_args!("this {} is no array", self.types.describe(ty));
        report.error(Code::UnknownField, at, message).candidates("", || self.types.field_names(ty));
    }

    fn report_input(&mut self, site: usize, name: &str, at: TextRange, report: &mut Report<'_>) {
        let Some((_, def)) = self.source(Atom::Result(site)) else { return };
        let message = format_args!("action {} has no input {}", Quoted(&def.name), Quoted(name));
        report
            .error(Code::UnknownInput, at, message)
            .candidates(name, || names(&def.inputs))
            .note(|| listing(def, "takes", &def.inputs, &mut self.types));
    }

    fn report_mismatch(
        &mut self,
        input: &'a Port,
        given: Type,
        result: Option<Atom<'a>>,
        at: TextRange,
        report: &mut Report<'_>,
    ) {
        let (name, wanted) = (Quoted(&input.name), self.types.of(&input.schema));
        let differ_inside = self.types.kinds(given).meets(self.types.kinds(wanted));
        let [takes, gives] = [wanted, given].map(|ty| {
            if differ_inside { self.types.describe_fully(ty) } else { self.types.describe(ty) }
        });
        let (takes, gives) = (Clipped(&takes, 200), Clipped(&gives, 200));
        let Some((_, def)) = result.and_then(|result| self.source(result)) else {
            let message = format_args!("input {name} takes {takes}, but this is {gives}");
            report.error(Code::TypeMismatch, at, message);
            return;
        };
        let message = format_args!(
            "input {name} takes {takes}, but this is the whole result of {}; name one output",
            Quoted(&def.name)
        );
        report
            .error(Code::TypeMismatch, at, message)
            .candidates("", || names(&def.outputs))
            .note(|| listing(def, "declares", &def.outputs, &mut self.types));
    }
}
