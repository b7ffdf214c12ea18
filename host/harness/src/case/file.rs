//! Finds case files, and judges or updates each.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use planhost::Source;
use similar::TextDiff;

use super::{Case, Performed, rewrite};
use crate::error::{Problem, refuse};
use crate::lab::Lab;
use crate::results::Finding;
use crate::{Error, Verdict};

pub struct CaseFile {
    pub name: String,
    path: PathBuf,
    read: Result<Read, Problem>,
}

struct Read {
    case: Case,
    /// With `\n` for every line break, so that a case means the same however it was checked out.
    text: String,
    line_break: &'static str,
}

/// The cases at these paths, each folder's in the order of their names.
pub fn find(paths: &[PathBuf]) -> Result<Vec<CaseFile>, Error> {
    let mut files = Vec::new();
    for root in paths {
        let mut found = Vec::new();
        walk(root, &mut found).map_err(|source| Error::Cases { path: root.clone(), source })?;
        found.sort();
        let base = if root.is_dir() { root } else { root.parent().unwrap_or(root) };
        files.extend(found.into_iter().map(|path| {
            let name = path.strip_prefix(base).unwrap_or(&path).with_extension("");
            CaseFile { name: name.to_string_lossy().replace('\\', "/"), read: read(&path), path }
        }));
    }
    Ok(files)
}

fn walk(path: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    if !fs::metadata(path)?.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let (path, hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        if hidden {
            continue;
        } else if entry.file_type()?.is_dir() {
            walk(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            found.push(path);
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<Read, Problem> {
    let bytes = fs::read(path)?;
    let is_utf16 = bytes.iter().take(4).any(|byte| matches!(byte, 0 | 0xFF));
    if !is_utf16 && let Err(error) = str::from_utf8(&bytes) {
        let line =
            bytes.iter().take(error.valid_up_to()).filter(|byte| **byte == b'\n').count() + 1;
        refuse!("line {line} is not UTF-8: save the file in that encoding");
    }
    let source = Source::from_bytes("case", bytes);
    let line_break = if source.text().contains("\r\n") { "\r\n" } else { "\n" };
    let text = source.text().replace("\r\n", "\n");
    Ok(Read { case: toml_edit::de::from_str(&text)?, text, line_break })
}

impl CaseFile {
    pub fn case(&self) -> Option<&Case> {
        self.read.as_ref().ok().map(|read| &read.case)
    }

    pub async fn run(&self, lab: &Lab, update: bool) -> Result<Finding, Problem> {
        self.judge(lab, update).await.map_err(|problem| problem.at(self.path.display()))
    }

    async fn judge(&self, lab: &Lab, update: bool) -> Result<Finding, Problem> {
        let Read { case, text, line_break } =
            self.read.as_ref().map_err(|problem| Problem(problem.0.clone()))?;
        let Performed { happened, context } = case.perform(lab, update).await?;
        if happened == case.expect {
            return Ok((Verdict::Passed, String::new()));
        }
        // The diff is the very edit that an update makes.
        let rewritten = rewrite::expect(text, &case.expect, &happened)?;
        let diff = TextDiff::from_lines(text, &rewritten)
            .unified_diff()
            .missing_newline_hint(false)
            .to_string();
        if update {
            self.replace(&rewritten.replace('\n', line_break))?;
            return Ok((Verdict::Updated, diff));
        }
        let detail =
            format!("{}: - expected, + what happened\n{diff}{context}", self.path.display());
        Ok((Verdict::Failed, detail))
    }

    /// Whole or not at all.
    fn replace(&self, text: &str) -> io::Result<()> {
        let path = self.path.canonicalize()?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
        file.persist(path)?;
        Ok(())
    }
}
