//! Runs jq filters on jaq's interpreter, with the meaning that they have in jq 1.8.

mod builtins;
mod filter;
mod value;

use jaq_core::compile::Undefined;
use jaq_core::load::parse::{Def, Term};
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Vars};
use planhost_sdk::{Error, Json, Result};

use self::builtins::Data;
use self::value::Value;

/// jaq loads a program only from text. So the rewritten filter becomes a definition, and this calls it.
const MAIN: &str = "_filter";

/// The list of results if the filter iterates, and otherwise its one result or `null`.
pub fn query(code: &str, input: Json) -> Result<Json> {
    let invalid = |cause: String| Error::new("invalid-filter", format!("`{code}`: {cause}"));
    let term = filter::parse(code).map_err(invalid)?;
    let iterates = filter::iterates(&term);
    let mut results = run(&compile(term).map_err(invalid)?, input.into())?;
    match results.len() {
        _ if iterates => Ok(results.into()),
        0 | 1 => Ok(results.pop().unwrap_or_default()),
        _ => Err(failed("the filter gives several results: write `[…]` around it".into())),
    }
}

fn compile(body: Term<&str>) -> Result<Filter<Data>, String> {
    let arena = Arena::default();
    let mut definitions: Vec<Def<&str>> = builtins::definitions();
    definitions.push(Def { name: MAIN, args: Vec::new(), body });
    for definition in &mut definitions {
        filter::rewrite(&mut definition.body);
    }
    let loaded = Loader::new(definitions).load(&arena, File { code: MAIN, path: () });
    let modules = loaded.map_err(|_| "it cannot be loaded")?;
    Compiler::default().with_funs(builtins::natives()).compile(modules).map_err(|files| match files
        .iter()
        .flat_map(|(_, names)| names)
        .next()
    {
        Some((name, Undefined::Filter(count))) => {
            format!("there is no filter `{name}` with {count} argument(s)")
        }
        Some((name, kind)) => format!("there is no {} `{name}`", kind.as_str()),
        None => "it cannot be compiled".into(),
    })
}

fn run(filter: &Filter<Data>, input: Value) -> Result<Vec<Json>> {
    let context = Ctx::<Data>::new(&filter.lut, Vars::new([]));
    let mut results = Vec::new();
    for result in filter.id.run((context, input)) {
        let value = result.map_err(|stop| match stop.get_err() {
            Ok(error) => failed(format!("{:.500}", error.into_val().to_text())),
            Err(_) => failed("the filter halted".into()),
        })?;
        let not_json =
            || failed("the filter gives NaN or an infinity, which JSON cannot hold".into());
        results.push(value.into_json().ok_or_else(not_json)?);
    }
    Ok(results)
}

fn failed(cause: String) -> Error {
    Error::new("query-failed", cause)
}
