//! Records each call site: the input that each argument sets, and the id of its step.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::Resolver;
use super::actions::input_name;
use crate::CatalogEntry;
use crate::call::Trigger;
use crate::check::names::names;
use crate::diagnostic::Code;
use crate::parse::is_id_character;
use crate::script::analysis::{Analysis, Argument, CallSite};
use crate::text::Quoted;

const MAX_ID_CHARS: usize = 48;

/// What a call site calls.
pub(super) struct Callee<'a> {
    /// `None` after a reported fault.
    pub action: Option<&'a CatalogEntry>,
    pub range: TextRange,
    pub hook: Option<Trigger>,
    /// How many of the first arguments name the action.
    pub skipped: usize,
}

impl<'a> Resolver<'a, '_, '_> {
    pub(super) fn add_site(&mut self, call: &'a ExprCall, callee: Callee<'a>) {
        self.names_the_catalog |= callee.action.is_some();
        let arguments = self.arguments(call, &callee);
        let variable = self.assigned.filter(|(name, value)| *name != "_" && is_from(value, call));
        let action = callee.action.and_then(|entry| entry.def.name.rsplit('.').next());
        let name = variable.map(|(name, _)| name).or(action).filter(|name| !name.is_empty());
        let id = name.unwrap_or("call").chars().take(MAX_ID_CHARS);
        let id: String = id.map(|it| if is_id_character(it) { it } else { '_' }).collect();
        for argument in &arguments {
            self.visit_expr(argument.value);
        }
        self.analysis.sites.push(CallSite {
            call,
            action: callee.action,
            callee: callee.range,
            hook: callee.hook,
            arguments,
            is_handled: self.place.is_handled,
            is_certain: self.place.is_certain,
            id: id.into(),
        });
    }

    /// After a fault an argument has no name, so that no input is then reported as missing.
    fn arguments(&mut self, call: &'a ExprCall, callee: &Callee<'a>) -> Vec<Argument<'a>> {
        let def = callee.action.map(|entry| &*entry.def);
        let mut unfilled = def.into_iter().flat_map(|def| names(&def.inputs));
        let (mut arguments, mut is_faulty) = (Vec::new(), false);
        for value in call.arguments.args.iter().skip(callee.skipped) {
            let name = unfilled.next().filter(|_| !is_faulty && !value.is_starred_expr());
            if let (Some(def), None, false) = (def, name, is_faulty) {
                is_faulty = true;
                if value.is_starred_expr() {
                    let message =
                        "`*` hides which inputs are set; name them, or use `**` with a dict";
                    self.report.unsupported(value.range(), message);
                } else {
                    let message = format_args!(
                        "action {} has no input left for this argument",
                        Quoted(&def.name)
                    );
                    self.report
                        .error(Code::UnknownInput, value.range(), message)
                        .candidates("", || names(&def.inputs));
                }
            }
            arguments.push(Argument { name, value, range: value.range() });
        }
        let mut given: HashSet<&str> = arguments.iter().filter_map(|it| it.name).collect();
        for keyword in &call.arguments.keywords {
            let written = keyword.arg.as_ref();
            let range = written.map_or(keyword.value.range(), |name| name.range);
            let mut name = written.map(|it| def.map_or(it.as_str(), |def| input_name(def, it)));
            if let Some(twice) = name.take_if(|name| !given.insert(name)) {
                let message = format_args!("input {} is given twice", Quoted(twice));
                self.report.error(Code::InvalidPlan, range, message);
            }
            arguments.push(Argument { name, value: &keyword.value, range });
        }
        arguments
    }
}

/// Whether `value` is the result of `call`, or a part of it.
fn is_from(mut value: &Expr, call: &ExprCall) -> bool {
    loop {
        value = match value {
            Expr::Await(it) => &it.value,
            Expr::Attribute(it) => &it.value,
            Expr::Subscript(it) => &it.value,
            Expr::ListComp(it) => &it.elt,
            _ => return value.range() == call.range(),
        };
    }
}

/// Puts the sites in the order of the text, and numbers the ids that repeat.
pub(super) fn number(analysis: &mut Analysis<'_>) {
    analysis.sites.sort_by_key(|site| site.call.start());
    let mut taken: HashSet<Arc<str>> = analysis.sites.iter().map(|it| Arc::clone(&it.id)).collect();
    let mut counts = HashMap::<Arc<str>, usize>::default();
    for (index, site) in analysis.sites.iter_mut().enumerate() {
        analysis.site_places.insert(site.call.range(), index);
        let name = Arc::clone(&site.id);
        let count = counts.entry(Arc::clone(&name)).or_default();
        *count += 1;
        while *count > 1 {
            site.id = format!("{name}_{count}").into();
            if taken.insert(Arc::clone(&site.id)) {
                break;
            }
            *count += 1;
        }
    }
}
