//! `planhost serve --http` under load, beside the official Python MCP server. The clients share the
//! machine with the server. An unoptimised build does a fiftieth of the work, to try this code.

mod client;

use std::cell::Cell;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::json;

use self::client::{Client, Protocol, Server};
use crate::measure::Target::{self, AtLeast, AtMost};
use crate::measure::{Samples, interleave, show_absent, show_one};
use crate::rig::{Cores, Rig};

const PYTHON: &str = "BENCH_MCP_PYTHON";
const CLIENTS: usize = 200;
const SHRINK: usize = if cfg!(debug_assertions) { 50 } else { 1 };
const ROUND: Duration = Duration::from_secs(2);

pub fn all(rig: &Rig) {
    rate(rig);
    fairness(rig);
    parked(rig);
    soak(rig);
}

/// A server with a journal of its own, and the tenants `a` and `b`, whose tokens are their names.
fn planhost(rig: &Rig, state: &str) -> Server {
    let config = "[serve]\noperator_token_env = 'OPERATOR'\n\
        [tenants.a]\ntoken_env = 'A'\n[tenants.b]\ntoken_env = 'B'";
    rig.write("serving.toml", config);
    let mut serve =
        rig.command(Cores::All, &["serve", "--http", "127.0.0.1:0", "--config", "serving.toml"]);
    serve.envs([("OPERATOR", "operator"), ("A", "a"), ("B", "b")]);
    Server::start(serve.env("PLANHOST_STATE_DIR", rig.path(state)))
}

async fn three_steps(client: &mut Client) {
    let plan = json!([
        {"id": "sum", "action": "math.add", "args": {"a": 2, "b": 3}},
        {"id": "product", "action": "math.multiply", "args": {"a": "ref:sum.result", "b": 4}},
        {"action": "math.subtract", "args": {"a": "ref:product.result", "b": 1}},
    ]);
    assert_eq!(client.call("run_plan", json!({"plan": plan})).await["outputs"]["result"], 19);
}

async fn three_calls(client: &mut Client) {
    let mut value = json!(2);
    for (tool, other) in [("add", 3), ("multiply", 4), ("subtract", 1)] {
        value = client.call(tool, json!({"a": value, "b": other})).await["result"].take();
    }
    assert_eq!(value, 19);
}

/// Each client does `work` over and over while `goes_on`. Gives how often it was done.
async fn repeat(
    clients: &mut [Client],
    work: impl AsyncFn(&mut Client),
    goes_on: impl Fn(usize) -> bool,
) -> usize {
    let begun = Cell::new(0);
    let keep_working = async |client: &mut Client| {
        while goes_on(begun.get()) {
            begun.set(begun.get() + 1);
            work(client).await;
        }
    };
    join_all(clients.iter_mut().map(keep_working)).await;
    begun.get()
}

fn per_second(rig: &Rig, clients: &mut [Client], work: impl AsyncFn(&mut Client)) -> f64 {
    let began = Instant::now();
    let done = rig.runtime.block_on(repeat(clients, work, |_| began.elapsed() < ROUND));
    done as f64 / began.elapsed().as_secs_f64()
}

fn rate(rig: &Rig) {
    let Some(python) = std::env::var_os(PYTHON) else {
        return show_absent("200 clients, beside the Python MCP server", PYTHON);
    };
    let peer = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/.peers/mcp_peer.py");
    let servers = [planhost(rig, "rate"), Server::start(Command::new(python).arg(peer))];
    for (name, protocol) in [("stateless", Protocol::Stateless), ("sessions", Protocol::Sessions)] {
        let [mut ours, mut theirs] =
            servers.each_ref().map(|it| rig.runtime.block_on(it.clients(CLIENTS, "a", protocol)));
        let mut plans = || per_second(rig, &mut ours, three_steps);
        let mut calls = || per_second(rig, &mut theirs, three_calls);
        let [plans, calls] = interleave(3, [&mut plans, &mut calls]);
        plans.show(&format!("200 clients, {name}: three-step plans"), "/s", Target::None);
        calls.show(
            "… the same three tools, one by one, on the Python MCP server",
            "/s",
            Target::None,
        );
        plans.over(&calls).show("… planhost against that", "×", AtLeast(3.0));
    }
}

fn fairness(rig: &Rig) {
    let server = planhost(rig, "fairness");
    let mut quiet = rig.runtime.block_on(server.client("a", Protocol::Stateless));
    let mut flood = rig.runtime.block_on(server.clients(CLIENTS, "b", Protocol::Stateless));
    let mut percentile = |flood: &mut [Client]| {
        let done = AtomicBool::new(false);
        let is_done = || done.load(Ordering::Relaxed);
        std::thread::scope(|scope| {
            scope.spawn(|| rig.runtime.block_on(repeat(flood, three_steps, |_| !is_done())));
            let latency = rig.runtime.block_on(latencies(&mut quiet)).quantile(0.99);
            done.store(true, Ordering::Relaxed);
            latency
        })
    };
    let (mut alone, mut beside) = (Samples::default(), Samples::default());
    for _ in 0..5 {
        alone.0.push(percentile(&mut []));
        beside.0.push(percentile(&mut flood));
    }
    alone.show("One tenant alone: the 99th percentile of a three-step plan", " ms", Target::None);
    beside.show("… beside a tenant that floods with 200 clients", " ms", Target::None);
    beside.over(&alone).show("… against alone", "×", AtMost(3.0));
}

/// In milliseconds, of plans that are sent a moment apart. The first tenth is for warming up.
async fn latencies(client: &mut Client) -> Samples {
    let count = 550 / SHRINK.min(5);
    let mut samples = Vec::new();
    for _ in 0..count {
        tokio::time::sleep(Duration::from_millis(2)).await;
        let began = Instant::now();
        three_steps(client).await;
        samples.push(began.elapsed().as_secs_f64() * 1000.0);
    }
    Samples(samples.split_off(count / 10))
}

fn parked(rig: &Rig) {
    let server = planhost(rig, "parked");
    let mut clients = rig.runtime.block_on(server.clients(16, "a", Protocol::Stateless));
    let park = async |client: &mut Client| {
        let plan = json!([{"action": "human.ask", "args": {"question": "Go on?"}}]);
        assert_eq!(client.call("run_plan", json!({"plan": plan})).await["status"], "suspended");
    };
    let mut after = |count: usize| {
        rig.runtime.block_on(repeat(&mut clients, &park, |begun| begun < count / SHRINK));
        (server.memory_mib(), server.open_files())
    };
    // The first ones fill the allocator's and SQLite's caches.
    let ((memory, files), (more_memory, more_files)) = (after(3000), after(10_000));
    show_one("3,000 parked runs: the server's memory", memory, " MiB", Target::None);
    show_one("… with 10,000 more, against that", more_memory / memory, "×", AtMost(1.1));
    show_one("… open files gained", more_files - files, "", AtMost(0.0));
}

fn soak(rig: &Rig) {
    let server = planhost(rig, "soak");
    let mut clients = rig.runtime.block_on(server.clients(CLIENTS / 2, "a", Protocol::Stateless));
    clients.extend(rig.runtime.block_on(server.clients(CLIENTS / 2, "a", Protocol::Sessions)));
    // Memory goes up and down with the requests in flight, so each figure is a median of 20.
    let mut fifth = || {
        let mut memory = Samples::default();
        for _ in 0..20 {
            rig.runtime.block_on(repeat(&mut clients, three_steps, |begun| begun < 1000 / SHRINK));
            memory.0.push(server.memory_mib());
        }
        (memory.quantile(0.5), server.open_files())
    };
    let [_, (early, files), _, _, (late, last_files)] = [(); 5].map(|()| fifth());
    show_one("100,000 served runs: memory during the second 20,000", early, " MiB", Target::None);
    show_one("… during the last 20,000, against that", late / early, "×", AtMost(1.1));
    show_one("… open files gained", last_files - files, "", AtMost(0.0));
}
