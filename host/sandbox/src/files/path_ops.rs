//! Operations on paths. They block, and use wasmtime's implementation through a table of their own.

use std::fs;
use std::path::Path;

use futures::FutureExt;
use wasmtime::component::{Resource, ResourceTable};
use wasmtime_wasi::filesystem::{Descriptor, File, WasiFilesystemCtx, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, ErrorCode, HostDescriptor,
    MetadataHashValue, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{FsError, FsResult};

use super::locate::{Intent, Location};
use crate::call::CallState;
use crate::grants::paths::lexical;
use crate::sys;

pub(crate) struct PathOps<'a> {
    call: &'a CallState,
    ctx: WasiFilesystemCtx,
    table: ResourceTable,
}

type Files<'a> = WasiFilesystemCtxView<'a>;

/// A granted directory blocks in place of waiting, so its futures are ready at once.
pub(crate) fn now<T>(operation: impl Future<Output = FsResult<T>>) -> FsResult<T> {
    operation.now_or_never().unwrap_or_else(|| Err(ErrorCode::WouldBlock.into()))
}

impl<'a> PathOps<'a> {
    pub fn new(call: &'a CallState) -> Self {
        Self { call, ctx: WasiFilesystemCtx::default(), table: ResourceTable::new() }
    }

    fn files(&mut self) -> Files<'_> {
        Files { ctx: &mut self.ctx, table: &mut self.table }
    }

    fn dir_of(&mut self, location: &Location) -> FsResult<Resource<Descriptor>> {
        Ok(self.table.push(Descriptor::Dir(location.mount.dir.clone()))?)
    }

    fn locate(&self, path: &Path, flags: PathFlags, intent: Intent) -> FsResult<Location<'a>> {
        self.call.locate(path, flags.contains(PathFlags::SYMLINK_FOLLOW), intent)
    }

    /// Hands `operation` the granted directory that holds `path`, and the path from there.
    pub fn at<T>(
        &mut self,
        (path, flags, intent): (&Path, PathFlags, Intent),
        operation: impl FnOnce(&mut Files, Resource<Descriptor>, String) -> FsResult<T>,
    ) -> FsResult<T> {
        let location = self.locate(path, flags, intent)?;
        let dir = self.dir_of(&location)?;
        operation(&mut self.files(), dir, location.path)
    }

    pub fn stat(&mut self, path: &Path, flags: PathFlags) -> FsResult<DescriptorStat> {
        if self.call.is_ancestor_of_grant(path) {
            return Ok(DescriptorStat {
                type_: DescriptorType::Directory,
                link_count: 1,
                size: 0,
                data_access_timestamp: None,
                data_modification_timestamp: None,
                status_change_timestamp: None,
            });
        }
        self.at((path, flags, Intent::Probe), |files, dir, path| {
            now(files.stat_at(dir, flags, path))
        })
    }

    pub fn identity(&mut self, path: &Path, flags: PathFlags) -> FsResult<MetadataHashValue> {
        if self.call.is_ancestor_of_grant(path) {
            let lower =
                std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), path);
            return Ok(MetadataHashValue { lower, upper: 0 });
        }
        self.at((path, flags, Intent::Probe), |files, dir, path| {
            now(files.metadata_hash_at(dir, flags, path))
        })
    }

    /// `None` for a directory.
    pub fn open(
        &mut self,
        path: &Path,
        flags: PathFlags,
        how: OpenFlags,
        mode: DescriptorFlags,
    ) -> FsResult<Option<File>> {
        let writes = how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
            || mode.contains(DescriptorFlags::WRITE);
        let location =
            self.locate(path, flags, if writes { Intent::Write } else { Intent::Read })?;
        match fs::symlink_metadata(&location.host).map(|metadata| metadata.file_type()) {
            // Opening a pipe may block for good, and a device leads out of the grant.
            Ok(kind) if !(kind.is_file() || kind.is_dir() || kind.is_symlink()) => {
                self.call.refuse(format!(
                    "no grant allows pipes, sockets or devices, such as {}",
                    path.display()
                ));
                return Err(ErrorCode::NotPermitted.into());
            }
            Err(_) if how.contains(OpenFlags::CREATE) => {
                self.call.create(&location.host).map_err(FsError::trap)?
            }
            _ => {}
        }
        let opened = self.open_location(&location, how, mode)?;
        self.call.allow();
        Ok(if let Descriptor::File(file) = opened { Some(file) } else { None })
    }

    fn open_location(
        &mut self,
        location: &Location,
        how: OpenFlags,
        mode: DescriptorFlags,
    ) -> FsResult<Descriptor> {
        let dir = self.dir_of(location)?;
        // Links are resolved by now.
        let opened =
            now(self.files().open_at(dir, PathFlags::empty(), location.path.clone(), how, mode))?;
        Ok(self.table.delete(opened)?)
    }

    fn open_dir(&mut self, path: &Path) -> FsResult<wasmtime_wasi::filesystem::Dir> {
        let location = self.locate(path, PathFlags::SYMLINK_FOLLOW, Intent::Read)?;
        match self.open_location(&location, OpenFlags::DIRECTORY, DescriptorFlags::READ)? {
            Descriptor::Dir(opened) => {
                let mut blocking = location.mount.dir.clone();
                blocking.dir = opened.dir;
                Ok(blocking)
            }
            Descriptor::File(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }

    pub fn list(&mut self, path: &Path) -> FsResult<Vec<FsResult<DirectoryEntry>>> {
        let dir = Descriptor::Dir(self.open_dir(path)?);
        let dir = self.table.push(dir)?;
        let entries = now(self.files().read_directory(dir))?;
        Ok(self.table.delete(entries)?.into_iter().collect())
    }

    pub fn sync(&mut self, path: &Path) -> FsResult<()> {
        Ok(self.open_dir(path)?.dir.sync_all()?)
    }

    pub fn create_dir(&mut self, path: &Path) -> FsResult<()> {
        // `mkdir -p` tries every ancestor, and must hear that they exist.
        let plain = lexical(path);
        let granted = self
            .call
            .access
            .mounts
            .iter()
            .any(|mount| mount.guest == plain && mount.host == mount.root);
        if granted || self.call.is_ancestor_of_grant(path) {
            return Err(ErrorCode::Exist.into());
        }
        self.at((path, PathFlags::empty(), Intent::Write), |files, dir, path| {
            now(files.create_directory_at(dir, path))
        })?;
        self.call.create(path).map_err(FsError::trap)
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> FsResult<()> {
        let from = self.locate(from, PathFlags::empty(), Intent::Write)?;
        let to = self.locate(to, PathFlags::empty(), Intent::Write)?;
        self.inherit_mode(&from, &to);
        let (from_dir, to_dir) = (self.dir_of(&from)?, self.dir_of(&to)?);
        now(self.files().rename_at(from_dir, from.path, to_dir, to.path))
    }

    /// WASI has no `chmod`, so a guest that replaces a private file with a new one would lay it open.
    fn inherit_mode(&mut self, new: &Location, replaced: &Location) {
        if self.call.has_just_created(&new.host)
            && let Some(old) =
                fs::symlink_metadata(&replaced.host).ok().filter(fs::Metadata::is_file)
            && let Ok(Descriptor::File(new)) =
                self.open_location(new, OpenFlags::empty(), DescriptorFlags::READ)
        {
            _ = new.file.set_permissions(sys::plain_permissions(&old));
        }
    }
}
