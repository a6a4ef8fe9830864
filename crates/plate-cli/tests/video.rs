//! `plate video`, on videos that ffmpeg makes from the fixtures.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
/// A name that would be an option, a protocol or a filter, if ffmpeg saw it bare.
const NAME: &str = "-i concat:路口|a,b.ts";

/// Runs ffmpeg in the fixtures' folder. Without ffmpeg, it says that the test is skipped.
fn make(arguments: &str, video: &Path) -> Option<()> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.current_dir(FIXTURES).args(["-nostdin", "-y", "-loglevel", "error"]);
    let Ok(status) = ffmpeg.args(arguments.split_whitespace()).arg(video).status() else {
        let _ = writeln!(io::stderr(), "skipped a test of video: ffmpeg is not installed");
        return None;
    };
    assert!(status.success(), "{arguments}");
    Some(())
}

/// ffmpeg's arguments for a photo that stands still.
fn still(photo: &str, seconds: f64) -> String {
    format!("-loop 1 -framerate 10 -t {seconds} -i {photo}.jpg ")
}

/// A folder with a video: a car for a second, an empty road for three, then a lorry for one.
fn road() -> Option<TempDir> {
    let folder = TempDir::new().unwrap();
    let photos = still("car", 1.0) + &still("none", 3.0) + &still("lorry", 1.0);
    let rest = "-filter_complex concat=3,crop=iw-20:ih-20:2*mod(n\\,10):10 -c:v mpeg2video -q:v 2";
    make(&(photos + rest), &folder.path().join(NAME))?;
    Some(folder)
}

fn video(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plate"));
    command.current_dir(folder).arg("video").args(args);
    command
}

/// The exit status, standard output and standard error.
fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

fn texts(out: &str) -> Vec<&str> {
    out.lines().map(|line| line.split('\t').nth(1).unwrap()).collect()
}

/// Sends two signals, as `timeout` does.
#[cfg(unix)]
fn interrupt(plate: &Child) {
    let kill = format!("kill {0} && kill -s INT {0}", plate.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn each_vehicle_gets_one_record() {
    let Some(folder) = road() else { return };
    let args = ["--format", "jsonl", "--annotate", "best", "--", NAME];
    let (status, out, errors) = run(&mut video(folder.path(), &args));
    assert_eq!((status, &*errors, out.lines().count()), (0, "", 2), "{out}");
    for (line, (text, first, last)) in
        out.lines().zip([("京A12345", 0.0, 0.9), ("鲁H7K208", 4.0, 4.9)])
    {
        let record: Value = serde_json::from_str(line).unwrap();
        assert!(record["file"] == NAME && record["plates"][0]["text"] == text, "{line}");
        assert!(record["first_s"] == first && record["last_s"] == last, "{line}");
        assert_eq!(record["frames"], 10);
        let best = record["best_s"].as_f64().unwrap() * 1e3;
        assert!(folder.path().join(format!("best/{text}-{best:.0}.annotated.jpg")).exists());
    }

    let (_, out, _) = run(&mut video(folder.path(), &["-f", "csv", "--fps", "5", "--", NAME]));
    let rows = csv::Reader::from_reader(out.as_bytes()).into_records();
    let frames = rows.map(|row| row.unwrap().iter().next_back().map(String::from).unwrap());
    assert_eq!(frames.collect::<Vec<_>>(), ["5", "5"]);
}

#[test]
fn odd_videos_are_read_as_a_player_shows_them() {
    let folder = TempDir::new().unwrap();
    for (options, size, last) in [
        ("-vf scale=iw/2:ih", [480, 320], 0.2),
        ("-vf scale=iw:ih/2", [480, 320], 0.2),
        ("-vf format=rgb24,crop=iw-1:ih-1", [479, 319], 0.2),
        ("-pix_fmt yuv422p10le -vf setpts=N*N*3 -fps_mode vfr", [480, 320], 1.2),
    ] {
        let options = format!("{} {options} -c:v ffv1", still("car", 0.3));
        let Some(()) = make(&options, &folder.path().join("odd.mkv")) else { return };
        let (_, out, errors) = run(&mut video(folder.path(), &["-f", "jsonl", "odd.mkv"]));
        let record: Value = serde_json::from_str(&out).expect(&errors);
        assert!(record["plates"][0]["text"] == "京A12345" && record["last_s"] == last, "{out}");
        assert!(record["width"] == size[0] && record["height"] == size[1], "{options}: {out}");
    }
}

#[test]
fn a_picture_is_itself_and_is_not_drawn_over() {
    let folder = TempDir::new().unwrap();
    let own = "京A12345-0.annotated.jpg";
    for (photo, name) in [("lorry", "1.jpg"), ("car", own)] {
        let Some(()) = make(&format!("-i {photo}.jpg -q:v 2"), &folder.path().join(name)) else {
            return;
        };
    }
    let before = fs::read(folder.path().join(own)).unwrap();
    fs::write(folder.path().join("%d.jpg"), &before).unwrap();
    assert_eq!(texts(&run(&mut video(folder.path(), &["%d.jpg"])).1), ["京A12345"]);
    assert_eq!(run(&mut video(folder.path(), &["--annotate", ".", own])).0, 0);
    assert!(fs::read(folder.path().join(own)).unwrap() == before);
}

#[test]
fn faults_are_named_and_lose_no_vehicle() {
    let Some(folder) = road() else { return };
    let mut bytes = fs::read(folder.path().join(NAME)).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 3000].fill(0x47);
    fs::write(folder.path().join("damaged.ts"), bytes).unwrap();
    fs::write(folder.path().join("text.mp4"), "no video").unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let playlist = format!(
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{address}/a.ts\n#EXT-X-ENDLIST\n"
    );
    fs::write(folder.path().join("list.m3u8"), playlist).unwrap();

    for (name, message, read) in [
        ("damaged.ts", "damaged or broken off", &["京A12345", "鲁H7K208"][..]),
        ("text.mp4", "gave no video; ffmpeg says: moov atom not found", &[]),
        ("list.m3u8", "gave no video", &[]),
        ("missing.mp4", "cannot read the file", &[]),
        (".", "a folder", &[]),
    ] {
        let (status, out, errors) = run(&mut video(folder.path(), &[name]));
        assert!(errors.starts_with(&format!("plate: {name}: {message}")), "{errors}");
        assert_eq!((status, &texts(&out)[..]), (2, read));
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "a local playlist reached the network");
}

#[cfg(unix)]
#[test]
fn an_interrupted_stream_prints_the_vehicles_in_view() {
    let Some(folder) = road() else { return };
    let camera = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = camera.local_addr().unwrap();
    let url = format!("tcp://admin:secret@{address}");
    let mut plate = video(folder.path(), &[&url]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(plate.stdout.take().unwrap()).lines().map(Result::unwrap);

    // The car never leaves, so only the interrupt can bring its record.
    let mut endless = Command::new("ffmpeg");
    endless.args(["-loglevel", "quiet", "-loop", "1", "-framerate", "10", "-t", "600", "-i"]);
    endless.arg(format!("{FIXTURES}/car.jpg")).args(["-q:v", "2", "-f", "mpegts", "-"]);
    let mut endless = endless.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stream, mut connection) = (endless.stdout.take().unwrap(), camera.accept().unwrap().0);
    io::copy(&mut fs::File::open(folder.path().join(NAME)).unwrap(), &mut connection).unwrap();
    let sender = std::thread::spawn(move || io::copy(&mut stream, &mut connection).is_err());

    let passed = [lines.next().unwrap(), lines.next().unwrap()];
    interrupt(&plate);
    let out = passed.into_iter().chain(lines).collect::<Vec<_>>().join("\n");
    assert_eq!(texts(&out), ["京A12345", "鲁H7K208", "京A12345"]);
    assert!(out.starts_with(&format!("tcp://{address}\t")), "{out}");
    assert!(plate.wait().unwrap().success());
    sender.join().unwrap();
    endless.wait().unwrap();
}

#[cfg(unix)]
#[test]
fn a_camera_is_reconnected_and_a_recording_is_not() {
    let folder = TempDir::new().unwrap();
    let videos = [("car", "car.ts"), ("lorry", "lorry.ts"), ("car", "car.mkv")];
    for (photo, name) in videos {
        let options = still(photo, 0.3) + "-c:v mpeg2video -q:v 2";
        let Some(()) = make(&options, &folder.path().join(name)) else { return };
    }
    let camera = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("tcp://{}", camera.local_addr().unwrap());
    let watch = |options: &[&str]| {
        let mut plate = video(folder.path(), options);
        plate.arg(&url).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let send = |name| {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        camera.accept().unwrap().0.write_all(&bytes).unwrap();
    };
    for (options, name) in
        [(&[][..], "car.ts"), (&["--live", "--once"], "car.ts"), (&["--live"], "car.mkv")]
    {
        let plate = watch(options);
        send(name);
        let output = plate.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }

    let mut plate = watch(&["--live", "--patience", "0.15", "--jobs", "1"]);
    let mut lines = BufReader::new(plate.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut pass = |name| {
        send(name);
        lines.next().unwrap().split('\t').map(String::from).collect::<Vec<_>>()
    };
    let [car, lorry] = [pass("car.ts"), pass("lorry.ts")];
    assert_eq!([&car[1], &lorry[1]], ["京A12345", "鲁H7K208"]);
    assert!(lorry[5].parse::<f64>().unwrap() > car[6].parse().unwrap(), "{car:?} {lorry:?}");
    let _silent = camera.accept().unwrap();
    interrupt(&plate);
    let output = plate.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(output.stderr, format!("plate: {url}: ended; reconnecting\n").repeat(2).as_bytes());
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_the_wait_for_a_silent_source() {
    let folder = TempDir::new().unwrap();
    let Some(()) = make("-i car.jpg", &folder.path().join("car.bmp")) else { return };
    let mut plate = video(folder.path(), &["--format", "csv", "-"]);
    plate.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut plate = plate.spawn().unwrap();
    let _open = plate.stdin.take();
    BufReader::new(plate.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    interrupt(&plate);
    assert_eq!(plate.wait_with_output().unwrap().stderr, b"plate: -: interrupted before the end\n");
}

#[test]
fn a_missing_ffmpeg_is_named() {
    let (status, _, errors) = run(video(FIXTURES.as_ref(), &["car.jpg"]).env("PATH", ""));
    assert!(status == 2 && errors.contains("cannot start ffmpeg"), "{errors}");
}
