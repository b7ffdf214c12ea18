//! The cache saves work, and nothing that happens to it changes a result.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use planhost::{Compiling, Host, Plugin};
use serde_json::json;

use super::components::{TINY, Tiny};
use super::{builder, run};
use crate::support::Desk;

pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("tiny.wasm", TINY.bytes());
    desk
}

/// A host with a cache of its own, and how often it has compiled.
async fn start(desk: &Desk) -> (Host, Arc<AtomicUsize>) {
    let compiled = Arc::new(AtomicUsize::new(0));
    let count = compiled.clone();
    let listener =
        move |event| _ = count.fetch_add(matches!(event, Compiling::Started(_)).into(), SeqCst);
    let builder = builder(desk).cache_dir(desk.path("cache")).on_compile(listener);
    (builder.plugin(Plugin::file(desk.path("tiny.wasm"))).build().await.unwrap(), compiled)
}

async fn compilations_to_call(desk: &Desk, action: &str) -> usize {
    let (host, compiled) = start(desk).await;
    assert_eq!(run(&host, json!([{"action": action}])).await.error, None);
    compiled.load(SeqCst)
}

fn entry(desk: &Desk, extension: &str) -> PathBuf {
    files_under(&desk.path("cache"))
        .into_iter()
        .find(|file| file.extension().unwrap() == extension)
        .unwrap()
}

#[tokio::test]
async fn a_plugin_is_compiled_once_and_again_when_it_changes() {
    let desk = desk();
    assert_eq!(compilations_to_call(&desk, "tiny.go").await, 1);
    assert_eq!(compilations_to_call(&desk, "tiny.go").await, 0);

    let modified = fs::metadata(desk.path("tiny.wasm")).unwrap().modified().unwrap();
    desk.write("tiny.wasm", Tiny { actions: &["og"], ..TINY }.bytes());
    fs::File::open(desk.path("tiny.wasm")).unwrap().set_modified(modified).unwrap();
    assert_eq!(compilations_to_call(&desk, "tiny.og").await, 1);
    for file in files_under(&desk.path("cache")) {
        assert_eq!(fs::metadata(file.parent().unwrap()).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[tokio::test]
async fn code_is_loaded_only_for_a_run_that_calls_it_and_only_from_the_bytes_that_were_checked() {
    let desk = desk();
    drop(start(&desk).await);
    fs::remove_file(entry(&desk, "code")).unwrap();
    let (host, compiled) = start(&desk).await;
    assert_eq!(compiled.load(SeqCst), 0);

    desk.write("tiny.wasm", Tiny { invoke: "nop", ..TINY }.bytes());
    let failure = run(&host, json!([{"action": "tiny.go"}])).await.error.unwrap();
    assert!(failure.code == "load-failed" && failure.message.contains("has changed"), "{failure}");
}

#[tokio::test]
async fn a_damaged_entry_is_rebuilt() {
    let desk = desk();
    drop(start(&desk).await);
    for (extension, compilations) in [("code", 1), ("receipt", 1), ("manifest", 0)] {
        for damage in [
            |bytes: &mut Vec<u8>| bytes.truncate(20),
            |bytes: &mut Vec<u8>| *bytes.last_mut().unwrap() ^= 1,
        ] {
            let (file, copy) = (entry(&desk, extension), desk.path("copy"));
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            // Not in place: an earlier host of this process may still have the code mapped.
            fs::write(&copy, &bytes).unwrap();
            fs::rename(&copy, &file).unwrap();
            assert_eq!(compilations_to_call(&desk, "tiny.go").await, compilations, "{extension}");
            assert_ne!(fs::read(&file).unwrap(), bytes);
        }
    }
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_only_costs_time() {
    let desk = desk();
    desk.write("cache", "a file, where a folder should be");
    assert_eq!(compilations_to_call(&desk, "tiny.go").await, 1);
    assert_eq!(compilations_to_call(&desk, "tiny.go").await, 1);
}

#[tokio::test]
async fn hosts_that_start_together_share_a_cache() {
    let desk = desk();
    futures::future::join_all((0..8).map(|_| compilations_to_call(&desk, "tiny.go"))).await;
    assert_eq!(compilations_to_call(&desk, "tiny.go").await, 0);
}

/// The mount is private to the test's own processes, and goes with them.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs user namespaces; make test-all"]
fn a_cache_on_a_noexec_mount_works() {
    let desk = desk();
    let call = "planhost call tiny.go --plugin tiny.wasm";
    let script = format!("mkdir cache && mount -t tmpfs -o noexec tmpfs cache && {call} && {call}");
    let mut unshare = desk.program("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c", &script]);
    let output = unshare.env("PLANHOST_CACHE_DIR", desk.path("cache")).output().unwrap();
    let stderr = crate::support::Finished::from(output).exits(0).stderr;
    assert_eq!(stderr.matches("compiling").count(), 1, "{stderr}");
}
