mod actions;
mod change;
mod disk;
mod listing;
mod paths;

/// Reads, writes, lists, copies, moves and removes files in the granted folders.
#[planhost_sdk::plugin(name = "fs", read_dir = "*", write_dir = "*")]
mod plugin {
    use std::fs;
    use std::io::ErrorKind;
    use std::path::Path;

    use planhost_sdk::{Bytes, Outputs, Result};
    use shared::encoding;

    use crate::change::Hook;
    use crate::paths::at;
    use crate::{actions, listing};

    /// Reads a text file. Its byte order mark or `encoding` says how, and otherwise it is UTF-8.
    #[action(read, idempotent)]
    #[output(text = "The file's text, with its line breaks as they are.")]
    fn read_text(
        /// The file to read.
        path: &str,
        /// The file's encoding, such as `windows-1252`, `utf-16le` or `shift_jis`.
        encoding: Option<&str>,
    ) -> Result<String> {
        let advice =
            "save it as UTF-8, give its `encoding` (such as windows-1252), or use fs.read_bytes";
        let stated = encoding.map(encoding::named).transpose()?;
        encoding::decode(read_bytes(path)?.0, stated, path, advice)
    }

    /// Reads any file.
    #[action(read, idempotent)]
    #[output(bytes = "The file's content.")]
    fn read_bytes(
        /// The file to read.
        path: &str,
    ) -> Result<Bytes> {
        at(path, |file| Ok(fs::read(file)?.into()))
    }

    /// Creates or replaces a text file, whole or not at all, and makes the folders above it.
    #[action(write, idempotent, destructive)]
    #[output(path = "The file that was written.")]
    fn write_text(
        /// The file to write.
        path: String,
        /// Its new content.
        text: &str,
        /// Whether to put back what was there if the run does not succeed.
        #[default(false)]
        undo_on_failure: bool,
    ) -> Result<String> {
        write_bytes(path, text.as_bytes(), undo_on_failure)
    }

    /// Creates or replaces a binary file, whole or not at all, and makes the folders above it.
    #[action(write, idempotent, destructive)]
    #[output(path = "The file that was written.")]
    fn write_bytes(
        /// The file to write.
        path: String,
        /// Its new content.
        bytes: &[u8],
        /// Whether to put back what was there if the run does not succeed.
        #[default(false)]
        undo_on_failure: bool,
    ) -> Result<String> {
        at(&path, |file| actions::write(file, bytes, undo_on_failure))?;
        Ok(path)
    }

    /// Adds text to the end of a file, which it creates if need be.
    #[action(write, destructive = "false")]
    #[output(path = "The file that was written.")]
    fn append_text(
        /// The file to add to.
        path: String,
        /// What to add. No line break goes with it.
        text: &str,
        /// Whether to put back what was there if the run does not succeed.
        #[default(false)]
        undo_on_failure: bool,
    ) -> Result<String> {
        at(&path, |file| actions::append(file, text.as_bytes(), undo_on_failure))?;
        Ok(path)
    }

    /// Lists the files and folders in a folder.
    #[action(read, idempotent)]
    #[output(
        paths = "The paths, sorted. Each starts with `dir`, so other actions take it as it is."
    )]
    fn list(
        /// The folder to list.
        dir: &str,
        /// Which paths inside `dir` to give, such as `*.csv`, or `**/*.{md,txt}` to go into subfolders.
        #[syntax("glob")]
        glob: Option<&str>,
    ) -> Result<Vec<String>> {
        listing::list(dir, glob.unwrap_or("*"))
    }

    /// Makes a new, empty folder that is removed with all in it when the run ends.
    #[action(write, idempotent, destructive = "false")]
    #[output(path = "The new folder.")]
    fn temp_dir(
        /// The folder to make it in.
        parent: &str,
    ) -> Result<String> {
        let name = at(parent, actions::make_temp_dir)?;
        Ok(Path::new(parent).join(name).to_string_lossy().into())
    }

    #[derive(Outputs)]
    struct Stat {
        /// Whether anything is at the path.
        exists: bool,
        /// Whether it is a file.
        is_file: bool,
        /// Whether it is a folder.
        is_dir: bool,
        /// A file's size in bytes.
        size: Option<u64>,
        /// When it was last changed, in UTC, such as `2026-01-31T09:30:00Z`.
        modified: Option<String>,
    }

    /// Tells whether a path exists, what it is, its size and when it was changed. Follows links.
    #[action(read, idempotent)]
    fn stat(
        /// The file or folder to ask about.
        path: &str,
    ) -> Result<Stat> {
        let found = at(path, |path| match path.metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            other => Ok(Some(other?)),
        })?;
        let found = found.as_ref();
        let size = found.filter(|found| found.is_file()).map(fs::Metadata::len);
        let modified =
            found.and_then(|found| jiff::Timestamp::try_from(found.modified().ok()?).ok());
        Ok(Stat {
            exists: found.is_some(),
            is_file: size.is_some(),
            is_dir: found.is_some_and(fs::Metadata::is_dir),
            size,
            modified: modified.map(|time| format!("{time:.0}")),
        })
    }

    /// Copies a file, or a folder with all in it, whole or not at all. Makes the folders above the copy.
    #[action(write, destructive)]
    #[output(path = "The copy.")]
    fn copy(
        /// The file or folder to copy.
        from: &str,
        /// The path of the copy, with its name.
        to: String,
        /// Whether to replace a file at `to`. A folder is never replaced.
        #[default(false)]
        overwrite: bool,
        /// Whether to put back what was there if the run does not succeed.
        #[default(false)]
        undo_on_failure: bool,
    ) -> Result<String> {
        let source = at(from, actions::source_to_copy)?;
        at(&to, |to| actions::copy(&source, to, overwrite, undo_on_failure))?;
        Ok(to)
    }

    /// Moves or renames a file or a folder, and makes the folders above its new path.
    #[action(write, destructive)]
    #[output(path = "The new path.")]
    fn r#move(
        /// The file or folder to move.
        from: &str,
        /// Its new path, with its name.
        to: String,
        /// Whether to replace a file at `to`. A folder is never replaced.
        #[default(false)]
        overwrite: bool,
        /// Whether to move it back if the run does not succeed.
        #[default(false)]
        undo_on_failure: bool,
    ) -> Result<String> {
        let source = at(from, actions::source_to_move)?;
        at(&to, |to| actions::move_to(&source, to, overwrite, undo_on_failure))?;
        Ok(to)
    }

    /// Removes a file, a link or a folder.
    #[action(write, destructive)]
    #[output(removed = "Whether there was anything to remove.")]
    fn remove(
        /// What to remove. Of a link, the target stays.
        path: &str,
        /// Whether a folder may be removed with all in it.
        #[default(false)]
        recursive: bool,
        /// Whether to succeed if nothing is at the path.
        #[default(false)]
        missing_ok: bool,
        /// Whether to put it back if the run does not succeed.
        #[default(false)]
        undo_on_failure: bool,
    ) -> Result<bool> {
        at(path, |path| {
            if missing_ok && crate::disk::metadata(path)?.is_none() {
                return Ok(false);
            }
            actions::remove(path, recursive, undo_on_failure)?;
            Ok(true)
        })
    }

    /// Makes a folder and the folders above it, unless they exist.
    #[action(write, idempotent, destructive = "false")]
    #[output(path = "The folder.")]
    fn make_dir(
        /// The folder to make.
        path: String,
        /// Whether to remove what it made if the run does not succeed.
        #[default(false)]
        undo_on_failure: bool,
    ) -> Result<String> {
        at(&path, |folder| actions::make_dir(folder, undo_on_failure))?;
        Ok(path)
    }

    #[cleanup]
    fn cleanup(hook: Hook) -> Result<()> {
        hook.run()
    }
}
