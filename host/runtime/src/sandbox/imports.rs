//! All that a guest can import. Whatever reaches beyond the instance goes through the call's permit.

use planhost_plan::Effect;
use wasmtime::StoreContextMut;
use wasmtime::component::{HasData, HasSelf, Linker, Resource, ResourceTable};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksView};
use wasmtime_wasi::p2::DynOutputStream;
use wasmtime_wasi::p2::bindings::{cli, clocks, filesystem, io, random, sockets};
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsCtxView, WasiSocketsView};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::console::{Channel, Printer};
use super::instance::State;
use super::permit::{Permit, Purpose};
use super::wit;
use crate::Failure;
use crate::execute::Link;
use planhost_plan::call::code;

/// The host cannot be interrupted while it makes random bytes.
const MAX_RANDOM_BYTES: u64 = 1 << 20;

type Context<'a> = StoreContextMut<'a, State>;

struct Table;

impl HasData for Table {
    type Data<'a> = &'a mut ResourceTable;
}

pub(super) fn linker(engine: &wasmtime::Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    macro_rules! link {
        ($data:ty, $get:expr, $($interface:path),+) => {$({
            use $interface as interface;
            interface::add_to_linker::<State, $data>(&mut linker, $get)?;
        })+};
    }
    link!(HasSelf<State>, |state| state, filesystem::preopens, filesystem::types);
    link!(HasSelf<State>, |state| state, cli::environment, cli::stdout, cli::stderr);
    link!(Table, |state| &mut state.table, io::error, io::poll, io::streams);
    link!(WasiClocks, State::clocks, clocks::wall_clock, clocks::monotonic_clock);
    link!(WasiRandom, State::random, random::random, random::insecure, random::insecure_seed);
    link!(WasiCli, State::cli, cli::exit, cli::stdin, cli::terminal_input, cli::terminal_output);
    link!(WasiCli, State::cli, cli::terminal_stdin, cli::terminal_stdout, cli::terminal_stderr);
    // Language runtimes import sockets whether or not a plugin uses them, so they link and then refuse.
    link!(
        WasiSockets,
        refused_sockets,
        sockets::tcp_create_socket,
        sockets::udp_create_socket,
        sockets::ip_name_lookup
    );
    link!(WasiSockets, State::sockets, sockets::instance_network, sockets::tcp, sockets::udp);
    sockets::network::add_to_linker::<State, WasiSockets>(
        &mut linker,
        &Default::default(),
        State::sockets,
    )?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    link_host(&mut linker)?;
    Ok(linker)
}

fn link_host(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut host = linker.instance(wit::HOST)?;
    host.func_wrap("log", |cx: Context, (level, message): (wit::Level, String)| {
        Ok(cx.data().permit.log(level.into(), &message)?)
    })?;
    host.func_wrap("progress", |cx: Context, (fraction, message): (f64, String)| {
        cx.data().permit.progress(fraction, &message);
        Ok(())
    })?;
    host.func_wrap("setting", |cx: Context, (key,): (String,)| {
        Ok((cx.data().permit.access.settings.get(&key).cloned(),))
    })?;
    host.func_wrap("call-key", |cx: Context, (): ()| {
        Ok((cx.data().permit.link.as_ref().map(Link::call_key).unwrap_or_default(),))
    })?;
    host.func_wrap_async("defer", |cx: Context, (token, when): (String, wit::Trigger)| {
        let permit = cx.data().permit.clone();
        Box::new(async move {
            Ok(hooks(&permit)?.defer(&permit.access.plugin, token, when.into()).await?)
        })
    })?;
    host.func_wrap_async("dismiss", |cx: Context, (token,): (String,)| {
        let permit = cx.data().permit.clone();
        Box::new(async move { Ok(hooks(&permit)?.dismiss(&permit.access.plugin, &token).await?) })
    })
}

/// The run's hooks, for a call that may change them.
fn hooks(permit: &Permit) -> Result<&Link, Failure> {
    permit.link.as_ref().filter(|_| permit.purpose == Purpose::Invoke(Effect::Write)).ok_or_else(
        || {
            Failure::host(
                code::DENIED,
                "only the `invoke` of an action with the effect `write` may defer or dismiss",
            )
        },
    )
}

fn refused_sockets(state: &mut State) -> WasiSocketsCtxView<'_> {
    state.permit.refuse(
        "no grant allows sockets or name lookups; --allow-http ORIGIN allows wasi:http".into(),
    );
    state.sockets()
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let ctx = self.wasi.get_or_insert_with(|| {
            let mut wasi = WasiCtx::builder();
            wasi.allow_tcp(false)
                .allow_udp(false)
                .allow_ip_name_lookup(false)
                .max_random_size(MAX_RANDOM_BYTES);
            Box::new(wasi.build())
        });
        WasiCtxView { ctx, table: &mut self.table }
    }
}

impl cli::environment::Host for State {
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        Ok(if self.permit.effect() == Effect::Pure {
            Vec::new()
        } else {
            self.permit.access.env.clone()
        })
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok((self.permit.effect() != Effect::Pure)
            .then(|| self.permit.access.dir.to_string_lossy().into_owned()))
    }
}

impl State {
    fn printer(&mut self, channel: Channel) -> wasmtime::Result<Resource<DynOutputStream>> {
        Ok(self.table.push(Box::new(Printer(self.permit.clone(), channel)) as DynOutputStream)?)
    }
}

impl cli::stdout::Host for State {
    fn get_stdout(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.printer(Channel::Stdout)
    }
}

impl cli::stderr::Host for State {
    fn get_stderr(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.printer(Channel::Stderr)
    }
}
