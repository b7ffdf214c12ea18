//! Reads JavaScript's messages in order, away from its thread.

use planhost::Value;
use planhost_binding::Connection;
use tokio::sync::mpsc;

use crate::wire;

/// One message, as it was written.
pub type Chunks = Vec<Vec<u8>>;

/// No request of JavaScript's has this id.
const LAST_REQUEST: u64 = 0;

/// Ends when the pipe is dropped, and then closes the host.
pub async fn serve(mut messages: mpsc::UnboundedReceiver<Chunks>, connection: Connection) {
    while let Some(chunks) = messages.recv().await {
        let message = match &chunks[..] {
            [short] => wire::decode(short),
            _ => tokio::task::block_in_place(|| wire::decode(&chunks.concat())),
        };
        if message.and_then(|message| deliver(&connection, &message)).is_none() {
            break;
        }
    }
    connection.request(LAST_REQUEST, "close", Value::Null);
}

/// A message is the name of a method of [`Connection`], and its arguments. `None` if it is anything else.
fn deliver(connection: &Connection, message: &Value) -> Option<()> {
    let [method, id, arguments @ ..] = message.as_array()? else { return None };
    let id = id.as_i64()?.try_into().ok()?;
    match (method.as_str()?, arguments) {
        ("request", [method, params]) => connection.request(id, method.as_str()?, params.clone()),
        ("cancel", []) => connection.cancel(id),
        ("release", []) => connection.release(id),
        ("finish", [result]) => {
            connection.finish(id, result.clone());
        }
        ("log", [level, line]) => connection.log(id, level.as_str()?, line.as_str()?),
        ("progress", [fraction, line]) => {
            connection.progress(id, fraction.as_f64()?, line.as_str()?);
        }
        _ => return None,
    }
    Some(())
}
