//! Requests, from the form in which the interpreter gives them. The interpreter is not trusted.

use std::sync::Arc;

use planhost_plan::call::interpreter::{Request, SiteCall};
use planhost_plan::call::{Failure, MAX_SHORT_TEXT, ResolvedLimits, code, mib};
use planhost_plan::text::shorten;
use planhost_plan::{Object, Value};

use super::failure;
use super::mailbox::Wanted;
use super::wire::{MAX_DEPTH, Reader, SLOTS, Token};
use crate::contract::values::{SMALL_MESSAGE, max_footprint};

/// Twice Monty's limit of recursion.
const MAX_TRACEBACK: usize = 2000;

/// `printed` bytes have left in this turn already.
pub(super) async fn request(
    wanted: Wanted,
    printed: usize,
    limits: &ResolvedLimits,
) -> Result<Request, Failure> {
    let bytes = match &wanted {
        Wanted::Call { inputs: value, .. } | Wanted::Returned(value) => value.len(),
        Wanted::Calls { calls, .. } => calls.iter().map(|(_, inputs)| inputs.len()).sum(),
        _ => 0,
    };
    if (bytes + printed) as u64 > mib(limits.output_mb) {
        return Err(failure::too_much_output(limits));
    }
    let decoder = Decoder { room: max_footprint(limits), slots: Vec::new() };
    let request = if bytes <= SMALL_MESSAGE {
        decoder.request(wanted)
    } else {
        let decoded = tokio::task::spawn_blocking(move || decoder.request(wanted)).await;
        decoded.map_err(|error| Failure::host(code::PANIC, error))?
    };
    request.map_err(|fault| match fault {
        Fault::Damaged => failure::crashed("it sent a damaged value"),
        Fault::TooLarge => {
            let mib = max_footprint(limits) >> 20;
            let what =
                format_args!("the script's values would take more than {mib} MiB in the host");
            Failure::over_limit(what, "output_mb")
        }
    })
}

enum Fault {
    Damaged,
    TooLarge,
}

struct Decoder {
    /// How much more of the host's memory the values may take.
    room: u64,
    slots: Vec<Option<Arc<str>>>,
}

impl Decoder {
    fn request(mut self, wanted: Wanted) -> Result<Request, Fault> {
        Ok(match wanted {
            Wanted::Call { site, inputs, cleanup } => Request::Calls {
                calls: vec![self.call(site, &inputs)?],
                keep_going: false,
                cleanup,
            },
            Wanted::Calls { calls, keep_going, cleanup } => {
                let calls = calls.iter().map(|(site, inputs)| self.call(*site, inputs));
                Request::Calls { calls: calls.collect::<Result<_, _>>()?, keep_going, cleanup }
            }
            Wanted::Sleep { ms, cleanup } => Request::Sleep { ms, cleanup },
            Wanted::Clock => Request::Clock,
            Wanted::Seed => Request::Seed,
            Wanted::Returned(value) => Request::Returned(self.value(&mut Reader(&value), 0)?),
            Wanted::Failed(number) => Request::Failed(number),
            Wanted::Raised { kind, message, lines } => Request::Raised {
                kind: shorten(&kind, 128),
                message: shorten(&message, MAX_SHORT_TEXT),
                lines: lines[lines.len().saturating_sub(MAX_TRACEBACK)..].to_vec(),
            },
            Wanted::Stopped => Request::Stopped,
        })
    }

    fn call(&mut self, site: u32, inputs: &[u8]) -> Result<SiteCall, Fault> {
        let mut reader = Reader(inputs);
        let Some(Token::Object(count)) = reader.token() else { return Err(Fault::Damaged) };
        Ok(SiteCall { site: site as usize, inputs: self.object(&mut reader, count, 0)? })
    }

    fn value(&mut self, reader: &mut Reader, depth: usize) -> Result<Value, Fault> {
        Ok(match reader.token().filter(|_| depth < MAX_DEPTH).ok_or(Fault::Damaged)? {
            Token::Null => Value::Null,
            Token::Bool(flag) => flag.into(),
            Token::Int(number) => number.into(),
            Token::Uint(number) => number.into(),
            Token::Float(number) if number.is_finite() => number.into(),
            Token::Text(text) => {
                self.take(40 + text.len())?;
                text.into()
            }
            Token::Bytes(bytes) => {
                self.take(40 + bytes.len())?;
                Value::bytes(bytes)
            }
            Token::Array(count) => {
                self.take(40 + count * size_of::<Value>())?;
                let mut items = Vec::with_capacity(count);
                for _ in 0..count {
                    items.push(self.value(reader, depth + 1)?);
                }
                items.into()
            }
            Token::Object(count) => self.object(reader, count, depth)?.into(),
            _ => return Err(Fault::Damaged),
        })
    }

    fn object(&mut self, reader: &mut Reader, count: usize, depth: usize) -> Result<Object, Fault> {
        self.take(128 + count * 64)?;
        let mut fields = Object::default();
        for _ in 0..count {
            let name = self.name(reader).ok_or(Fault::Damaged)?;
            fields.insert(name, self.value(reader, depth + 1)?);
        }
        Ok(fields)
    }

    fn name(&mut self, reader: &mut Reader) -> Option<Arc<str>> {
        match reader.token()? {
            Token::Text(name) => Some(name.into()),
            Token::Remember(slot, name) => {
                self.slots.resize(SLOTS, None);
                Some(self.slots.get_mut(usize::from(slot))?.insert(name.into()).clone())
            }
            Token::Recall(slot) => self.slots.get(usize::from(slot))?.clone(),
            _ => None,
        }
    }

    fn take(&mut self, bytes: usize) -> Result<(), Fault> {
        self.room = self.room.checked_sub(bytes as u64).ok_or(Fault::TooLarge)?;
        Ok(())
    }
}
