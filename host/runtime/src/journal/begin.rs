//! Opening the record of a new run.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use planhost_plan::ir::Step;
use planhost_plan::{ActionList, Source};
use rusqlite::{Transaction, params};

use super::Journal;
use super::database::Survives;
use super::error::{Fault, JournalError};
use super::line::{Header, Line, Outline, StoredPlugin, Text};
use super::recorder::RunRecorder;
use super::runs::now_us;
use super::tape::{Tape, insert_lines};
use super::values::Exact;
use super::writer::Writer;
use crate::Failure;
use crate::record::{Recorder, RunStart, RunStore};
use crate::schedule;
use planhost_plan::call::code;
use planhost_sandbox::Component;

impl RunStore for Journal {
    fn begin<'a>(
        &'a self,
        start: RunStart<'a>,
    ) -> BoxFuture<'a, Result<Arc<dyn Recorder>, Failure>> {
        async move {
            let (id, program) = (start.id.to_owned(), start.list.program());
            let name = program.name.as_deref().unwrap_or(program.source.name()).to_owned();
            let components: Vec<_> = start.setup.plugins.iter().map(|plugin| plugin.component().clone()).collect();
            let text = first_line(start).map_err(|error| Failure::host(code::JOURNAL_FAILED, error))?;

            // Committed at once, though not synced: a journal that cannot be written fails the run here.
            let tape = self.writer.run(move |database| {
                database.write(Survives::Kill, |transaction| {
                    let lease = database.leases.shared()?;
                    let digests = components.iter().map(|component| keep(transaction, component));
                    let digests = digests.collect::<Result<serde_json::Value, _>>()?.to_string();
                    let insert = "INSERT INTO runs (id, name, owner, components, started_us) VALUES (?1, ?2, ?3, ?4, ?5)";
                    transaction.prepare_cached(insert)?.execute(params![id, name, lease.owner, digests, now_us()])?;
                    insert_lines(transaction, &id, &text)?;
                    Ok(Tape::new(id, lease))
                })
            });
            let tape = tape.await.ok_or_else(Writer::gone)?.map_err(|error| error.failure())?;
            Ok(Arc::new(RunRecorder::new(self.clone(), tape)) as Arc<dyn Recorder>)
        }
        .boxed()
    }
}

/// Stores a component unless it is there already, and returns its digest.
fn keep(transaction: &Transaction<'_>, component: &Component) -> Result<String, Fault> {
    let digest = hex::encode(component.sha256());
    if !transaction
        .prepare_cached("SELECT 1 FROM components WHERE sha256 = ?1")?
        .exists([&digest])?
    {
        let bytes =
            component.bytes().map_err(|error| JournalError::from(crate::Error::from(error)))?;
        transaction.execute(
            "INSERT INTO components (sha256, bytes) VALUES (?1, ?2)",
            params![digest, &*bytes],
        )?;
    }
    Ok(digest)
}

fn first_line(RunStart { list, inputs, setup, .. }: RunStart<'_>) -> serde_json::Result<Vec<u8>> {
    let text =
        |source: &Source| Text { name: source.name().to_owned(), text: source.text().to_owned() };
    let plugins = setup.plugins.iter().map(|plugin| StoredPlugin {
        name: plugin.component().name().clone(),
        sha256: hex::encode(plugin.component().sha256()),
        grants: plugin.stored(),
    });
    let natives = setup
        .natives
        .iter()
        .map(|def| Ok((def.name.clone(), serde_json::value::to_raw_value(def)?)));
    let header = Header {
        plan: text(list.source()),
        inputs: Exact(inputs.clone().into()),
        options: setup.options,
        limits: setup.limits,
        plugins: plugins.collect(),
        plugin_limits: setup.plugin_limits,
        tasks: setup.tasks.iter().map(|(name, source)| (name.clone(), text(source))).collect(),
        natives: natives.collect::<serde_json::Result<_>>()?,
        nested_actions: setup.nested_actions,
        steps: outline(list),
    };
    // Room for the escaped text and the outline, so that a long plan is not copied as the line grows.
    let mut line = Vec::with_capacity(3 * header.plan.text.len());
    Line::Begin(Box::new(header)).write_to(&mut line)?;
    Ok(line)
}

fn outline(list: &ActionList) -> Vec<Outline> {
    let program = list.program();
    let steps = program.steps.iter().zip(schedule::stages(list)).enumerate();
    steps
        .map(|(index, (step, stage))| Outline {
            id: step.id.clone(),
            action: program.actions[step.action].name.clone(),
            effect: program.actions[step.action].effect,
            stage,
            needs: needs(step),
            background: step.background,
            finally: index >= program.first_finally,
        })
        .collect()
}

fn needs(step: &Step) -> Vec<usize> {
    let mut needs = Vec::new();
    schedule::named_by_step(step, &mut needs);
    needs.sort_unstable();
    needs.dedup();
    needs
}
