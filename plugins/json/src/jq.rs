//! Runs a filter through jaq.

use jaq_core::data::JustLut;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Vars};
use jaq_json::Val;
use planhost_sdk::{Error, Json, Result, serde_json};

/// Values cross as text, in which both sides keep every digit of an integer.
pub fn run(filter: &str, input: Json) -> Result<Vec<Json>> {
    let failed = |cause: String| Error::new("query-failed", cause);
    let filter = compile(filter)
        .map_err(|cause| Error::new("invalid-filter", format!("`{filter}`: {cause}")))?;
    let text = input.to_string();
    drop(input);
    let input =
        jaq_json::read::parse_single(text.as_bytes()).map_err(|error| failed(error.to_string()))?;
    let context = Ctx::<JustLut<Val>>::new(&filter.lut, Vars::new([]));
    let results =
        filter.id.run((context, input)).map(|result| match result.map_err(|stop| stop.get_err()) {
            Ok(value) => serde_json::from_str(&value.to_string()).map_err(|_| {
                failed(format!("the filter gives {:.200}, which is not JSON", value.to_string()))
            }),
            Err(Ok(error)) => Err(failed(format!("{:.500}", error.to_string()))),
            Err(Err(_)) => Err(failed("the filter halted".into())),
        });
    results.collect()
}

fn compile(code: &str) -> Result<Filter<JustLut<Val>>, String> {
    let definitions = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let arena = Arena::default();
    let modules =
        Loader::new(definitions).load(&arena, File { code, path: () }).map_err(|files| {
            files.iter().find_map(|(_, error)| syntax_fault(error)).unwrap_or_default()
        })?;
    Compiler::default().with_funs(functions).compile(modules).map_err(|files| {
        let undefined = files.iter().flat_map(|(_, names)| names).next();
        undefined
            .map(|(name, kind)| format!("there is no {} `{name}`", kind.as_str()))
            .unwrap_or_default()
    })
}

fn syntax_fault(error: &load::Error<&str>) -> Option<String> {
    let expected = |what: &str, found: &str| match found {
        "" => format!("expected {what} at the end"),
        _ => format!("expected {what} at `{found:.20}`"),
    };
    match error {
        load::Error::Io(_) => Some("a filter cannot load modules".into()),
        load::Error::Lex(faults) => {
            faults.first().map(|(what, found)| expected(what.as_str(), found))
        }
        load::Error::Parse(faults) => {
            faults.first().map(|(what, found)| expected(what.as_str(), found))
        }
    }
}
