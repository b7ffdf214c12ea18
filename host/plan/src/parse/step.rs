//! A step's id, action and arguments.

use std::sync::Arc;

use super::dialect::{self, StepKey};
use super::ids::{Name, StepIds, as_number, is_id_character};
use super::json::{Json, Kind, Member};
use super::plan::{Arguments, Callee, Step};
use super::{control, duplicates, wrong_type};
use crate::diagnostic::{Code, Log, is_typo_of};
use crate::text::Quoted;

/// The steps of both lists, where `finally` begins among them, and their ids; `None` once
/// there are too many faults to go on.
pub(super) fn read_all<'a>(
    main: Json<'a>,
    finally: Option<Json<'a>>,
    log: &mut Log,
) -> Option<(Vec<Step<'a>>, usize, StepIds<'a>)> {
    let last_entries = finally.into_iter().flat_map(Json::elements).map(|entry| (entry, false));
    let entries = main.elements().map(|entry| (entry, true)).chain(last_entries);
    let capacity = entries.clone().filter(|(entry, _)| entry.kind() == Kind::Object).count();
    let (mut steps, mut ids) = (Vec::with_capacity(capacity), StepIds::with_capacity(capacity));
    let (mut first_finally, mut controlled, mut conditionals) = (0, Vec::new(), Vec::new());
    for (entry, is_main) in entries {
        log.leave_step();
        if log.has_overflowed() {
            return None;
        }
        if entry.kind() != Kind::Object {
            log.error(Code::InvalidPlan, entry.span(), "a step must be an object with an `action`");
            ids.skip_position();
            continue;
        }
        let keys = Keys::of(entry);
        if keys.has_type && dialect::is_conditional(entry) {
            conditionals.push(entry);
            ids.skip_position();
            continue;
        }
        if keys.has_control {
            controlled.push((steps.len(), entry));
        }
        let id = keys.register(entry, steps.len(), &mut ids, log);
        steps.push(keys.into_step(id, entry, log));
        first_finally += usize::from(is_main);
    }
    // These name other steps, so they wait until all ids are known.
    for (index, entry) in controlled {
        log.enter_step(&steps[index].id);
        let mut control = control::read(entry, &ids, log);
        control.undo = read_undo(entry, &steps[index].id, log);
        steps[index].control = Some(Box::new(control));
    }
    log.leave_step();
    for entry in conditionals {
        control::apply_conditional(entry, &mut steps, &ids, log);
    }
    Some((steps, first_finally, ids))
}

fn read_undo<'a>(step: Json<'a>, id: &Arc<str>, log: &mut Log) -> Option<Step<'a>> {
    let member = dialect::member(step, "undo").filter(|it| it.value.kind() != Kind::Null)?;
    if member.value.kind() != Kind::Object {
        wrong_type(member, r#"an object such as {"action": "…", "args": {…}}"#, log);
        return None;
    }
    let keys = Keys { is_undo: true, has_unused: true, ..Keys::of(member.value) };
    Some(keys.into_step(Arc::clone(id), member.value, log))
}

/// The best spelling of one key that has the right JSON type.
#[derive(Clone, Copy, Default)]
struct Choice<'a>(Option<(usize, Member<'a>)>);

impl<'a> Choice<'a> {
    fn offer(&mut self, rank: usize, member: Member<'a>) {
        if self.0.is_none_or(|(best, _)| rank < best) {
            self.0 = Some((rank, member));
        }
    }

    fn get(self) -> Option<Member<'a>> {
        self.0.map(|(_, member)| member)
    }
}

#[derive(Default)]
struct Keys<'a> {
    id: Choice<'a>,
    number: Choice<'a>,
    action: Choice<'a>,
    plugin: Choice<'a>,
    args: Choice<'a>,
    is_undo: bool,
    has_type: bool,
    has_control: bool,
    /// Whether some key is unknown, has the wrong type, or repeats another spelling.
    has_unused: bool,
}

impl<'a> Keys<'a> {
    fn of(entry: Json<'a>) -> Self {
        let mut keys = Self::default();
        for member in entry.members().filter(|member| member.value.kind() != Kind::Null) {
            let (key, value) = (StepKey::of(member.name), member.value);
            keys.has_type |= member.name.eq_ignore_ascii_case("type");
            let (choice, rank) = match (key, value.kind()) {
                (StepKey::Id(rank), Kind::String | Kind::Number) => (&mut keys.id, rank),
                (StepKey::Number(rank), _) if number_of(value).is_some() => {
                    (&mut keys.number, rank)
                }
                (StepKey::Action(rank), Kind::String) => (&mut keys.action, rank),
                (StepKey::Plugin, Kind::String) => (&mut keys.plugin, 0),
                (StepKey::Args(rank), kind)
                    if kind == Kind::Object || value.embedded().is_some() =>
                {
                    (&mut keys.args, rank)
                }
                _ => {
                    let is_control = matches!(key, StepKey::After | StepKey::Other(_))
                        || control::is_previous(member);
                    keys.has_control |= is_control;
                    keys.has_unused |= !is_control && key != StepKey::Comment;
                    continue;
                }
            };
            keys.has_unused |= choice.0.is_some();
            choice.offer(rank, member);
        }
        keys
    }

    fn register(
        &self,
        entry: Json<'a>,
        index: usize,
        ids: &mut StepIds<'a>,
        log: &mut Log,
    ) -> Arc<str> {
        let given = self.id.get().or(self.number.get()).map(|member| member.value);
        let text = given.map(|id| id.as_str().unwrap_or(id.written()));
        let id: Arc<str> = text.map_or_else(|| ids.next_position().to_string().into(), Arc::from);
        let span = given.unwrap_or(entry).span();
        log.enter_step(&id);
        if id.is_empty() || !id.chars().all(is_id_character) {
            log.error(
                Code::InvalidPlan,
                span,
                format_args!("the id {} must be letters, digits, `_` and `-`", Quoted(&id)),
            );
        }
        let number = self.number.get().map(|member| member.value).or(given);
        if !ids.add(index, text, number.and_then(number_of)) {
            let message =
                format_args!("step {} has the same id or number as an earlier step", Quoted(&id));
            log.error(Code::DuplicateStep, span, message);
        }
        id
    }

    fn into_step(self, id: Arc<str>, entry: Json<'a>, log: &mut Log) -> Step<'a> {
        duplicates::report_keys(entry, log);
        let mut args = self.arguments(log);
        let mut action_explained = false;
        for member in
            entry.members().filter(|member| self.has_unused && member.value.kind() != Kind::Null)
        {
            match self.report_unused(member, log) {
                Some(StepKey::Args(_)) => args.incomplete = true,
                Some(StepKey::Action(_) | StepKey::Plugin) => action_explained = true,
                _ => {}
            }
        }
        let name = |member: Member<'a>| Name {
            text: member.value.as_str().unwrap_or_default(),
            span: member.value.span(),
        };
        let callee = match (self.plugin.get().map(name), self.action.get()) {
            (Some(plugin), Some(action)) => Some(Callee::Both {
                plugin: plugin.text,
                action: name(action),
                may_be_label: dialect::is_comment(action.name),
            }),
            (plugin, action) => plugin.map(Callee::Plugin).or(action.map(name).map(Callee::Action)),
        };
        if callee.is_none() && !action_explained {
            let owner = if self.is_undo { "`undo`" } else { "the step" };
            log.error(Code::InvalidPlan, entry.span(), format_args!("{owner} names no `action`"));
        }
        Step { id, callee, args, control: None }
    }

    fn arguments(&self, log: &mut Log) -> Arguments<'a> {
        let wraps_literals =
            self.action.get().is_some_and(|action| dialect::wraps_literals(action.name));
        let written = self.args.get().map(|member| member.value);
        match written.map(|args| args.embedded().unwrap_or(Ok(args))).transpose() {
            Ok(object) => {
                if let Some(object) = object {
                    duplicates::report_all(object, log);
                }
                Arguments { object, incomplete: false, wraps_literals }
            }
            Err((span, error)) => {
                log.error(
                    error.code(),
                    span,
                    format_args!("in the JSON inside this string: {error}"),
                );
                Arguments { incomplete: true, ..Arguments::default() }
            }
        }
    }

    /// Reports a key that goes unused. On an error, tells which key was probably meant.
    fn report_unused(&self, member: Member<'a>, log: &mut Log) -> Option<StepKey> {
        let (key, name, span) = (StepKey::of(member.name), Quoted(member.name), member.key.span());
        let is_for_steps = control::is_previous(member)
            || matches!(
                key,
                StepKey::Id(_) | StepKey::Number(_) | StepKey::After | StepKey::Other(_)
            );
        let key = if self.is_undo && is_for_steps { StepKey::Unknown } else { key };
        let (choice, expected) = match key {
            StepKey::Unknown => return self.report_unknown(member, log),
            _ if dialect::is_comment(member.name) || control::is_previous(member) => return None,
            StepKey::Args(_)
                if member.value.is_empty_container() || member.value.as_str() == Some("") =>
            {
                return None;
            }
            StepKey::Id(_) => (self.id, "text or a number"),
            StepKey::Number(_) => (self.number, "a whole number"),
            StepKey::Action(_) => (self.action, "an action's name"),
            StepKey::Plugin => (self.plugin, "a plugin's name"),
            StepKey::Args(_) if member.name.eq_ignore_ascii_case("input") => {
                (self.args, r#""previous", or an object"#)
            }
            StepKey::Args(_) => (self.args, "an object of inputs by name"),
            _ => return None,
        };
        // Text under `input` is a mistyped "previous", whatever else holds the arguments.
        let misses_previous = member.name.eq_ignore_ascii_case("input")
            && member.value.as_str().is_some()
            && member.value.embedded().is_none();
        let Some(used) = choice.get().filter(|_| !misses_previous) else {
            wrong_type(member, expected, log);
            return Some(key);
        };
        if used.name.eq_ignore_ascii_case(member.name) || used.value.same_as(member.value) {
            return None;
        }
        let message = format_args!("{name} is ignored, since the step has {}", Quoted(used.name));
        // Arguments that would be dropped change what the step does; a second name for it does not.
        if matches!(key, StepKey::Args(_))
            && (member.value.kind() == Kind::Object || member.value.embedded().is_some())
        {
            log.error(Code::UnknownKey, span, message);
            return Some(key);
        }
        log.warning(Code::UnknownKey, span, message);
        None
    }

    fn report_unknown(&self, member: Member<'a>, log: &mut Log) -> Option<StepKey> {
        let (owner, known): (_, &[&str]) = if self.is_undo {
            ("`undo`", &dialect::UNDO_KEYS)
        } else {
            ("a step", &dialect::STEP_KEYS)
        };
        let message = format_args!("{owner} has no key {}", Quoted(member.name));
        log.error(Code::UnknownKey, member.key.span(), message)
            .candidates(member.name, || known.iter().copied());
        let meant = ["action", "args"].into_iter().find(|known| is_typo_of(member.name, known));
        // Without `args`, the key may be an argument, or hold them all.
        meant.map(StepKey::of).or(self.args.0.is_none().then_some(StepKey::Args(0)))
    }
}

fn number_of(json: Json<'_>) -> Option<u64> {
    json.as_count().or_else(|| as_number(json.as_str()?))
}
