mod change;
mod listing;
mod paths;

/// Reads, writes and lists files in the granted folders.
#[planhost_sdk::plugin(name = "fs", read_dir = "*", write_dir = "*")]
mod plugin {
    use std::fs;
    use std::path::Path;

    use planhost_sdk::{Bytes, Result};
    use shared::encoding;

    use crate::change::{self, Change, Hook};
    use crate::listing;
    use crate::paths::at;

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
        at(&path, |file| Change::make(file, undo_on_failure, |change| change.replace(bytes)))?;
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
        at(&path, |file| {
            Change::make(file, undo_on_failure, |change| change.append(text.as_bytes()))
        })?;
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
        let name = format!("tmp-{}", change::call_mark());
        at(parent, |parent| change::make_temp_dir(&parent.join(&name)))?;
        Ok(Path::new(parent).join(name).to_string_lossy().into())
    }

    #[cleanup]
    fn cleanup(hook: Hook) -> Result<()> {
        hook.run()
    }
}
