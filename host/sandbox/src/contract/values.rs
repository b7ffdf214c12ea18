//! Inputs, outputs and failures, as they cross the boundary.

use std::sync::Arc;

use planhost_plan::call::{Failure, ResolvedLimits, Slots, code, mib};
use planhost_plan::text::shorten;
use planhost_plan::{ActionDef, Port, Value};

use super::wit;
use crate::call::failure;

/// Up to this many bytes of values are converted on the spot; more would hold up other calls.
pub(crate) const SMALL_MESSAGE: usize = 64 << 10;

/// How many times `output_mb` the outputs may take in the host's memory, once they are parsed.
const MAX_EXPANSION: u64 = 8;

/// A failure stays in the report for as long as the run lives, so its parts are cut to these sizes.
const MAX_CODE: usize = 128;
const MAX_MESSAGE: usize = 16 << 10;
const MAX_DETAILS: usize = 64 << 10;

/// Text and bytes are borrowed: their one copy is the one into the guest's memory.
pub(crate) fn lower<'a>(
    ports: &'a [Port],
    inputs: &'a [Option<Value>],
) -> serde_json::Result<Vec<wit::Input<'a>>> {
    let mut lowered = Vec::with_capacity(ports.len());
    for (port, value) in ports.iter().zip(inputs) {
        let value = match value {
            None => continue,
            Some(Value::Text(text)) => wit::Value::Text(text.as_str()),
            Some(Value::Bytes(bytes)) => wit::Value::Bytes(bytes.as_slice()),
            Some(other) => wit::Value::Json(serde_json::to_string(other)?),
        };
        lowered.push((&*port.name, value));
    }
    Ok(lowered)
}

/// The most host memory that one call's outputs may take.
pub(crate) fn max_footprint(limits: &ResolvedLimits) -> u64 {
    mib(limits.output_mb).saturating_mul(MAX_EXPANSION)
}

/// Puts each output in its port's slot. Text and bytes are moved, not copied.
pub(crate) async fn lift(
    def: &Arc<ActionDef>,
    outputs: Vec<wit::Output>,
    limits: &ResolvedLimits,
) -> Result<Slots, Failure> {
    let (mut raw, mut json) = (0, 0);
    for (_, value) in &outputs {
        match value {
            wit::Value::Text(text) => raw += text.len(),
            wit::Value::Bytes(bytes) => raw += bytes.len(),
            wit::Value::Json(text) => json += text.len(),
        }
    }
    if (raw + json) as u64 > mib(limits.output_mb) {
        return Err(failure::too_much_output(limits));
    }
    if json <= SMALL_MESSAGE {
        return into_slots(def, outputs);
    }
    let (def, budget) = (def.clone(), max_footprint(limits));
    let parse = move || {
        let parsed = outputs
            .iter()
            .map(|(_, value)| if let wit::Value::Json(text) = value { footprint(text) } else { 0 });
        if parsed.sum::<u64>() > budget {
            let what =
                format_args!("the outputs would take more than {} MiB once parsed", budget >> 20);
            return Err(Failure::over_limit(what, "output_mb"));
        }
        into_slots(&def, outputs)
    };
    tokio::task::spawn_blocking(parse).await.map_err(|error| Failure::host(code::PANIC, error))?
}

fn into_slots(def: &ActionDef, outputs: Vec<wit::Output>) -> Result<Slots, Failure> {
    let invalid = |name: &str, fault: &dyn std::fmt::Display| {
        Failure::host(
            code::INVALID_OUTPUT,
            format_args!("output `{}` of {} {fault}", shorten(name, 128), def.name),
        )
    };
    let mut slots = vec![None; def.outputs.len()];
    for (name, value) in outputs {
        let index = def.outputs.iter().position(|port| *port.name == name);
        let slot = &mut slots[index.ok_or_else(|| invalid(&name, &"is not in its manifest"))?];
        let value = match value {
            wit::Value::Text(text) => text.into(),
            wit::Value::Bytes(bytes) => Value::bytes(bytes),
            wit::Value::Json(text) => serde_json::from_str(&text).map_err(|error| {
                invalid(&name, &format_args!("is not valid JSON, or is nested too deeply: {error}"))
            })?,
        };
        if slot.replace(value).is_some() {
            return Err(invalid(&name, &"was returned twice"));
        }
    }
    Ok(slots)
}

/// About how much memory this JSON takes once parsed, which for `[{},{},…]` is forty times its length.
fn footprint(json: &str) -> u64 {
    let (mut total, mut quoted, mut escaped) = (0, false, false);
    for byte in json.bytes() {
        total += match (quoted, byte) {
            (false, b'{') => 128,
            (false, b'[') => 96,
            (false, b'"') => 40,
            (false, b',') => 24,
            (false, b':') => 16,
            _ => 1,
        };
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
    }
    total
}

impl From<wit::Failure> for Failure {
    fn from(failure: wit::Failure) -> Self {
        // Faulty details must not hide the failure that they came with: they stay, as text.
        let details = failure.details.map(|json| {
            let parsed =
                (json.len() <= MAX_DETAILS).then(|| serde_json::from_str(&json).ok()).flatten();
            parsed.unwrap_or_else(|| shorten(&json, MAX_DETAILS).into())
        });
        let mut converted =
            Self::new(shorten(&failure.code, MAX_CODE), shorten(&failure.message, MAX_MESSAGE));
        converted.retryable = failure.retryable;
        converted.retry_after_ms = failure.retry_after_ms;
        converted.details = details;
        converted
    }
}
