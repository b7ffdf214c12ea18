//! What a recorded run began with.

use crate::error::JournalError;
use crate::format::Header;
use crate::history::History;
use crate::store::{RunRow, Store};

impl Store {
    /// The run's first line, which has its plugins, their grants and its limits.
    pub fn header(&self, run: &str) -> Result<Header, JournalError> {
        let lines =
            self.database.read(|connection| RunRow::find(connection, run)?.lines(connection))?;
        Ok(History::read(&lines).map_err(|fault| fault.at(self.database.dir()))?.header)
    }
}
