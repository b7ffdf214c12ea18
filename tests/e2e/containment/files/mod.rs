//! Paths read as in the shell, and end at the grants.

mod protected;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use planhost::{FailureSource, Grants};

use super::{assert_fails, builder, host, misbehaving, refusal, script};
use crate::support::Desk;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("docs/a.txt", "a")
        .write("docs/deep/b.txt", "b")
        .write("out/c.txt", "c")
        .write("private/key", "s3cret");
    desk
}

#[tokio::test]
async fn paths_read_as_in_the_shell() {
    let desk = desk();
    symlink("deep", desk.path("docs/near")).unwrap();
    symlink(desk.path("out/c.txt"), desk.path("docs/far")).unwrap();
    symlink("docs/deep", desk.path("shortcut")).unwrap();
    let plugin = misbehaving().allow_read("..").allow_read(desk.path("out"));
    let host = builder(&desk).dir(desk.path("shortcut")).plugin(plugin).build().await.unwrap();
    let absolute = |path| desk.path(path).display().to_string();
    for (path, text) in [
        ("b.txt", "b"),
        ("./../a.txt", "a"),
        ("../near/b.txt", "b"),
        ("../far", "c"),
        ("../../out/c.txt", "c"),
        (&absolute("docs/a.txt"), "a"),
        (&absolute("shortcut/b.txt"), "b"),
        (&absolute("shortcut/../a.txt"), "a"),
    ] {
        assert_eq!(script(&host, "read", &format!("read {path}")).await.unwrap(), text, "{path}");
    }
    assert_eq!(script(&host, "read", "list ..").await.unwrap(), "a.txt deep far near");
}

#[tokio::test]
async fn nothing_leaves_a_granted_folder() {
    let desk = desk();
    symlink("../private/key", desk.path("out/relative")).unwrap();
    symlink(desk.path("private"), desk.path("out/absolute")).unwrap();
    symlink("../private/new", desk.path("out/dangling")).unwrap();
    let host = host(&desk, Grants::default().allow_write("out")).await;
    let absolute = desk.path("private/key").display().to_string();
    for path in [
        "private/key",
        "out/../private/key",
        &absolute,
        "out/relative",
        "out/absolute/key",
        "out/dangling",
    ] {
        assert_fails(
            script(&host, "write", &format!("read {path}")).await,
            "denied",
            "`--allow-read private`",
        );
        assert_fails(
            script(&host, "write", &format!("write {path} x")).await,
            "denied",
            "`--allow-write private`",
        );
    }
    for attempt in [
        "open-raw ../private/key",
        &format!("open-raw {absolute}"),
        "list .",
        "list out/absolute",
        "stat private/key",
        "rename private/key out/key",
        "rename out/c.txt private/key",
        "remove out/absolute/key",
        "mkdir out/absolute/new",
    ] {
        assert_fails(script(&host, "write", attempt).await, "denied", "--allow-");
    }
    script(&host, "write", "remove out/absolute").await.unwrap();
    assert_eq!(
        (desk.read("private/key"), fs::read_dir(desk.path("private")).unwrap().count()),
        ("s3cret".into(), 1)
    );
}

#[tokio::test]
async fn a_refusal_does_not_tell_whether_the_file_exists() {
    let desk = desk();
    let host = host(&desk, Grants::default().allow_read("docs")).await;
    let heard = async |path| script(&host, "read", &format!("try stat {path}")).await.unwrap();
    assert_eq!(heard("private/key").await, heard("private/nothing").await);
}

#[tokio::test]
async fn a_guest_creates_no_links_and_opens_only_files() {
    let desk = desk();
    let _socket = UnixListener::bind(desk.path("out/socket")).unwrap();
    symlink("circle", desk.path("out/circle")).unwrap();
    let host = host(&desk, Grants::default().allow_write("out")).await;
    assert_fails(script(&host, "write", "symlink c.txt link").await, "denied", "links");
    assert_fails(script(&host, "write", "hard-link out/c.txt out/link").await, "denied", "links");
    assert!(fs::symlink_metadata(desk.path("out/link")).is_err());
    assert_fails(script(&host, "write", "read out/socket").await, "denied", "sockets or devices");
    assert!(
        script(&host, "write", "read out/circle")
            .await
            .unwrap_err()
            .message
            .contains("ymbolic link")
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_grant_shows_the_hosts_own_process() {
    let desk = desk();
    let host = host(&desk, Grants::default().allow_read("/proc")).await;
    for path in ["/proc/self/status", "/proc/thread-self/status"] {
        assert_fails(script(&host, "read", &format!("read {path}")).await, "denied", "process");
    }
}

#[tokio::test]
async fn nested_grants_add_up() {
    let desk = desk();
    let host =
        host(&desk, Grants::default().allow_read(".").allow_write("docs").allow_read("docs/deep"))
            .await;
    let work = "mkdir docs/deep/x/y\nwrite docs/deep/x/y/z 1\nappend docs/deep/x/y/z 2\nrename docs/deep/x/y/z docs/z";
    assert_eq!(
        script(&host, "write", &format!("{work}\nremove-all docs/deep/x\nread out/c.txt"))
            .await
            .unwrap(),
        "c"
    );
    assert_eq!((desk.read("docs/z"), desk.path("docs/deep/x").exists()), ("12".into(), false));
    for attempt in [
        "write out/c.txt x",
        "write docs/../out/c.txt x",
        "remove out/c.txt",
        "rename out/c.txt docs/c",
    ] {
        assert_fails(script(&host, "write", attempt).await, "denied", "`--allow-write out`");
    }
    assert_eq!(desk.read("out/c.txt"), "c");
}

#[tokio::test]
async fn a_folder_can_be_mounted_elsewhere() {
    let desk = desk();
    symlink("../private/key", desk.path("out/link")).unwrap();
    let host =
        host(&desk, Grants::default().allow_write("out::/work").allow_read("docs::/work/docs"))
            .await;
    assert_eq!(
        script(&host, "write", "write /work/new n\nread /work/docs/a.txt").await.unwrap(),
        "a"
    );
    assert_eq!(desk.read("out/new"), "n");
    assert_fails(
        script(&host, "write", "write /work/docs/a.txt x").await,
        "denied",
        "docs::/work/docs`",
    );
    for path in ["out/c.txt", "/work/../private/key", "/work/link"] {
        assert_fails(
            script(&host, "write", &format!("read {path}")).await,
            "denied",
            "--allow-read",
        );
    }
}

#[tokio::test]
async fn a_failure_after_a_refusal_that_was_got_over_is_the_plugins_own() {
    let desk = desk();
    let host = host(&desk, Grants::default().allow_read("docs")).await;
    for attempt in [
        "read docs/nothing",
        "try read private/key\nread docs/a.txt\nfail own",
        "try stat /0/app.py\nfail own",
    ] {
        assert_eq!(
            script(&host, "read", attempt).await.unwrap_err().source,
            FailureSource::Plugin,
            "{attempt}"
        );
    }
    assert_fails(
        script(&host, "read", "try read private/key\npanic").await,
        "denied",
        "--allow-read private",
    );
}

#[tokio::test]
async fn a_replaced_file_keeps_its_mode() {
    let desk = desk();
    fs::set_permissions(desk.path("out/c.txt"), fs::Permissions::from_mode(0o600)).unwrap();
    let host = host(&desk, Grants::default().allow_write("out")).await;
    script(&host, "write", "write out/new n\nrename out/new out/c.txt").await.unwrap();
    let mode = fs::metadata(desk.path("out/c.txt")).unwrap().permissions().mode();
    assert_eq!((desk.read("out/c.txt"), mode & 0o777), ("n".into(), 0o600));
}

#[tokio::test]
async fn a_write_grant_may_not_cover_what_the_host_trusts() {
    let desk = desk();
    symlink("../private/key", desk.path("docs/config.toml")).unwrap();
    symlink("out", desk.path("alias")).unwrap();
    let with = |grant| builder(&desk).plugin(misbehaving().allow_write(grant));
    for builder in [
        with(desk.path("private")).protect(desk.path("docs/config.toml")),
        with(desk.path("docs")).protect(desk.path("docs/config.toml")),
        with(desk.path("alias")).protect(desk.path("out/not/yet")),
        with(desk.path("docs/deep")).protect(desk.path("docs")),
        with(crate::support::cache_dir().join("..")),
    ] {
        assert!(refusal(builder).await.contains("no plugin may change"));
    }
    assert!(refusal(with("nowhere".into())).await.contains("`nowhere`"));
    assert!(refusal(with("out/c.txt".into())).await.contains("not a directory"));
}
