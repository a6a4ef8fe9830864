//! `plate video`, on videos that ffmpeg makes from the fixtures.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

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
    let args = ["--format", "jsonl", "--annotate", "best", "--crops", "best", "--", NAME];
    run(&mut video(folder.path(), &args));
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
        // The second run has replaced nothing of the first.
        for ending in [".annotated.jpg", "-2.annotated.jpg", ".plate.jpg", "-2.plate.jpg"] {
            assert!(folder.path().join(format!("best/{text}-{best:.0}{ending}")).exists());
        }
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
        ("-pix_fmt yuv422p10le -vf setpts=N*N*3", [480, 320], 1.2),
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
        ("text.mp4", "gave no video; ffmpeg says: ", &[]),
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
    let sender = thread::spawn(move || io::copy(&mut stream, &mut connection).is_err());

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

#[cfg(unix)]
#[test]
fn an_ffmpeg_that_is_too_old_or_cannot_check_a_certificate_is_named() {
    use std::os::unix::fs::PermissionsExt;

    let folder = TempDir::new().unwrap();
    for (library, message) in
        [("58. 29.100", "too old"), ("59. 27.100", "cannot check the certificate")]
    {
        let bin = folder.path().join(library);
        fs::create_dir(&bin).unwrap();
        fs::write(bin.join("script"), format!("#!/bin/sh\necho 'libavformat {library}'\n"))
            .unwrap();
        // A file that this process wrote may still be open in another test's child, and could not be run.
        assert!(
            Command::new("cp")
                .current_dir(&bin)
                .args(["script", "ffmpeg"])
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(bin.join("ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
        let (status, _, errors) =
            run(video(folder.path(), &["rtsps://me:secret@camera.invalid"]).env("PATH", bin));
        assert!(status == 2 && errors.contains(message) && !errors.contains("secret"), "{errors}");
    }
}

/// Makes an MPEG-TS stream with these arguments, and returns its bytes.
fn stream(arguments: &str) -> Option<Vec<u8>> {
    let file = tempfile::Builder::new().suffix(".ts").tempfile().unwrap();
    make(arguments, file.path())?;
    Some(fs::read(file.path()).unwrap())
}

/// The JSON records of a video, which must give no error.
fn records(bytes: &[u8]) -> Vec<Value> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("video"), bytes).unwrap();
    let (status, out, errors) = run(&mut video(folder.path(), &["-f", "jsonl", "video"]));
    assert_eq!((status, &*errors), (0, ""));
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn frames_keep_their_own_size_when_it_changes() {
    let Some(small) = stream(&(still("none", 0.5) + "-s 64x48")) else { return };
    let large = stream(&(still("car", 0.5) + "-q:v 2")).unwrap();
    let [record] = &records(&[small, large].concat())[..] else { panic!("not one record") };
    assert!(record["plates"][0]["text"] == "京A12345" && record["width"] == 480, "{record}");
}

#[test]
fn a_moving_plate_is_read_in_interlaced_video() {
    let filters = "pad=iw+200:ih,crop=iw-100:ih:100-10*n:0,interlace=lowpass=0";
    let arguments = format!("{} -vf {filters} -flags +ildct+ilme -q:v 2", still("car", 1.0));
    let Some(bytes) = stream(&arguments) else { return };
    assert_eq!(records(&bytes)[0]["plates"][0]["text"], "京A12345");
}

#[test]
fn a_stream_may_start_between_keyframes() {
    let arguments =
        still("car", 2.0) + "-vf noise=c0s=4:c0f=t -c:v libx264 -preset ultrafast -g 10";
    let Some(bytes) = stream(&arguments) else { return };
    assert_eq!(records(&bytes[bytes.len() / 4 / 188 * 188..]).len(), 1);
}

#[test]
fn a_still_scene_is_seldom_read_and_its_vehicle_stays() {
    let Some(bytes) = stream(&(still("car", 6.0) + "-q:v 2")) else { return };
    let [record] = &records(&bytes)[..] else { panic!("not one record") };
    assert!(record["last_s"] == 5.9 && record["frames"].as_u64() < Some(20), "{record}");
}

/// Starts `plate video` on a loopback camera, and returns the camera's side and the lines of output.
fn on_camera(
    scheme: &str,
    options: &[&str],
) -> (TcpListener, Child, impl Iterator<Item = String> + use<>) {
    let camera = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{scheme}://{}", camera.local_addr().unwrap());
    let mut plate = video(FIXTURES.as_ref(), options);
    let mut plate = plate.arg(url).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(plate.stdout.take().unwrap()).lines().map(Result::unwrap);
    (camera, plate, lines)
}

#[test]
fn a_short_stream_is_answered_while_it_is_still_open() {
    let folder = TempDir::new().unwrap();
    let sound = "-f lavfi -t 1 -i sine -q:v 2";
    for (name, options) in [("car.ts", ""), ("car.flv", "-c:a aac -flvflags no_duration_filesize")]
    {
        let file = folder.path().join(name);
        let Some(()) = make(&format!("{} {sound} {options}", still("car", 1.0)), &file) else {
            return;
        };
        let (camera, mut plate, mut lines) = on_camera("tcp", &["--eager"]);
        let (mut link, _) = camera.accept().unwrap();
        link.write_all(&fs::read(file).unwrap()).unwrap();
        assert_eq!(texts(&lines.next().unwrap()), ["京A12345"]);
        drop(link);
        // After 10 s of silence, ffmpeg would have given up its frames with an error.
        assert!(plate.wait().unwrap().success(), "{name}");
    }
}

#[test]
fn a_slow_mjpeg_camera_is_timed_by_the_clock() {
    let Some(_) = stream("-i car.jpg") else { return };
    let photo = fs::read(format!("{FIXTURES}/car.jpg")).unwrap();
    let (camera, mut plate, mut lines) = on_camera("tcp", &["-f", "jsonl"]);
    let (mut link, _) = camera.accept().unwrap();
    for _ in 0..8 {
        let head = format!(
            "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n",
            photo.len()
        );
        link.write_all(&[head.as_bytes(), &photo, b"\r\n"].concat()).unwrap();
        thread::sleep(Duration::from_millis(300));
    }
    drop(link);
    let record: Value = serde_json::from_str(&lines.next().unwrap()).unwrap();
    // At 25 frames a second it would be 0.28.
    assert!(record["last_s"].as_f64() > Some(0.5), "{record}");
    plate.wait().unwrap();
}

#[cfg(unix)]
#[test]
fn a_dropped_link_does_not_repeat_a_waiting_car() {
    let Some(car) = stream(&(still("car", 0.5) + "-q:v 2")) else { return };
    let lorry = stream(&(still("lorry", 0.5) + "-q:v 2")).unwrap();
    let (camera, mut plate, mut lines) =
        on_camera("tcp", &["--live", "--eager", "--patience", "0.2"]);
    for bytes in [&car, &car, &lorry] {
        camera.accept().unwrap().0.write_all(bytes).unwrap();
        thread::sleep(Duration::from_millis(600));
    }
    let out = [lines.next().unwrap(), lines.next().unwrap()].join("\n");
    interrupt(&plate);
    assert_eq!((texts(&out), lines.next()), (vec!["京A12345", "鲁H7K208"], None));
    assert!(plate.wait().unwrap().success());
}

#[test]
fn a_turned_video_is_followed_and_fused_upright() {
    let folder = TempDir::new().unwrap();
    let options = still("car", 0.5) + "-vf transpose=cclock -q:v 2";
    let Some(()) = make(&options, &folder.path().join("side.ts")) else { return };
    let args = ["--rotate", "90", "--region", "100,100,300,200", "--crops", ".", "side.ts"];
    assert_eq!(texts(&run(&mut video(folder.path(), &args)).1), ["京A12345"]);
    let mut files = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let crop = files.find(|path| path.extension().is_some_and(|ending| ending == "jpg")).unwrap();
    let mut read = Command::new(env!("CARGO_BIN_EXE_plate"));
    assert_eq!(texts(&run(read.arg("read").arg(crop)).1), ["京A12345"]);
}
