//! The list of interfaces that a guest can import.

use wasmtime::component::{HasData, HasSelf, Linker, ResourceTable};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksView};
use wasmtime_wasi::p2::bindings::{cli, clocks, filesystem, io, random, sockets};
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsCtxView, WasiSocketsView};

use super::host::link_host;
use super::waiting::link_waiting;
use crate::store::StoreData;

struct Table;

impl HasData for Table {
    type Data<'a> = &'a mut ResourceTable;
}

pub(crate) fn linker(engine: &wasmtime::Engine) -> wasmtime::Result<Linker<StoreData>> {
    let mut linker = Linker::new(engine);
    macro_rules! link {
        ($data:ty, $get:expr, $($interface:path),+) => {$({
            use $interface as interface;
            interface::add_to_linker::<StoreData, $data>(&mut linker, $get)?;
        })+};
    }
    link!(HasSelf<StoreData>, |state| state, filesystem::preopens, filesystem::types);
    link!(HasSelf<StoreData>, |state| state, cli::environment, cli::stdout, cli::stderr);
    link!(Table, |state| &mut state.table, io::error, io::poll, io::streams);
    link!(WasiClocks, StoreData::clocks, clocks::wall_clock, clocks::monotonic_clock);
    link!(WasiRandom, StoreData::random, random::random, random::insecure, random::insecure_seed);
    link!(
        WasiCli,
        StoreData::cli,
        cli::exit,
        cli::stdin,
        cli::terminal_input,
        cli::terminal_output
    );
    link!(WasiCli, StoreData::cli, cli::terminal_stdin, cli::terminal_stdout, cli::terminal_stderr);
    // Language runtimes import sockets whether or not a plugin uses them, so they link and then refuse.
    link!(
        WasiSockets,
        refused_sockets,
        sockets::tcp_create_socket,
        sockets::udp_create_socket,
        sockets::ip_name_lookup
    );
    link!(WasiSockets, StoreData::sockets, sockets::instance_network, sockets::tcp, sockets::udp);
    sockets::network::add_to_linker::<StoreData, WasiSockets>(
        &mut linker,
        &Default::default(),
        StoreData::sockets,
    )?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    link_waiting(&mut linker)?;
    link_host(&mut linker)?;
    Ok(linker)
}

fn refused_sockets(state: &mut StoreData) -> WasiSocketsCtxView<'_> {
    state.call.refuse(
        "no grant allows sockets or name lookups; --allow-http ORIGIN allows wasi:http".into(),
    );
    state.sockets()
}
