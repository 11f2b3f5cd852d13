//! Atomic replacement of a file.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;

/// Copies `source` to `temporary`, a new file in the directory of `target`, then syncs `temporary`
/// and renames it to `target`.
pub fn replace_file(source: &Path, temporary: &Path, target: &Path) -> io::Result<()> {
    let existing = fs::metadata(target).ok();
    // Check `target` first, since a rename would also replace a device or a write-protected file.
    if let Some(existing) = &existing {
        if !existing.is_file() {
            return Err(io::Error::other("the target path is not a regular file"));
        }
        OpenOptions::new().append(true).open(target)?;
    }
    let mut file = File::create_new(temporary)?;
    let write = move || {
        io::copy(&mut File::open(source)?, &mut file)?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        file.sync_all()?;
        drop(file);
        fs::rename(temporary, target)
    };
    write().inspect_err(|_| drop(fs::remove_file(temporary)))
}
