//! The archives and packages that users download. `docs/platforms.md` lists the tools that this runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::process::{self, cargo, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The oldest glibc that the Linux builds run on: that of Debian 10, RHEL 8, Kylin V10 and UOS 20.
const GLIBC_MINOR: u32 = 28;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Platform {
    #[value(name = "linux-x86_64")]
    LinuxX86,
    LinuxAarch64,
    #[value(name = "windows-x86_64")]
    Windows,
    /// The npm package and the page
    Web,
}

#[derive(clap::Args)]
pub struct Args {
    /// The platforms to build for [default: all]
    #[arg(value_name = "PLATFORM")]
    platforms: Vec<Platform>,
    /// Leave out the Python wheels
    #[arg(long)]
    no_wheels: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let out = process::target()?.join("dist");
    fs::create_dir_all(&out)?;
    let all = Platform::value_variants();
    for &platform in if args.platforms.is_empty() { all } else { &args.platforms } {
        let triple = match platform {
            Platform::LinuxX86 => "x86_64-unknown-linux-gnu",
            Platform::LinuxAarch64 => "aarch64-unknown-linux-gnu",
            Platform::Windows => "x86_64-pc-windows-gnu",
            Platform::Web => {
                web(&out)?;
                continue;
            }
        };
        archive(platform, triple, &out)?;
        if !args.no_wheels {
            wheel(platform, triple, &out)?;
        }
    }
    println!("Done: see {}", out.display());
    Ok(())
}

/// Both commands and the C library, with its header, its examples and the manual.
fn archive(platform: Platform, triple: &str, out: &Path) -> Result<()> {
    let is_windows = platform == Platform::Windows;
    let mut build = cargo();
    if is_windows {
        build.args(["build", "--target", triple]);
    } else {
        build.args(["zigbuild", "--target", &format!("{triple}.2.{GLIBC_MINOR}")]);
    }
    build.args(["--release", "--locked", "-p", "plate-cli", "-p", "bp-cli", "-p", "plate-c"]);
    process::run(&mut build)?;

    let label = platform.to_possible_value().context("every platform has a name")?;
    let name = format!("plate-{VERSION}-{}", label.get_name());
    let built = process::target()?.join(triple).join("release");
    let staging = empty_folder(built.join("archive"))?;
    let folder = staging.join(&name);
    if is_windows {
        copy(&built, &["plate.exe", "bp.exe", "plate.dll"], &folder.join("bin"))?;
        copy(&built, &["libplate.dll.a", "libplate.a"], &folder.join("lib"))?;
    } else {
        copy(&built, &["plate", "bp"], &folder.join("bin"))?;
        copy(&built, &["libplate.so", "libplate.a"], &folder.join("lib"))?;
    }
    copy(&root().join("crates/plate-c"), &["include", "examples"], &folder)?;
    copy(root(), &["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"], &folder)?;

    let (tool, option, extension) =
        if is_windows { ("zip", "-qr", "zip") } else { ("tar", "-czf", "tar.gz") };
    let file = format!("{name}.{extension}");
    process::run(Command::new(tool).args([option, &file, &name]).current_dir(&staging))?;
    copy(&staging, &[&file], out)
}

fn wheel(platform: Platform, triple: &str, out: &Path) -> Result<()> {
    let mut maturin = Command::new("maturin");
    maturin.args(["build", "--release", "--locked", "--target", triple, "--out"]).arg(out);
    if platform != Platform::Windows {
        maturin.args(["--zig", "--compatibility", &format!("manylinux_2_{GLIBC_MINOR}")]);
        // maturin's linker is not cargo-zigbuild's, so in one folder each would rebuild the other's work.
        maturin.arg("--target-dir").arg(process::target()?.join("wheels"));
    }
    process::run(maturin.current_dir(root().join("crates/plate-python")))
}

/// The npm package, and the page as one file.
fn web(out: &Path) -> Result<()> {
    const TRIPLE: &str = "wasm32-unknown-unknown";
    let build = ["build", "--locked", "--profile", "wasm", "--target", TRIPLE, "-p", "plate-js"];
    process::run(cargo().args(build))?;

    let package = root().join("crates/plate-js");
    let built = empty_folder(package.join("dist"))?;
    let mut bindgen = Command::new("wasm-bindgen");
    bindgen.args(["--target", "web", "--remove-name-section", "--out-name", "native", "--out-dir"]);
    bindgen.arg(&built).arg(process::target()?.join(TRIPLE).join("wasm/plate_js.wasm"));
    process::run(&mut bindgen)?;
    copy(root(), &["LICENSE-APACHE", "LICENSE-MIT", "docs/model-card.md"], &built)?;

    let npm = |arguments: &[&str]| {
        let mut npm = Command::new("npm");
        npm.arg("--silent").args(arguments).current_dir(&package);
        npm
    };
    process::run(&mut npm(&["ci"]))?;
    process::run(npm(&["run", "build", "--"]).arg(out.join(format!("plate-{VERSION}.html"))))?;
    process::run(npm(&["pack", "--pack-destination"]).arg(out))
}

fn empty_folder(path: PathBuf) -> Result<PathBuf> {
    if path.exists() {
        fs::remove_dir_all(&path)?;
    }
    fs::create_dir_all(&path)?;
    Ok(path)
}

/// Copies files and folders into a folder.
fn copy(from: &Path, names: &[&str], to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    process::run(Command::new("cp").arg("-R").args(names).arg(to).current_dir(from))
}
