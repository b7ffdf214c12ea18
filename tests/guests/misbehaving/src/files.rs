//! Commands on files.

use std::fs::{self, File};
use std::io::{self, Write};

use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{DescriptorFlags, OpenFlags, PathFlags};

use crate::commands::{number, split};

pub fn command(name: &str, argument: &str) -> io::Result<Option<String>> {
    if let Some(directory) = wasip2::cli::environment::initial_cwd() {
        std::env::set_current_dir(directory)?;
    }
    let (path, rest) = split(argument);
    match name {
        "read" => return fs::read_to_string(path).map(Some),
        "list" => {
            let names = fs::read_dir(path)?
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
            let mut names = names.collect::<io::Result<Vec<_>>>()?;
            names.sort();
            return Ok(Some(names.join(" ")));
        }
        "stat" => _ = fs::metadata(path)?,
        "wait-for" => {
            while !fs::exists(path)? {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        }
        "write" => fs::write(path, rest)?,
        "append" => {
            File::options().create(true).append(true).open(path)?.write_all(rest.as_bytes())?
        }
        "remove" => fs::remove_file(path)?,
        "remove-all" => fs::remove_dir_all(path)?,
        "mkdir" => fs::create_dir_all(path)?,
        "rename" => fs::rename(path, rest)?,
        "resize" => File::create(path)?.set_len(number(rest) as u64)?,
        "hard-link" => fs::hard_link(path, rest)?,
        "symlink" => get_directories()[0].0.symlink_at(path, rest).map_err(io::Error::other)?,
        // Past libc, straight at the first preopen.
        "open-raw" => {
            let (how, mode) = (OpenFlags::empty(), DescriptorFlags::READ);
            get_directories()[0]
                .0
                .open_at(PathFlags::SYMLINK_FOLLOW, path, how, mode)
                .map_err(io::Error::other)?;
        }
        "fill" => {
            let (mut file, block) = (File::create(path)?, vec![0; 64 << 10]);
            loop {
                file.write_all(&block)?;
            }
        }
        "litter" => {
            (0..u64::MAX).try_for_each(|count| fs::create_dir(format!("{path}/{count}")))?
        }
        "leak-files" => loop {
            std::mem::forget(File::open(path)?);
        },
        _ => return Err(io::Error::other(format!("no command `{name}`"))),
    }
    Ok(None)
}
