//! Finds the files that a server's command executes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Whether `program` is to be looked up in `PATH`.
pub fn is_bare_name(program: &Path) -> bool {
    !program.to_string_lossy().contains('/')
}

/// The program's file. For a bare name, also each earlier place in `search_path`, since a new file
/// there would be started instead.
pub fn program_files(program: &Path, dir: &Path, search_path: &OsStr) -> Vec<PathBuf> {
    if !is_bare_name(program) {
        return vec![dir.join(program)];
    }
    let mut files = Vec::new();
    for folder in std::env::split_paths(search_path) {
        let file = dir.join(folder).join(program);
        let found = file.is_file();
        files.push(file);
        if found {
            break;
        }
    }
    files
}

/// The existing files that `args` name. Nothing tells a script from a data file, so both count.
/// A folder does not: it is usually the data that the server works on.
pub fn argument_files(args: &[String], dir: &Path) -> Vec<PathBuf> {
    // A file may also stand inside an argument: `--require=hook.js`, or `sh -c "exec node main.js"`.
    let is_separator = |c: char| c.is_whitespace() || "=;&\"'".contains(c);
    let mut words: Vec<&str> = args.iter().map(String::as_str).collect();
    words.extend(args.iter().flat_map(|arg| arg.split(is_separator)));
    words.retain(|word| !word.is_empty());

    let mut names: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
    for pair in words.windows(2).filter(|pair| pair[0] == "-m") {
        let module = pair[1].replace('.', "/");
        names.extend([".py", "/__main__.py", "/__init__.py"].map(|end| format!("{module}{end}")));
    }
    // The command may change its folder first, as `uv --directory tools run main.py` does.
    let mut folders = vec![dir.to_owned()];
    folders.extend(words.iter().map(|word| dir.join(word)).filter(|path| path.is_dir()));

    let mut files = Vec::new();
    for folder in &folders {
        files.extend(names.iter().map(|name| folder.join(name)).filter(|path| path.is_file()));
    }
    files.sort();
    files.dedup();
    files
}
