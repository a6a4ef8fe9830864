//! The configuration file. It is turned into one command line for each camera, so its keys are the
//! options' names, with their checks and defaults.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args as _, Command, CommandFactory, Parser};
use toml::{Table, Value};

use super::{Args, GateArgs};

pub const DEFAULT_DATA: &str = "plate-data";
const MOST_BYTES: u64 = 1 << 20;
/// The keys whose values are paths, which are relative to the file.
const PATHS: [&str; 5] = ["source", "data", "list", "model", "ca-file"];

/// Each camera's options: those at the top of the file, then its own, then those of the command line.
pub fn cameras(path: &Path) -> Result<Vec<Args>> {
    let text = io::read_to_string(File::open(path)?.take(MOST_BYTES + 1))?;
    ensure!(text.len() as u64 <= MOST_BYTES, "the file is over the limit of 1 MiB");
    let mut typed = Vec::from_iter(std::env::args_os().skip(2));
    if let Some(at) = typed.iter().position(|word| word == "--config") {
        typed.drain(at..at + 2);
    }
    typed.retain(|word| !word.as_encoded_bytes().starts_with(b"--config="));
    parse(&text, path.parent().unwrap_or(path), &typed)
}

fn parse(text: &str, folder: &Path, typed: &[OsString]) -> Result<Vec<Args>> {
    let mut top: Table = text.parse().map_err(|error: toml::de::Error| {
        // The error's own text would quote the line, which may hold a password.
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        anyhow!("line {}: {}", 1 + before.filter(|&byte| byte == b'\n').count(), error.message())
    })?;
    let tables: Vec<Table> = match top.remove("camera").or_else(|| top.remove("cameras")) {
        Some(cameras) => {
            cameras.try_into().ok().context("begin each camera with a line [[camera]]")?
        }
        None => vec![Table::new()],
    };
    ensure!(!tables.is_empty(), "there is no camera");
    top.entry("data").or_insert(DEFAULT_DATA.into());
    let top = normalised(top);
    let of_gate = GateArgs::augment_args(Command::new(""));
    let camera = |own: Table| {
        let own = normalised(own);
        if let Some(key) = own.keys().find(|key| has_option(&of_gate, key)) {
            bail!("{key} is for all cameras, so it must stand above the first [[camera]]");
        }
        let mut keys = top.clone();
        keys.extend(own);
        let source = keys.remove("source").context("there is no source")?;
        let mut words = vec![OsString::from("watch")];
        for (key, value) in &keys {
            ensure!(
                key != "config" && has_option(&Args::command(), key),
                "there is no option {key:?}"
            );
            match value {
                Value::Boolean(is_on) => words.extend(is_on.then(|| format!("--{key}").into())),
                value => words.push(
                    [format!("--{key}=").into(), word(key, value, folder)?].join("".as_ref()),
                ),
            }
        }
        words.extend(typed.iter().cloned().chain(["--".into(), word("source", &source, folder)?]));
        Args::try_parse_from(words).map_err(|error| {
            let message = error.to_string();
            anyhow!("{}", message.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })
    };
    (1..)
        .zip(tables)
        .map(|(number, own)| camera(own).with_context(|| format!("camera {number}")))
        .collect()
}

/// `min_width` is `min-width`.
fn normalised(table: Table) -> Table {
    table.into_iter().map(|(key, value)| (key.to_lowercase().replace('_', "-"), value)).collect()
}

fn has_option(command: &Command, name: &str) -> bool {
    let mut options = command.get_arguments();
    options.any(|option| {
        option.get_long() == Some(name)
            || option.get_all_aliases().is_some_and(|all| all.contains(&name))
    })
}

fn word(key: &str, value: &Value, folder: &Path) -> Result<OsString> {
    Ok(match value {
        Value::String(text) if is_path(key, text) => folder.join(text).into(),
        Value::String(text) => text.into(),
        Value::Integer(number) => number.to_string().into(),
        Value::Float(number) => number.to_string().into(),
        Value::Array(items) => items
            .iter()
            .map(|item| word(key, item, folder))
            .collect::<Result<Vec<_>>>()?
            .join(",".as_ref()),
        _ => bail!("{key} must be text, a number or a list"),
    })
}

fn is_path(key: &str, text: &str) -> bool {
    let is_name = key == "model" && ["default", "classic"].contains(&text) || text == "-";
    PATHS.contains(&key) && !is_name && !text.contains("://")
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "\u{feff}list = 'a.csv'\nnear_match = true\nlisten = 8080\nhome = ['川A', '渝']\npatience = 3\n\
        [[camera]]\nname = 'east'\nsource = 'rtsp://camera.invalid'\nregion = [[0, 0], [9, 0], [9, 9]]\n\
        [[camera]]\nname = '西门'\nsource = 'b.mp4'\nhome = '京'\npatience = 1.5\n";

    #[test]
    fn a_camera_has_the_files_options_then_its_own_then_the_command_lines() {
        let all = parse(FILE, Path::new("etc"), &["--listen".into(), "9".into()]).unwrap();
        let [east, west] = &all[..] else { panic!() };
        assert_eq!([&east.name, &west.name], ["east", "西门"]);
        assert_eq!([east.stream.patience, west.stream.patience], [3.0, 1.5]);
        let options = [east, west].map(|args| args.reader.reader().unwrap().options().clone());
        assert_eq!(
            options.map(|options| (options.home.len(), options.region.is_some())),
            [(2, true), (1, false)]
        );
        assert_eq!(east.source.as_ref().unwrap(), "rtsp://camera.invalid");
        assert_eq!(Path::new(west.source.as_ref().unwrap()), Path::new("etc/b.mp4"));
        assert_eq!(east.gate.data, Path::new("etc/plate-data"));
        assert!(east.gate.near_match && east.gate.listen.as_deref() == Some("9"));
    }

    #[test]
    fn faults_are_named_and_passwords_are_not() {
        for (text, message) in [
            ("\nsource = rtsp://me:secret@a", "line 2"),
            ("source = 'a'\nmqqt = 'mqtt://me:secret@a'", "no option \"mqqt\""),
            ("[[camera]]\nsource = 'a'\npost = 'http://me:secret@a'", "above the first"),
            ("[camera]\nsource = 'rtsp://me:secret@a'", "[[camera]]"),
            ("[[camera]]\nname = 'a'", "camera 1: there is no source"),
            ("source = 'a'\nrotate = 45", "rotate must be"),
        ] {
            let error = format!("{:#}", parse(text, Path::new(""), &[]).err().unwrap());
            assert!(error.contains(message) && !error.contains("secret"), "{error}");
        }
    }

    #[test]
    fn mutations_cause_no_panic() {
        mutants::check(&[FILE], 300, |text| {
            parse(&String::from_utf8_lossy(text), Path::new(""), &[]).is_ok()
        });
    }
}
