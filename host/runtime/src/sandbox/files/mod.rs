//! `wasi:filesystem`, as one tree in which only the granted directories can be entered.
//!
//! A guest's libc answers by itself for a path under no preopen, and the host could not say which grant
//! is missing. So `/` is always preopened. A directory's descriptor is just its path; each access is
//! located among the grants, and then made by wasmtime beneath the granted directory.

mod descriptor;
mod locate;
pub(super) mod paths;
mod scratch;
mod stream;

use std::path::PathBuf;
use std::sync::Arc;

use planhost_plan::Effect;
use wasmtime::component::Resource;
use wasmtime_wasi::WasiView;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, DirectoryEntry, DirectoryEntryStream, ErrorCode,
};
use wasmtime_wasi::p2::{FsError, FsResult};

use self::scratch::Scratch;
use super::instance::State;

/// As `PATH_MAX` on Linux.
const MAX_PATH: usize = 4096;

/// In the table where wasmtime would have an open directory: its absolute path, as the guest sees it.
struct Folder(PathBuf);

/// In the table where wasmtime would have a directory's entries, so that they count as the guest's memory.
struct Listing {
    entries: std::vec::IntoIter<FsResult<DirectoryEntry>>,
    bytes: usize,
}

/// The same handle, for what the table really holds.
fn cast<T: 'static, U: 'static>(handle: Resource<T>) -> Resource<U> {
    if handle.owned() {
        Resource::new_own(handle.rep())
    } else {
        Resource::new_borrow(handle.rep())
    }
}

impl State {
    /// wasmtime's own implementation, for open files.
    fn open_files(&mut self) -> WasiFilesystemCtxView<'_> {
        let wasi = self.ctx();
        WasiFilesystemCtxView { ctx: wasi.ctx.filesystem(), table: wasi.table }
    }

    fn folder(&self, fd: &Resource<Descriptor>) -> Option<PathBuf> {
        self.table
            .get(&Resource::<Folder>::new_borrow(fd.rep()))
            .ok()
            .map(|folder| folder.0.clone())
    }

    /// The absolute path that `path` means, seen from the folder `fd`.
    fn path_at(&self, fd: &Resource<Descriptor>, path: &str) -> FsResult<PathBuf> {
        let folder = self.folder(fd).ok_or(ErrorCode::NotDirectory)?;
        match path {
            "" => Err(ErrorCode::NoEntry.into()),
            _ if folder.as_os_str().len() + path.len() > MAX_PATH => {
                Err(ErrorCode::NameTooLong.into())
            }
            _ => Ok(folder.join(path)),
        }
    }

    /// Runs work on paths off the async threads. The call does not end while it goes on.
    async fn on_paths<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Scratch) -> FsResult<T> + Send + 'static,
    ) -> FsResult<T> {
        let (permit, under_way) = (self.permit.clone(), Arc::new(()));
        self.wait_for(&under_way);
        let done = tokio::task::spawn_blocking(move || {
            let _under_way = under_way;
            work(&mut Scratch::new(&permit))
        });
        done.await.map_err(FsError::trap)?
    }
}

impl preopens::Host for State {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        let mounts =
            self.permit.access.mounts.iter().filter(|_| self.permit.effect() != Effect::Pure);
        let mut paths: Vec<_> =
            mounts.map(|mount| mount.guest.clone()).chain(["/".into()]).collect();
        paths.sort();
        paths.dedup();
        let preopen = |path: PathBuf| {
            let name = path.to_string_lossy().into_owned();
            Ok((cast(self.table.push(Folder(path))?), name))
        };
        // The root comes last, for guests that take the first preopen for their own.
        paths.rotate_left(1);
        paths.into_iter().map(preopen).collect()
    }
}

impl types::Host for State {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.open_files().filesystem_error_code(error)
    }
}

impl types::HostDirectoryEntryStream for State {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.table.get_mut::<Listing>(&cast(stream))?.entries.next().transpose()
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        let listing = self.table.delete::<Listing>(cast(stream))?;
        self.limiter.give_back(listing.bytes);
        Ok(())
    }
}
