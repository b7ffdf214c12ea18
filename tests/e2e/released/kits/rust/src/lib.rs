/// Keeps notes as files.
#[planhost_sdk::plugin(write_dir = "*")]
mod notes {
    use std::{fs, io, path::Path};

    use planhost_sdk::{Error, Result, defer_on_failure};

    /// Turns a title into a name for a file.
    #[action(pure)]
    #[output(slug = "The title's words in lower case, joined by `-`.")]
    fn slug(
        /// Any text that has a letter or a digit.
        title: &str,
    ) -> Result<String> {
        let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        if words.is_empty() {
            return Err(Error::new("no-words", "the title has no letter or digit"));
        }
        Ok(words.join("-").to_lowercase())
    }

    /// Saves a new note, and removes it again if the run fails.
    #[action(write)]
    #[output(path = "Where the note is.")]
    fn save(
        /// The note's title.
        title: &str,
        /// What it says.
        #[default("")]
        text: &str,
    ) -> Result<String> {
        let path = format!("{}.md", slug(title)?);
        if Path::new(&path).exists() {
            return Err(Error::new("already-exists", format!("there is a note at {path}")));
        }
        defer_on_failure(&path)?;
        fs::write(&path, text).map_err(|error| Error::io(error, &path))?;
        Ok(path)
    }

    #[cleanup]
    fn remove(path: &str) -> Result<()> {
        match fs::remove_file(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io(error, path)),
            _ => Ok(()),
        }
    }
}
