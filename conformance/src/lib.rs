//! The vendors' tools and sources, as the conformance tests and the benchmarks reach them.
//! Whatever is missing is an error, never a reason to skip.

mod command;
pub mod heap;
mod scenario;
mod traces;

pub use command::{cargo, run, stdout};
pub use scenario::{Ran, Scenario, scenario, this_program};
pub use traces::{gpu_range_command, perfetto, perfetto_rows};

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

/// The folder of a package that this workspace depends on.
pub fn package_folder(name: &str) -> PathBuf {
    let mut command = cargo();
    command
        .args(["metadata", "--format-version=1", "--all-features"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata: serde_json::Value = serde_json::from_str(&stdout(&mut command)).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name);
    Path::new(package.expect(name)["manifest_path"].as_str().unwrap()).parent().unwrap().into()
}

pub fn nvtx_headers() -> PathBuf {
    package_folder("nvtx-sys").join("c/include")
}

/// Nsight Systems: the program that `NSYS` names, or else `nsys` on the path.
pub fn nsys() -> OsString {
    env::var_os("NSYS").unwrap_or("nsys".into())
}

/// `nsys profile`, tracing NVTX alone, which needs no GPU. Add options, then the program.
pub fn nsys_profile(nsys: &OsStr, report: &Path) -> Command {
    let mut command = Command::new(nsys);
    command
        .args(["profile", "-t", "nvtx", "-s", "none", "--cpuctxsw=none", "-f", "true", "-o"])
        .arg(report);
    command
}

/// The C compiler, set up to write `output` from `source`.
pub fn compiler(source: &Path, output: &Path) -> Command {
    let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    let mut build = cc::Build::new();
    build
        .target(&target)
        .host(&target)
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .cargo_metadata(false);
    let mut command = build.get_compiler().to_command();
    command.arg(source).arg("-o").arg(output);
    command
}

pub fn shared_library<S: AsRef<OsStr>>(
    source: &Path,
    output: PathBuf,
    flags: impl IntoIterator<Item = S>,
) -> PathBuf {
    run(compiler(source, &output).arg("-shared").args(flags));
    output
}

/// Builds an ITT collector: Intel's reference one, or else `source` against Intel's headers.
pub fn itt_collector(source: Option<&Path>, output: PathBuf) -> PathBuf {
    let root = package_folder("ittapi-sys").join("c-library");
    let reference = root.join("src/ittnotify_refcol/itt_refcol_impl.c");
    let includes =
        ["include", "src/ittnotify"].map(|folder| format!("-I{}", root.join(folder).display()));
    shared_library(source.unwrap_or(&reference), output, includes)
}
