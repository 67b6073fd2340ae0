//! The files that the command's arguments stand for.

use anyhow::{Context, Result, ensure};
use gpu_range_core::notice_once;
use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// The path itself, or a folder's traces at any depth, in the order of their names.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut found, name) = (Vec::new(), path.display());
    collect(path, &mut found).with_context(|| format!("cannot read {name}"))?;
    ensure!(!found.is_empty(), "the folder {name} holds no trace: no name ends in .json or .gz");
    found.sort();
    Ok(found)
}

fn collect(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
        if name.starts_with('.') {
            continue;
        } else if entry.file_type()?.is_dir() {
            collect(&path, found)?;
        } else if name.ends_with(".json") || name.ends_with(".gz") {
            found.push(path);
        } else {
            let path = path.display();
            notice_once!("{path} is passed over, as is any name that is not *.json or *.gz");
        }
    }
    Ok(())
}
