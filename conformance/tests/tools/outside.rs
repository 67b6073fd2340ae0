//! A crate outside this workspace that depends on gpu-range.

use gpu_range_conformance::cargo;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub struct NewCrate(pub PathBuf);

impl NewCrate {
    /// `dependency` is a line of the manifest, in which `RUNTIME` stands for the runtime's folder.
    pub fn new(name: &str, dependency: &str, file: &str, source: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(folder.join("src")).unwrap();
        let dependency = dependency.replace("RUNTIME", &format!("{:?}", format!("{ROOT}/runtime")));
        let manifest = format!(
            "[package]\nname = \"new\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependency}"
        );
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::copy(format!("{ROOT}/Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        fs::write(folder.join("src").join(file), source).unwrap();
        Self(folder)
    }

    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = cargo();
        command.args(arguments).current_dir(&self.0).env("CARGO_TARGET_DIR", self.0.join("target"));
        command
    }
}
