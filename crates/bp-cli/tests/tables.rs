//! The table subcommands of the real binary, in a scratch folder.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use bp_core::random::{rand::Rng, seeded};
use serde_json::Value;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    /// Holds `t.csv`, in which `weight` and `size` follow from the other columns.
    fn new() -> Self {
        let mut rng = seeded(1);
        let mut text = "id,length,mass,colour,weight,size\n".to_owned();
        for id in 1..=200 {
            let [length, mass, pick]: [f64; 3] = rng.random();
            let (colour, extra) = if pick < 0.5 { ("红", 0.0) } else { ("blue", 0.5) };
            let weight = 100.0 * (length + extra);
            let mass = (9.0 * mass).exp();
            let size = if weight > 75.0 { "large" } else { "small" };
            text += &format!("{id},{length:.4},{mass:.3},{colour},{weight:.2},{size}\n");
        }
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path("t.csv"), text).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bp"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    fn run(&self, line: &str) -> String {
        printed(&mut self.command(line))
    }

    fn fail(&self, line: &str) -> String {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        assert_eq!(status.code(), Some(2), "{line}");
        String::from_utf8(stderr).unwrap()
    }

    fn score(&self, line: &str, measure: &str) -> f64 {
        serde_json::from_str::<Value>(&self.run(line)).unwrap()[measure].as_f64().unwrap()
    }
}

fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[test]
fn train_eval_and_predict_need_no_flags() {
    let folder = Folder::new();
    let told = folder.command("train t.csv --out m --curve c.svg").output().unwrap().stderr;
    let told = String::from_utf8(told).unwrap();
    assert!(
        told.contains("\"size\": classification, 2 classes") && told.contains("Left out \"id\""),
        "{told}"
    );
    assert!(folder.read("c.svg").contains("validation"));
    assert!(folder.score("eval m t.csv --json", "accuracy") > 0.97);
    assert!(folder.run("eval m t.csv").contains("recall precision"));

    let table = fs::File::open(folder.path("t.csv")).unwrap();
    let piped = printed(folder.command("predict m - -p --keep id,size").stdin(table));
    assert!(piped.starts_with("id,size,predicted size,p(size=large),p(size=small)\n1,"));
    assert_eq!(piped.lines().count(), 201);
    folder.run("predict m t.csv -p --keep id,size --out p.csv");
    assert_eq!(folder.read("p.csv"), piped);
}

#[test]
fn evidence_is_printed_and_reported_in_the_language_of_the_locale() {
    let folder = Folder::new();
    let line =
        "train t.csv --inputs length,mass,colour --target weight --epochs 30 --report r.html";
    let mut train = folder.command(&format!("{line} --folds 3 --test t.csv --importance --json"));
    let scores = printed(train.env_remove("LANGUAGE").env("LC_ALL", "zh_CN.UTF-8"));
    let scores: Value = serde_json::from_str(&scores).unwrap();
    for basis in ["folds", "test"] {
        let weight = &scores[basis]["targets"][0];
        assert_eq!(scores[basis]["rows"], 200);
        assert!(
            3.0 * weight["rmse"].as_f64().unwrap() < weight["baseline"]["rmse"].as_f64().unwrap()
        );
    }
    assert_eq!(scores["importance"][2]["column"], "mass");
    assert!(!cfg!(target_os = "linux") || folder.read("r.html").contains("3 折交叉验证"));
    assert!(folder.run(&format!("{line} --lang en")).contains("MAPE"));
    assert!(folder.read("r.html").contains("Residuals"));
}

#[test]
fn the_weights_that_are_shown_give_the_answers() {
    let folder = Folder::new();
    folder.run("train t.csv --inputs length --target weight --hidden none --epochs 9 --out m");
    let model: Value = serde_json::from_str(&folder.run("show m --json")).unwrap();
    let number = |path: &str| model.pointer(path).unwrap().as_f64().unwrap();
    let scaled = (0.9 - number("/inputs/0/centre")) / number("/inputs/0/spread");
    let output = scaled * number("/heads/0/nets/0/layers/0/weights/0/0")
        + number("/heads/0/nets/0/layers/0/biases/0");
    let output = output * number("/heads/0/nets/0/outputs/0/spread")
        + number("/heads/0/nets/0/outputs/0/centre");
    let expected =
        output * number("/heads/0/targets/0/spread") + number("/heads/0/targets/0/centre");
    fs::write(folder.path("row.csv"), "length\n0.9\n").unwrap();
    let answer: f64 = folder.run("predict m row.csv").lines().nth(1).unwrap().parse().unwrap();
    assert!((answer - expected).abs() < 1e-3, "{answer} against {expected}");
    assert!(folder.run("show m").contains("\n2 weights and biases"));
}

#[test]
fn classes_between_apostrophes_are_printed_as_written() {
    let folder = Folder::new();
    fs::write(folder.path("q.csv"), "x,class\n0,'-1'\n1,'1'\n").unwrap();
    folder.run("train q.csv --out m");
    assert_eq!(folder.run("predict m q.csv"), "class\n'-1'\n'1'\n");
    assert!(folder.run("eval m q.csv").contains(" '-1' '1' "));
}

#[test]
fn every_net_rule_and_remedy_learns() {
    let folder = Folder::new();
    let rules = "adam sgd online gd gdm gda gdx rprop scg lm br".split(' ');
    let others = [
        "--net perceptron",
        "--net rbf --hidden 30",
        "--net cascade --hidden 3",
        "--textbook --epochs 500",
        "--rule lm --hidden 4 --init ga:10,5",
        "--rule lm --hidden 4 --init pso",
        "--hidden none --class-weights large=2",
        "--search 2,8 --epochs 50 --class-weights balanced --noise 0.05 --l2 0.0001",
        "--rule gdx --hidden classes --activation bipolar --init nguyen-widrow --code binary",
        "--rule online --output-activation logistic --levels 0.1,0.9 --rate 0.5 --tolerance 0.1",
        "--rule rprop --hidden root:2 --starts 2 --escape anneal --loss sse --epochs 100",
    ];
    for flags in
        rules.map(|rule| format!("--rule {rule} --hidden 6")).chain(others.map(String::from))
    {
        folder.run(&format!("train t.csv --ignore weight --out m {flags}"));
        assert!(folder.score("eval m t.csv --json", "accuracy") > 0.9, "{flags}");
    }
    assert_eq!(folder.run("compare t.csv --epochs 5 --curve c.svg").lines().count(), 12);
    assert!(folder.read("c.svg").contains("rprop"));
}

#[test]
fn resuming_equals_one_longer_run() {
    let folder = Folder::new();
    folder.run("train t.csv --last 2 --epochs 7 --out short");
    folder.run("train t.csv --resume short --epochs 13 --out resumed");
    folder.run("train t.csv --last 2 --epochs 20 --out long");
    assert!(fs::read(folder.path("resumed")).unwrap() == fs::read(folder.path("long")).unwrap());
}

#[test]
fn clusters_and_forecasts_are_saved_and_used_again() {
    let folder = Folder::new();
    let som = folder.run("cluster t.csv --label size --grid 3x4 --map map.svg --out som");
    assert!(
        som.starts_with("size,cluster,row,column\n") && folder.read("map.svg").contains(">large<")
    );
    assert_eq!(folder.run("predict som t.csv --keep size"), som);
    let art = folder.run("cluster t.csv --net art --out art");
    assert_eq!(folder.run("cluster t.csv --resume art"), art);

    let line = String::from_iter((0..40).map(|step| format!("{},{}\n", 1980 + step, 3 * step)));
    fs::write(folder.path("s.csv"), format!("year,sales\n{line}")).unwrap();
    let forecast = folder.run("forecast s.csv --steps 1 --lags 2 --out f --chart f.svg");
    let next: f64 = forecast.strip_prefix("year,sales\n2020,").unwrap().trim().parse().unwrap();
    assert!((next - 120.0).abs() < 0.5);
    let wider = folder.read("s.csv").replace('\n', ",7\n").replacen(",7", ",stock", 1);
    fs::write(folder.path("s.csv"), wider).unwrap();
    assert_eq!(folder.run("forecast s.csv --steps 1 --model f"), forecast);
}

#[test]
fn mistakes_are_named_and_nothing_is_lost() {
    let folder = Folder::new();
    folder.run("train t.csv --epochs 1 --out m");
    let table = folder.read("t.csv");
    fs::write(folder.path("bad.csv"), format!("{table}201,long,1,blue,1,small\n")).unwrap();
    fs::write(folder.path("old.csv"), "old").unwrap();
    let cases = [
        ("train t.csv --out ./t.csv", "would overwrite an input"),
        ("predict m t.csv --out m", "would overwrite an input"),
        ("train t.csv --out x --curve x", "two outputs"),
        ("train t.csv --out nowhere/x", "nowhere/x"),
        ("train bad.csv --out x", "bad.csv, line 202, column 2 (length): \"long\" is not a number"),
        ("predict m bad.csv --out old.csv", "line 202"),
        ("train t.csv --out x --target price", "there is no column \"price\""),
        ("train t.csv --out x --net rbf --rate 0.1", "are for --net mlp"),
        ("train t.csv --out x --rule lm --rate 0.1", "no rate"),
        ("train t.csv --out x --resume m --target id", "--resume keeps"),
        ("eval t.csv m", "t.csv: not a model file"),
        ("train t.csv --out x --hidden 1000000", "limit of 8192 units"),
        ("train t.csv --out x --net cascade --hidden 1001", "at most 1000 hidden units"),
        ("train t.csv --out x --report old.csv", "a report replaces only a report"),
        ("train t.csv --out x --folds 201", "more than the 200 rows"),
        ("train t.csv --out x --encoding gb", "no known encoding"),
        ("predict m t.csv --out x.xlsx", "written as CSV"),
        ("cluster t.csv --grid 100x100", "1 to 4096 units"),
        ("cluster t.csv --keep price --out x", "there is no column"),
        ("forecast t.csv --steps 1000001", "from 1 to 1,000,000"),
        ("cluster t.csv --net art1", "ART-1 takes only"),
    ];
    for (line, expected) in cases {
        let message = folder.fail(line);
        assert!(message.contains(expected), "{line}: {message}");
    }
    assert_eq!((folder.read("t.csv"), &*folder.read("old.csv")), (table, "old"));
    assert!(!folder.path("x").exists());
}

#[test]
fn answers_replace_answers_but_not_a_source_table() {
    let folder = Folder::new();
    let table = folder.read("t.csv");
    fs::write(folder.path("other.csv"), &table).unwrap();
    folder.run("train t.csv --inputs length,colour --epochs 1 --out net");
    folder.run("cluster t.csv --inputs length,colour --grid 1x2 --out som");
    for model in ["net", "som"] {
        let message = folder.fail(&format!("predict {model} --out other.csv t.csv"));
        assert!(message.contains("other.csv: answers never replace a table"), "{message}");
        for flags in ["", "--keep length", "--keep length,colour", "--keep length,colour"] {
            folder.run(&format!("predict {model} t.csv --out {model}.csv {flags}"));
        }
    }
    assert_eq!(folder.read("other.csv"), table);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.run("train t.csv --epochs 1 --out m");
    for line in [
        "predict m t.csv",
        "eval m t.csv",
        "eval m t.csv --json",
        "show m --weights",
        "compare t.csv",
        "cluster t.csv",
        "forecast t.csv --hidden 1 --lags 1",
        "completions bash",
    ] {
        let closed = Stdio::from(io::pipe().unwrap().1);
        let Output { status, stderr, .. } = folder.command(line).stdout(closed).output().unwrap();
        assert!(status.success() && !String::from_utf8_lossy(&stderr).contains("pipe"), "{line}");
    }
}

#[test]
fn names_stay_intact_and_stay_text() {
    let folder = Folder::new();
    let table = folder.read("t.csv").replace("small", "=小<b>").replacen("size", "\"尺寸, =x\"", 1);
    fs::write(folder.path("=表.csv"), table).unwrap();
    printed(folder.command("train =表.csv --epochs 5 --out m --target").arg("尺寸, =x"));
    let answers = folder.run("predict m =表.csv --out -");
    assert!(answers.starts_with("\"尺寸, =x\"\n") && answers.contains("\n'=小<b>\n"), "{answers}");
    let scores: Value = serde_json::from_str(&folder.run("eval m =表.csv --json")).unwrap();
    assert_eq!(scores["targets"][0]["name"], "尺寸, =x");
    assert_eq!(scores["targets"][0]["classes"], serde_json::json!(["=小<b>", "large"]));
    printed(folder.command("cluster =表.csv --map m.svg --label").arg("尺寸, =x"));
    assert!(folder.read("m.svg").contains(">=小&lt;b&gt;<"));
}

#[test]
fn many_classes_are_scored_without_a_table_of_their_pairs() {
    let folder = Folder::new();
    let rows = String::from_iter((0..240).map(|row| format!("{}.5,k{}\n", row / 2, row / 2)));
    fs::write(folder.path("k.csv"), format!("x,kind\n{rows}")).unwrap();
    folder.run("train k.csv --epochs 1 --out m");
    assert!(folder.run("eval m k.csv").lines().all(|line| line.len() < 100));
    let scores: Value = serde_json::from_str(&folder.run("eval m k.csv --json")).unwrap();
    let table: Vec<Vec<u64>> =
        serde_json::from_value(scores["targets"][0]["confusion"].clone()).unwrap();
    assert_eq!(table.len(), 120);
    assert!(table.iter().all(|row| row.len() == 120 && row.iter().sum::<u64>() == 2));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::io::{BufRead, BufReader};
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    /// What a shell line that ends with status 2 says. `bp` in it is the binary.
    fn fail_in_shell(folder: &Folder, line: &str) -> String {
        let mut shell = Command::new("sh");
        let script = format!("bp() {{ \"$0\" \"$@\"; }}; {line}");
        shell.current_dir(folder.0.path()).args(["-c", &script, env!("CARGO_BIN_EXE_bp")]);
        let Output { status, stderr, .. } = shell.output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(2), "{line}: {message}");
        message
    }

    #[test]
    fn a_lack_of_memory_or_disk_is_an_error_and_loses_nothing() {
        let folder = Folder::new();
        let table = folder.read("t.csv");
        fs::write(folder.path("m"), "BPMODEL\nold").unwrap();
        // A long first line once set the room that each later row took.
        fs::write(folder.path("titled.csv"), "x".repeat(3 << 20) + "\n" + &table).unwrap();
        let cases = [
            (
                "ulimit -v 200000; (echo a,b; yes 1,2) | bp train - --out m",
                "too little memory for this table",
            ),
            (
                "ulimit -v 200000; bp train titled.csv --hidden 3000,3000 --out m",
                "too little memory for this net",
            ),
            ("trap '' XFSZ; ulimit -f 8; bp train t.csv --epochs 1 --out m", "m: File too large"),
            ("bp train - --out t.csv < t.csv", "would overwrite an input"),
        ];
        for (line, expected) in cases {
            let message = fail_in_shell(&folder, line);
            assert!(message.contains(expected), "{line}: {message}");
        }
        assert_eq!((&*folder.read("m"), folder.read("t.csv")), ("BPMODEL\nold", table));
        assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 3);
    }

    #[test]
    fn file_names_need_not_be_utf8() {
        let folder = Folder::new();
        let [table, model] = [b"\xb1\xed.csv", b"\xc4\xa3.net"].map(|name| OsStr::from_bytes(name));
        fs::rename(folder.path("t.csv"), folder.0.path().join(table)).unwrap();
        printed(folder.command("train --epochs 1 --out").args([model, table]));
        assert_eq!(printed(folder.command("predict").args([model, table])).lines().count(), 201);
    }

    #[test]
    fn ctrl_c_keeps_both_the_work_and_the_old_model() {
        let folder = Folder::new();
        for old in ["m", "m.partial"] {
            fs::write(folder.path(old), "BPMODEL\nold").unwrap();
        }
        let mut train =
            folder.command("train t.csv --out m --epochs 100000000 --patience 0 --seconds 60");
        let mut child = train.stderr(Stdio::piped()).spawn().unwrap();
        // The target is named once the signal is caught.
        let mut told = BufReader::new(child.stderr.take().unwrap()).lines();
        told.find(|line| line.as_ref().unwrap().starts_with("Target")).unwrap().unwrap();
        printed(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(told.last().unwrap().unwrap().contains("m.partial2"));
        assert_eq!([folder.read("m"), folder.read("m.partial")], ["BPMODEL\nold"; 2]);
        folder.run("train t.csv --resume m.partial2 --epochs 1 --out m");
    }
}

fn skip(what: &str) {
    // The harness would capture `eprintln!`.
    let _ = writeln!(io::stderr(), "skipped: {what}");
}

#[test]
fn onnx_runtime_gives_the_same_answers() {
    let Some(python) = std::env::var_os("ONNX_PYTHON") else {
        return skip("the ONNX check, as ONNX_PYTHON names no Python with onnxruntime");
    };
    let folder = Folder::new();
    let gaps = "201,,5,blue,90,large\n202,0.1,,,10,small\n";
    fs::write(folder.path("gaps.csv"), folder.read("t.csv") + gaps).unwrap();
    fs::write(folder.path("new.csv"), folder.read("t.csv") + "203,0.5,1,green,50,small\n").unwrap();
    // As floats, these Unix times would all be one.
    let table = folder.read("t.csv");
    let times = Vec::from_iter(table.lines().map(|line| line.replacen(",0.", ",1700000000.", 1)));
    fs::write(folder.path("times.csv"), times.join("\n")).unwrap();
    let cases = [
        ("gaps.csv --fill-missing", "gaps.csv"),
        ("gaps.csv", "gaps.csv"),
        ("times.csv --hidden 8", "times.csv"),
        ("t.csv --fill-missing", "gaps.csv"),
        ("t.csv --activation tanh --scaling range", "new.csv"),
        ("t.csv --activation logistic --inputs colour", "new.csv"),
        ("t.csv --activation bipolar --inputs length,mass", "t.csv"),
        ("t.csv --activation threshold --hidden 4", "t.csv"),
        ("t.csv --output-activation logistic --levels 0.1,0.9", "t.csv"),
    ];
    for (training, table) in cases {
        let epochs = if training.contains("--") { "--epochs 10" } else { "" };
        folder.run(&format!("train {training} --last 2 {epochs} --out m"));
        folder.run("export m --out m.onnx");
        let mut check = Command::new(&python);
        check.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/onnx_runtime.py"));
        let theirs = printed(check.args([folder.path("m.onnx"), folder.path(table)]));
        let theirs: Value = serde_json::from_str(&theirs).unwrap();
        let ours = folder.run(&format!("predict m {table} -p"));
        assert_eq!(theirs["values"].as_array().unwrap().len() + 1, ours.lines().count());
        for (row, line) in ours.lines().skip(1).enumerate() {
            let cells = Vec::from_iter(line.split(','));
            let gap = |cell: &str, value: &Value| {
                (cell.parse::<f64>().unwrap() - value.as_f64().unwrap()).abs()
            };
            assert!(gap(cells[0], &theirs["values"][row][0]) < 1e-3, "{training}: {line}");
            assert_eq!(cells[1], theirs["label_2"][row], "{training}");
            let is_raw = training.contains("--levels");
            assert!(
                is_raw || gap(cells[2], &theirs["probabilities_2"][row][0]) < 1e-5,
                "{training}: {line}"
            );
        }
    }
}

#[test]
fn the_defaults_reach_their_floors_on_public_tables() {
    let tables = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/tables");
    if !tables.exists() {
        return skip("the accuracy floors of bp train, as ../shared is absent");
    }
    let folder = Folder::new();
    let cases = [
        ("landsat", 1, 0.903),
        ("letter", 1, 0.951),
        ("thyroid", 1, 0.982),
        ("building", 3, 0.0077),
    ];
    for (name, targets, floor) in cases {
        let [train, test] = ["train.csv", "test.csv"].map(|file| tables.join(name).join(file));
        printed(folder.command(&format!("train --last {targets} --out m")).arg(train));
        let scores: Value =
            serde_json::from_str(&printed(folder.command("eval --json m").arg(test))).unwrap();
        let is_met = match scores["accuracy"].as_f64() {
            Some(accuracy) => accuracy >= floor,
            None => scores["mse"].as_f64().unwrap() <= floor,
        };
        assert!(is_met, "{name}: {scores}");
    }
}
