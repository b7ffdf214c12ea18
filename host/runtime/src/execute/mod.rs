//! Carries out what the scheduler decides: calls, clocks, hooks and the journal.

mod call;
mod clock;
mod course;
mod frame;
mod hooks;
mod link;
mod nested;
mod prepare;
mod state;

use std::sync::Arc;

use planhost_plan::{ActionList, Object};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use self::course::carry_out;
use self::frame::Frame;
pub(crate) use self::hooks::NativeHook;
use self::hooks::{Job, lone_call, run_hooks};
pub(crate) use self::link::Link;
pub(crate) use self::prepare::Subject;
pub use self::prepare::plan_inputs;
use self::prepare::{Refusal, load_plugins, resolve};
use self::state::RunState;
use crate::event::Observer;
use crate::record::{Revival, RunStart, RunStore};
use crate::run::new_id;
use crate::view::View;
use crate::{Failure, Outcome, Report, Status};

pub(crate) struct Request {
    pub id: String,
    pub subject: Subject,
    pub inputs: Result<Object, String>,
    pub step_outputs: bool,
    pub observer: Option<Observer>,
    pub foreground: Option<watch::Sender<Option<Outcome>>>,
    pub revival: Option<Revival>,
}

impl Request {
    pub fn new(subject: Subject) -> Self {
        let (step_outputs, observer, foreground, revival) = Default::default();
        Self {
            id: new_id(),
            subject,
            inputs: Ok(Object::default()),
            step_outputs,
            observer,
            foreground,
            revival,
        }
    }
}

/// One whole run. Its span is opened here, in the caller's.
pub(crate) fn run(
    view: Arc<View>,
    store: Option<Arc<dyn RunStore>>,
    request: Request,
    cancellation: CancellationToken,
) -> impl Future<Output = Report> + Send {
    let span = tracing::info_span!("run", id = request.id);
    let run = async move {
        let Request { id, subject, inputs, step_outputs, observer, foreground, revival } = request;
        let is_one_call = matches!(subject, Subject::Action(_));
        let (list, given, inputs) = match resolve(&view, subject, inputs) {
            Ok(resolved) => resolved,
            Err(Refusal::Plan(rejected)) => {
                return Report { run_id: id, ..Report::from(&rejected) };
            }
            Err(Refusal::Inputs(failure)) => {
                return Report::unstarted(id, Status::Rejected, Some(failure));
            }
        };
        let mut state = RunState::new(id.clone(), view, cancellation);
        (state.step_outputs, state.observer, state.foreground) =
            (step_outputs, observer, foreground);
        state.is_one_call = is_one_call;
        let running = async {
            let (run, settled) = open(state, store, &list, given, revival).await?;
            Ok(carry_out(Frame::outermost(run, &list)?, inputs, settled).await)
        };
        running.await.unwrap_or_else(|failure| Report::unstarted(id, Status::Failed, Some(failure)))
    };
    run.instrument(span)
}

/// Loads the plugins, and opens the run's record or takes over a dead run's. With that comes the
/// outcome that `recover` has settled on.
async fn open(
    mut state: RunState,
    store: Option<Arc<dyn RunStore>>,
    list: &ActionList,
    inputs: Object,
    revival: Option<Revival>,
) -> Result<(Arc<RunState>, Option<Outcome>), Failure> {
    load_plugins(&state.view, list).await?;
    let Some(Revival { recorder, hooks, next_hook_id, outcome, .. }) = revival else {
        if let Some(store) = store {
            state.recorder = Some(
                store
                    .begin(RunStart {
                        id: &state.id,
                        list,
                        inputs: &inputs,
                        setup: state.view.setup(list),
                    })
                    .await?,
            );
        }
        return Ok((state.into(), None));
    };
    state.recorder = Some(recorder);
    let run = Arc::new(state);
    run_hooks(&run, run.hooks.adopt(&run, hooks, next_hook_id)?).await;
    Ok((run, outcome))
}

pub(crate) async fn clean_up(view: Arc<View>, plugin: &str, token: &str) -> Result<(), Failure> {
    let run = Arc::new(RunState::new(new_id(), view, CancellationToken::new()));
    Job::for_plugin(&run, plugin)?
        .run(&run, lone_call(plugin.into(), "cleanup".into()), token)
        .await
}
