//! Keys that stand twice in one object. Which one was meant is never guessed.

use std::borrow::Cow;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::json::{Json, Kind, Member};
use crate::diagnostic::{Code, Log};
use crate::text::Quoted;

/// Up to this many keys, comparing each pair beats hashing.
const FEW: usize = 12;

/// In `json` and everything inside it.
pub(super) fn report_all(json: Json<'_>, log: &mut Log) {
    match json.kind() {
        Kind::Array => json.elements().for_each(|element| report_all(element, log)),
        Kind::Object => {
            report_own(json, Code::Syntax, log);
            json.members().for_each(|member| report_all(member.value, log));
        }
        _ => {}
    }
}

pub(super) fn report_own(object: Json<'_>, code: Code, log: &mut Log) {
    each_repeated(object, false, |member| report(member, code, log));
}

/// Among the keys of a plan or a step, which match without regard to case.
pub(super) fn report_keys(object: Json<'_>, log: &mut Log) {
    each_repeated(object, true, |member| report(member, Code::Syntax, log));
}

fn report(member: Member<'_>, code: Code, log: &mut Log) {
    let noun = if code == Code::DuplicateOutput { "output" } else { "key" };
    log.error(
        code,
        member.key.span(),
        format_args!("duplicate {noun} {}; keep only one", Quoted(member.name)),
    );
}

fn each_repeated<'a>(object: Json<'a>, ignore_case: bool, mut found: impl FnMut(Member<'a>)) {
    let (mut few, mut many) = (SmallVec::<[&str; FEW]>::new(), None::<HashSet<Cow<'_, str>>>);
    let folded = |name: &'a str| {
        if ignore_case { name.to_ascii_lowercase().into() } else { Cow::Borrowed(name) }
    };
    for member in object.members() {
        let repeated = if few.len() < FEW {
            let same = |seen: &&str| {
                if ignore_case {
                    seen.eq_ignore_ascii_case(member.name)
                } else {
                    *seen == member.name
                }
            };
            let repeated = few.iter().any(same);
            few.push(member.name);
            repeated
        } else {
            !many
                .get_or_insert_with(|| few.iter().copied().map(folded).collect())
                .insert(folded(member.name))
        };
        if repeated {
            found(member);
        }
    }
}
