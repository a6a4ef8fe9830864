//! `bp land map` beside rasterio with scikit-learn's MLP, on a large scene in three layouts.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::process;

const PEER_PACKAGES: [&str; 2] = ["rasterio==1.4.4", "scikit-learn==1.9.1"];
const LAYOUTS: [(&str, &str); 3] =
    [("plain", "Uncompressed strips"), ("lzw", "LZW strips"), ("tiles", "DEFLATE tiles, planar")];

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench land --", no_binary_name = true)]
struct Options {
    /// The scene's width and height
    #[arg(long, default_value_t = 7000)]
    side: u32,
    /// Hidden units in both nets
    #[arg(long, default_value_t = 32)]
    hidden: u32,
    /// Threads for both
    #[arg(long, default_value_t = thread::available_parallelism().map_or(1, usize::from))]
    threads: usize,
}

pub fn run(args: &super::Args) -> Result<()> {
    let Options { side, hidden, threads } = Options::try_parse_from(&args.options)?;
    let [side, hidden, threads] = [side.to_string(), hidden.to_string(), threads.to_string()];
    let data = args.shared("data/rasters/landsat5-amazon")?;
    let small = data.join("stack.tif");
    let labels = data.join("train.csv");
    let cache = cache()?;
    let python = install_peer(&cache)?;
    let peer = |task: &str| {
        let mut command = Command::new(&python);
        command.arg(process::root().join("xtask/peers/land.py")).arg(task);
        command
    };
    let binary = process::release_binary("bp-cli", "bp")?;
    let [model, our_map, their_map] =
        ["model.bp", "ours.tif", "theirs.tif"].map(|name| cache.join(name));
    let mut train = Command::new(&binary);
    train.args(["land", "train", "--hidden", &hidden]).arg(&small).arg("--labels").arg(&labels);
    process::output(train.arg("--out").arg(&model))?;

    println!("{side} x {side} pixels of 7 bands, a 7-{hidden}-4 net, threads: {threads}.\n");
    println!(
        "| Input | bp | rasterio + scikit-learn | Ratio | bp memory | Peer memory | Same class |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (layout, title) in LAYOUTS {
        let scene = cache.join(format!("{layout}-{side}.tif"));
        if !scene.exists() {
            let draft = cache.join("draft.tif");
            process::run(peer("make").arg(&small).args([&side, layout]).arg(&draft))?;
            fs::rename(draft, &scene)?;
        }
        // Both then read from the page cache.
        std::io::copy(&mut fs::File::open(&scene)?, &mut std::io::sink())?;
        let mut map = Command::new(&binary);
        map.args(["land", "map", "--jobs", &threads]).args([&model, &scene]);
        let ours = measure(map.arg("--out").arg(&our_map))?;
        let theirs = measure(
            peer("map")
                .args([&small, &labels])
                .args([&hidden, &threads])
                .args([&scene, &their_map]),
        )?;
        let their_seconds: f64 = theirs.printed.trim().parse()?;
        let same: f64 =
            process::output(peer("compare").args([&our_map, &their_map]))?.trim().parse()?;
        println!(
            "| {title} | {:.2} s | {their_seconds:.2} s | {:.1} | {} | {} | {:.1}% |",
            ours.seconds,
            their_seconds / ours.seconds,
            ours.memory,
            theirs.memory,
            100.0 * same
        );
    }
    Ok(())
}

/// The folder for the peer and the scenes, which outlives `cargo clean`.
fn cache() -> Result<PathBuf> {
    let home = env::home_dir().map(|home| home.join(".cache"));
    let root = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or(home)
        .context("there is no home folder")?;
    let cache = root.join("bp-land-bench");
    fs::create_dir_all(&cache)?;
    Ok(cache)
}

fn install_peer(cache: &Path) -> Result<PathBuf> {
    let python = cache.join("venv/bin/python");
    if !python.exists() {
        process::run(Command::new("python3").args(["-m", "venv"]).arg(cache.join("venv")))?;
    }
    let install =
        ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"];
    process::run(Command::new(&python).args(install).args(PEER_PACKAGES))?;
    Ok(python)
}

struct Measured {
    seconds: f64,
    /// The peak resident size, where Linux reports it.
    memory: String,
    printed: String,
}

fn measure(command: &mut Command) -> Result<Measured> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let status_file = format!("/proc/{}/status", child.id());
    let mut memory = String::from("?");
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(&status_file).unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        if let Some(peak) = peak {
            memory = format!("{:.0} MB", peak.trim().parse::<f64>()? * 1024.0 / 1e6);
        }
        thread::sleep(Duration::from_millis(4));
    }
    let seconds = start.elapsed().as_secs_f64();
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(Measured { seconds, memory, printed: String::from_utf8(output.stdout)? })
}
