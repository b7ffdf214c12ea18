//! A host that is cut off from the machine, and the trials that run in it.

mod folder;
pub mod wire;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use planhost::{
    ActionDef, Compiling, Event, Host, Limits, Plugin, PluginInfo, Report, Scope, Source,
};
use serde_json::{Value as Json, json};

pub use self::folder::Folder;
use self::wire::{Reply, Wire};
use crate::error::Problem;
use crate::notation::Table;

/// The id of the one step of a plain call.
pub const CALL: &str = "call";
/// The action of the step that is appended to make a run fail, and that step's id and error code.
const FAIL: &str = "harness.later_step";
pub const INJECTED: &str = "injected";

/// What a lab is built from.
#[derive(Clone)]
pub struct Equipment {
    pub subject: Plugin,
    pub others: Vec<Plugin>,
    pub cache_dir: Option<PathBuf>,
    pub on_compile: Arc<dyn Fn(Compiling) + Send + Sync>,
}

/// What surrounds the plugin in one trial.
#[derive(Clone, Default)]
pub struct Setup {
    pub files: Table,
    pub http: Vec<Reply>,
    pub settings: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    pub limits: Limits,
    /// An origin to grant beside those of the canned replies and the manifests.
    pub origin: Option<&'static str>,
}

/// Runs one trial at a time, since all share the wire.
pub struct Lab {
    equipment: Equipment,
    pub host: Host,
    subject: PluginInfo,
    pub wire: Arc<Mutex<Wire>>,
}

/// A run that has ended, and what it left.
pub struct Trial {
    pub report: Report,
    /// Each as `level: message`.
    pub logs: Vec<String>,
    pub folder: Folder,
    pub scope: Scope,
}

impl Lab {
    pub async fn open(equipment: Equipment) -> Result<Self, planhost::Error> {
        let wire = Arc::new(Mutex::new(Wire::default()));
        let (stub, on_compile) = (wire.clone(), equipment.on_compile.clone());
        let mut builder = Host::builder()
            .plugin(equipment.subject.clone())
            .http_stub(Arc::new(move |request| stub.lock().answer(request)))
            .on_compile(move |compiling| on_compile(compiling));
        if let Some(dir) = &equipment.cache_dir {
            builder = builder.cache_dir(dir);
        }
        let host = builder.build().await?;
        // Only now, while it is alone, can the subject be told from the others.
        let subject = host
            .plugins()
            .pop()
            .ok_or_else(|| planhost::Error::Unknown("the plugin under test".into()))?;
        for plugin in &equipment.others {
            host.add(plugin.clone()).await?;
        }
        let fail = |_, _| async { Err(planhost::Failure::new(INJECTED, "a later step fails")) };
        host.add(planhost::Action::dynamic(
            FAIL,
            json!({"type": "object"}),
            json!({"type": "object"}),
            fail,
        ))
        .await?;
        Ok(Self { equipment, host, subject, wire })
    }

    /// A lab of its own for a plan, with the standard plugins that it mentions: the others need not compile.
    pub async fn for_plan(&self, plan: &str) -> Result<Self, planhost::Error> {
        let loaded = self.host.plugins();
        let wanted = |name: &str| {
            let mentioned =
                [".", "\"", "'"].iter().any(|end| plan.contains(&format!("{name}{end}")));
            mentioned && loaded.iter().all(|plugin| plugin.name != name)
        };
        let mut equipment = self.equipment.clone();
        equipment
            .others
            .extend(Plugin::standard().filter(|(name, _)| wanted(name)).map(|(_, plugin)| plugin));
        Self::open(equipment).await
    }

    pub fn subject(&self) -> &PluginInfo {
        &self.subject
    }

    /// The subject's actions.
    pub fn actions(&self) -> Vec<Arc<ActionDef>> {
        self.subject.actions.iter().filter_map(|name| self.host.action(name).def()).collect()
    }

    /// An action's name without the subject's.
    pub fn bare<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix(&self.subject.name)
            .and_then(|rest| rest.strip_prefix('.'))
            .unwrap_or(name)
    }

    /// Runs `plan` in a fresh folder. With `obliging`, every request to a granted origin gets a reply.
    pub async fn run(
        &self,
        setup: &Setup,
        plan: Source,
        inputs: Table,
        obliging: bool,
    ) -> Result<Trial, Problem> {
        let (folder, mut wire) = (Folder::new(&setup.files)?, Wire::new(&setup.http)?);
        let scope = self.scope(setup, &folder, &wire)?;
        wire.obliging = obliging;
        *self.wire.lock() = wire;

        let logs = Arc::new(Mutex::new(Vec::new()));
        let sink = logs.clone();
        let keep_logs = move |event| {
            if let Event::Log { level, message, .. } = event {
                sink.lock()
                    .push(format!("{}: {message}", json!(level).as_str().unwrap_or_default()));
            }
        };
        let report = match scope.check(plan) {
            Ok(list) => {
                scope
                    .run(&list)
                    .inputs(Json::from(inputs))
                    .step_outputs(true)
                    .observe(keep_logs)
                    .await
            }
            Err(rejected) => Report::from(&rejected),
        };
        let logs = std::mem::take(&mut *logs.lock());
        Ok(Trial { report, logs, folder, scope })
    }

    fn scope(&self, setup: &Setup, folder: &Folder, wire: &Wire) -> Result<Scope, Problem> {
        let plugins = self.host.plugins();
        let asked = plugins.iter().flat_map(|plugin| &plugin.capabilities);
        let named = asked
            .filter(|asked| asked.kind == "http" && asked.target != "*")
            .map(|asked| asked.target.as_str());
        let origins = named.chain(wire.origins()).chain(setup.origin);
        let grants =
            origins.fold(folder.grants(&plugins)?, |grants, origin| grants.allow_http(origin));
        let grants =
            setup.env.iter().fold(grants, |grants, (name, value)| grants.env_value(name, value));
        let scope = self.host.scope().dir(folder.path()).grants(grants).limits(setup.limits);
        let scope = setup
            .settings
            .iter()
            .fold(scope, |scope, (key, value)| scope.setting(&self.subject.name, key, value));
        Ok(scope.build()?)
    }
}

/// The step that calls `action` with exactly these values, whatever references they resemble.
pub fn call_step(action: &str, args: &Table) -> Json {
    let args: Table =
        args.iter().map(|(name, value)| (name.clone(), json!({"$literal": value}))).collect();
    json!({"id": CALL, "action": action, "args": args})
}

/// A step that fails the run once all before it have ended.
pub fn failing_step() -> Json {
    json!({"id": INJECTED, "action": FAIL})
}
