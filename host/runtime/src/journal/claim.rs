//! Taking over a run that no process is working on.

use std::sync::Arc;

use planhost_plan::Source;

use super::Journal;
use super::database::{Database, Survives};
use super::error::{Fault, JournalError};
use super::history::History;
use super::line::Text;
use super::runs::{RunRow, component};
use super::tape::Tape;
use crate::record::Setup;
use crate::{Host, Plugin};
use planhost_sandbox::GrantedPlugin;

/// A run that is live, and ours, until `tape` is dropped or released.
pub(super) struct Claim {
    pub tape: Arc<Tape>,
    pub history: History,
    /// Its cleanup has run to its end once; what is still pending are hooks that failed.
    pub ended: bool,
    /// It went on for a while after its record could no longer be written.
    pub torn: bool,
    /// One for each of the header's plugins; none if nothing is left to do.
    components: Vec<Vec<u8>>,
}

impl Journal {
    pub(super) async fn claim(&self, run: &str) -> Result<Claim, JournalError> {
        let (database, run) = (self.database.clone(), run.to_owned());
        let claim = tokio::task::spawn_blocking(move || Claim::take(&database, &run)).await;
        claim.map_err(|error| Fault::Io(error.into()).at(self.database.dir()))?
    }
}

impl Claim {
    fn take(database: &Database, run: &str) -> Result<Self, JournalError> {
        let leases = &database.leases;
        // An owner commits before it unlocks, and one transaction at a time asks and takes over.
        let (row, lease) = database.write(Survives::Kill, |transaction| {
            let row = RunRow::find(transaction, run)?;
            if !row.settled && leases.is_held(&row.owner)? {
                return Err(JournalError::Live(row.id).into());
            }
            let lease = leases.fresh()?;
            transaction
                .execute("UPDATE runs SET owner = ?2 WHERE id = ?1", [&row.id, &lease.owner])?;
            Ok((row, lease))
        })?;
        if !row.settled {
            leases.forget(&row.owner);
        }
        let lines = database.read(|connection| row.lines(connection))?;
        let history = History::read(&lines).map_err(|fault| fault.at(database.dir()))?;
        let plugins = history.header.plugins.iter().filter(|_| !row.settled);
        let components = database.read(|connection| {
            plugins.map(|plugin| component(connection, &plugin.sha256)).collect()
        })?;
        let (ended, torn) = (row.duration_us.is_some(), leases.is_torn(&row.id));
        Ok(Self { tape: Tape::new(row.id, lease), history, ended, torn, components })
    }

    /// The run's plugins, ready to be called with the grants that they had.
    pub async fn plugins(&mut self, host: &Host) -> Result<Vec<Arc<GrantedPlugin>>, JournalError> {
        let header = &self.history.header;
        let loads = header.plugins.iter().zip(self.components.drain(..)).map(
            |(stored, bytes)| async move {
                let plugin = Plugin::bytes(&*stored.name, bytes).sha256(&stored.sha256);
                let component = host.sandbox().load(&plugin, header.limits.resolved()).await?;
                component.prepare().await?;
                let view = host.view();
                let live = view.plugins.get(&stored.name).map(|(granted, _)| granted.grants());
                GrantedPlugin::restore(component, stored.grants.clone(), live)
            },
        );
        Ok(futures::future::try_join_all(loads).await.map_err(crate::Error::from)?)
    }

    /// Enough to call hooks.
    pub fn bare_setup(&self, plugins: Vec<Arc<GrantedPlugin>>) -> Setup {
        let header = &self.history.header;
        let (tasks, natives, nested_actions) = Default::default();
        let (plugin_limits, limits, options) =
            (header.plugin_limits.clone(), header.limits, header.options);
        Setup { plugins, plugin_limits, tasks, natives, limits, options, nested_actions }
    }

    /// Enough to run the plan.
    pub fn setup(&self, plugins: Vec<Arc<GrantedPlugin>>) -> Result<Setup, Fault> {
        let header = &self.history.header;
        let natives = header.natives.iter().map(|(_, def)| serde_json::from_str(def.get()));
        Ok(Setup {
            tasks: header.tasks.iter().map(|(name, plan)| (name.clone(), plan.into())).collect(),
            natives: natives.collect::<Result<_, _>>().map_err(Fault::damaged)?,
            nested_actions: header.nested_actions.clone(),
            ..self.bare_setup(plugins)
        })
    }
}

impl From<&Text> for Source {
    fn from(plan: &Text) -> Self {
        Self::from_bytes(&plan.name, plan.text.as_bytes())
    }
}
