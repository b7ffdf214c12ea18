//! How much memory this process can have.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The machine's memory in bytes, or a lower limit of the process's cgroup.
pub(crate) fn memory_limit() -> Option<u64> {
    if cfg!(target_os = "macos") {
        let output = Command::new("/usr/sbin/sysctl").args(["-n", "hw.memsize"]).output().ok()?;
        return str::from_utf8(&output.stdout).ok()?.trim().parse().ok();
    }
    linux_limit(Path::new("/"))
}

fn linux_limit(root: &Path) -> Option<u64> {
    let mut limits = Vec::from_iter(machine_memory(root));
    let cgroups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    for line in cgroups.lines() {
        let (mount, file, cgroup) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", cgroup] => ("sys/fs/cgroup", "memory.max", cgroup),
            [_, "memory", cgroup] => ("sys/fs/cgroup/memory", "memory.limit_in_bytes", cgroup),
            _ => continue,
        };
        // Each ancestor's limit holds too. In a container, only the topmost one may be visible.
        for ancestor in Path::new(cgroup.trim_start_matches('/')).ancestors() {
            let text = fs::read_to_string(root.join(mount).join(ancestor).join(file));
            limits.extend(text.ok().and_then(|text| text.trim().parse::<u64>().ok()));
        }
    }
    limits.into_iter().min()
}

fn machine_memory(root: &Path) -> Option<u64> {
    let info = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let total = info.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    Some(total.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [("proc/meminfo", "MemTotal:   1000 kB\n")].iter().chain(files) {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        linux_limit(root.path())
    }

    #[test]
    fn the_lowest_limit_of_the_machine_and_its_cgroups_counts() {
        assert_eq!(limit_with(&[]), Some(1_024_000));
        let nested = [
            ("proc/self/cgroup", "0::/slice/unit\n"),
            ("sys/fs/cgroup/slice/unit/memory.max", "max\n"),
            ("sys/fs/cgroup/slice/memory.max", "5000\n"),
        ];
        assert_eq!(limit_with(&nested), Some(5000));
        let version_1_container = [
            ("proc/self/cgroup", "5:cpu:/\n4:memory:/containers/one\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"),
        ];
        assert_eq!(limit_with(&version_1_container), Some(7000));
    }
}
