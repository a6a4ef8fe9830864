//! `plate watch`, between cameras and receivers on loopback.
#![cfg(unix)]

mod rig;

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use image::{Rgb, RgbImage};
use rig::browser::Browser;
use rig::devices::{BackEnd, Broker, Camera};
use rig::{FIXTURES, PATIENCE, Process, eventually, has, http};
use serde_json::{Value, json};
use tempfile::TempDir;

const LIST: &str = "车牌,房号\n京A12345,<b>3-201</b>\n";

/// A folder with a list, and a camera that shows a fixture.
fn site(fixture: &str) -> Option<(TempDir, Camera)> {
    has("ffmpeg").then(|| {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("list.csv"), LIST).unwrap();
        let camera = Camera::start();
        camera.show(fixture);
        (folder, camera)
    })
}

fn watch(folder: &TempDir, camera: &Camera, options: &str) -> Process {
    let gate =
        Process::plate(folder.path(), &format!("watch --patience 0.5 {options} {}", camera.url()));
    gate.expect("online");
    gate
}

/// The car with a patch of mud from one corner to another.
fn covered([left, top]: [u32; 2], [right, bottom]: [u32; 2]) -> Option<Vec<u8>> {
    let mut car = image::open(format!("{FIXTURES}/car.jpg")).unwrap().into_rgb8();
    let patch = RgbImage::from_pixel(right - left, bottom - top, Rgb([110, 85, 55]));
    image::imageops::replace(&mut car, &patch, left.into(), top.into());
    plate_video::jpeg(&car).ok()
}

fn empty_road() -> Option<Vec<u8>> {
    plate_video::jpeg(&RgbImage::from_pixel(480, 320, Rgb([125; 3]))).ok()
}

fn query(folder: &Path, sql: &str) -> String {
    let log = rusqlite::Connection::open(folder.join("plate-data/events.db")).unwrap();
    log.query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_visit_is_one_arrive_through_a_passer_by_a_lost_link_and_restarts() {
    let Some((folder, camera)) = site("car") else { return };
    let options = "--name 东门 --list list.csv";
    let gate = watch(&folder, &camera, options);
    let arrive = gate.expect("arrive");
    assert!(arrive["camera"] == "东门" && arrive["direction"].is_null(), "{arrive}");
    assert!(
        arrive["plate"]["text"] == "京A12345" && arrive["plate"]["colour"] == "blue",
        "{arrive}"
    );
    assert_eq!(
        arrive["match"],
        json!({"text": "京A12345", "exact": true, "row": {"房号": "<b>3-201</b>"}})
    );
    let pictures = ["snapshot", "crop"].map(|key| fs::read(arrive[key].as_str().unwrap()).unwrap());
    for picture in pictures.map(|file| plate_pipeline::Picture::decode(&file).unwrap()) {
        assert_eq!(
            plate_pipeline::Reader::default().read(&picture.frame()).plates[0].text,
            "京A12345"
        );
    }

    // It takes a few frames to tell that the car stands.
    thread::sleep(Duration::from_secs(1));
    camera.show_jpeg(covered([140, 0], [340, 320]));
    thread::sleep(Duration::from_millis(1500));
    camera.show("car");
    thread::sleep(Duration::from_millis(300));
    camera.show_jpeg(None);
    let offline = gate.expect("offline").to_string();
    assert!(offline.contains("127.0.0.1") && !offline.contains("secret"), "{offline}");
    camera.show("car");
    gate.expect("online");
    drop(gate);

    let mut gate = watch(&folder, &camera, options);
    thread::sleep(Duration::from_millis(500));
    assert_eq!(gate.stop(), Some(0));
    assert_eq!(gate.out.recv().ok(), None);
    let gate = watch(&folder, &camera, options);
    thread::sleep(Duration::from_millis(500));
    camera.show_jpeg(empty_road());
    let leave = gate.expect("leave");
    assert!(leave["id"] == arrive["id"] && leave["snapshot"] == arrive["snapshot"], "{leave}");
    camera.show("car");
    assert_ne!(gate.expect("arrive")["id"], arrive["id"]);
    let logged =
        query(folder.path(), "SELECT group_concat(event) FROM events WHERE plate = '京A12345'");
    assert_eq!(logged, "arrive,leave,arrive");
}

#[test]
fn a_muddy_car_is_reported_while_it_waits_and_matches_only_on_request() {
    let Some((folder, camera)) = site("car") else { return };
    for (option, named) in [("", Value::Null), ("--near-match --data other", json!(false))] {
        camera.show_jpeg(covered([254, 180], [273, 230]));
        let gate = watch(&folder, &camera, &format!("--list list.csv {option}"));
        let unreadable = gate.expect("unreadable");
        assert!(
            unreadable["plate"]["code"].is_string() && unreadable["match"]["exact"] == named,
            "{unreadable}"
        );
        camera.show("car");
        let arrive = gate.expect("arrive");
        assert!(arrive["id"] == unreadable["id"] && arrive["match"]["exact"] == true, "{arrive}");
    }
}

#[test]
fn receivers_get_every_event_in_order_after_an_outage_and_a_kill() {
    let Some((folder, camera)) = site("car").filter(|_| has("mosquitto")) else { return };
    let back_end = BackEnd::start();
    let mut broker = Broker::start(folder.path());
    back_end.answer(503);
    broker.halt();
    let options = format!(
        "--post http://{}/ --authorization key --mqtt {} --topic gate/{{camera}}/{{event}}",
        back_end.address,
        broker.url()
    );
    let gate = watch(&folder, &camera, &options);
    let arrive = gate.expect("arrive");
    thread::sleep(Duration::from_secs(3));
    let notices = String::from_iter(gate.log.try_iter());
    assert!(
        notices.contains("post: the receiver answers 503") && notices.contains("mqtt: "),
        "{notices}"
    );
    drop(gate);

    back_end.answer(200);
    broker.resume();
    let _gate = watch(&folder, &camera, &options);
    let posted = eventually(|| Some(back_end.events()).filter(|events| events.len() == 3));
    let subscriber = Process::start(&mut broker.subscriber());
    for (posted, kind) in posted.iter().zip(["online", "arrive", "online"]) {
        let message = subscriber.out.recv_timeout(PATIENCE).unwrap();
        let published: Value =
            serde_json::from_str(message.strip_prefix(&format!("gate/camera/{kind} ")).unwrap())
                .unwrap();
        assert!(posted["event"] == kind && posted["id"] == published["id"], "{posted} {published}");
    }
    let mut late = arrive;
    late["late"] = true.into();
    assert_eq!(posted[1], late);
    assert!(back_end.taken.lock().unwrap()[0].head.contains("authorization: key\r\n"));
    assert!(
        !(notices + &query(folder.path(), "SELECT group_concat(json) FROM events"))
            .contains("secret")
    );
}

#[test]
fn a_dead_camera_holds_up_no_other_and_the_list_is_reloaded() {
    let Some((folder, camera)) = site("none") else { return };
    let (_silent, silent) = rig::listen();
    let dead = Camera::start();
    let cameras =
        [("silent", format!("http://{silent}")), ("dead", dead.url()), ("east", camera.url())];
    let cameras =
        cameras.map(|(name, url)| format!("[[camera]]\nname = '{name}'\nsource = '{url}'\n"));
    fs::write(folder.path().join("gates.toml"), format!("list = 'list.csv'\n{}", cameras.concat()))
        .unwrap();
    let gate = Process::plate(
        Path::new(FIXTURES),
        &format!("watch --config {}/gates.toml", folder.path().display()),
    );
    gate.notice("1 plates from");
    fs::write(folder.path().join("list.csv"), format!("{LIST}鲁H7K208,\n")).unwrap();
    gate.notice("2 plates from");
    camera.show("lorry");
    eventually(|| {
        let seen = "SELECT ifnull(group_concat(camera || ' ' || event || ifnull(' ' || matched, '')), '') FROM events";
        let seen = query(folder.path(), seen);
        (seen.contains("dead offline") && seen.contains("east arrive 鲁H7K208")).then_some(())
    });
    let second = Process::plate(folder.path(), "watch --config gates.toml");
    second.notice("another plate watch is using this folder");
}

#[test]
fn a_recording_ends_the_run_and_old_visits_go_only_on_request() {
    let Some((folder, _)) = site("car") else { return };
    let mut zoom = Command::new("ffmpeg");
    zoom.args(["-loglevel", "error", "-i", &format!("{FIXTURES}/car.jpg")]);
    zoom.args([
        "-vf",
        "scale=1920:-1,zoompan=z=1+on/40:x=(iw-iw/zoom)/2:y=(ih-ih/zoom)/2:d=20:s=480x320:fps=10",
    ]);
    assert!(zoom.args(["-q:v", "2"]).arg(folder.path().join("in.avi")).status().unwrap().success());
    let run = |options: &str| {
        let mut gate = Process::plate(folder.path(), &format!("watch {options} in.avi"));
        let events = ["online", "arrive", "leave"].map(|kind| gate.expect(kind));
        assert!(
            gate.child.wait().unwrap().success() && events[2]["direction"] == "towards",
            "{events:?}"
        );
        std::path::PathBuf::from(events[1]["snapshot"].as_str().unwrap())
    };
    let first = run("");
    thread::sleep(Duration::from_secs(1));
    run("--keep 1");
    assert!(first.exists());
    run("--keep 0.00001");
    assert!(!first.parent().unwrap().exists());
    let id =
        first.parent().unwrap().file_name().unwrap().to_str().unwrap().trim_end_matches("-arrive");
    assert!(!query(folder.path(), "SELECT group_concat(id) FROM events").contains(id));
}

#[test]
fn the_page_is_closed_to_other_sites_and_other_computers() {
    let Some((folder, camera)) = site("car") else { return };
    Process::plate(folder.path(), "watch --listen 0.0.0.0:0 list.csv").notice("needs a --token");
    let status = |url: &str, (name, value): (&str, &str)| {
        http().get(url).header(name, value).call().unwrap().status()
    };

    let gate = watch(&folder, &camera, "--listen 0");
    let page = gate.notice("listening on ");
    assert!(page.starts_with("http://127.0.0.1:"));
    for path in ["cameras", "events", "search", "cameras/camera/frame.jpg"] {
        let url = format!("{page}/{path}");
        eventually(|| (status(&url, ("sec-fetch-site", "same-origin")) == 200).then_some(()));
        for header in [
            ("host", "site.invalid"),
            ("origin", "http://site.invalid"),
            ("sec-fetch-site", "same-site"),
        ] {
            assert_eq!(status(&url, header), 403, "{path} {header:?}");
        }
    }
    let put = http()
        .put(format!("{page}/cameras/camera/region"))
        .header("origin", "null")
        .send("0,0,1,1");
    assert_eq!(put.unwrap().status(), 403);
    assert_eq!(status(&format!("{page}/pictures/%2e%2e/%2e/events.db"), ("accept", "*/*")), 404);
    drop(gate);

    let gate = watch(&folder, &camera, "--listen 0 --token correct-horse");
    let url = gate.notice("listening on ") + "/events";
    // The second is `any:correct-horse`.
    for (shown, expected) in [
        ("Bearer correct-horse", 200),
        ("Basic YW55OmNvcnJlY3QtaG9yc2U=", 200),
        ("Bearer correct-hors", 401),
        ("", 401),
    ] {
        assert_eq!(status(&url, ("authorization", shown)), expected, "{shown}");
    }
}

#[test]
fn the_page_shows_visits_searches_them_and_sets_the_region() {
    let Some((folder, camera)) = site("car") else { return };
    let Some(browser) = Browser::start("zh-CN", [1200, 800]) else { return };
    let options = "--listen 0 --list list.csv --name <i>东门";
    let gate = watch(&folder, &camera, options);
    browser.open(&gate.notice("listening on "));
    browser.wait_for("$('li img')?.naturalWidth && $('figure img').naturalWidth == 480");
    let row = browser.value("$('li').textContent").to_string();
    assert!(
        ["京A12345", "已到达", "<i>东门", "蓝色", "<b>3-201</b>"]
            .iter()
            .all(|text| row.contains(text)),
        "{row}"
    );
    camera.show("lorry");
    browser.wait_for(
        "$('li').textContent.includes('鲁H7K208') && $('li + li').textContent.includes('已离开')",
    );

    browser.click("#language");
    browser.type_into("[name=plate]", "h7k2o8\n");
    browser.wait_for(
        "$('#heading').textContent == 'Search results' && $('#visits').children.length == 1",
    );
    browser.wait_for("$('li').textContent.includes('鲁H7K208 arrived')");
    browser.value("$('[name=to]').value = '2020-01-01T00:00'");
    browser.click("[data-word=search]");
    browser.wait_for("$('#heading').textContent == 'No visit found'");
    browser.click("[data-word=live]");

    // The upper left of the picture has no plate.
    browser.click("[name=draw]");
    browser.drag("svg", [-200, -150], [0, 0]);
    browser.click("[name=save]");
    browser.wait_for("$('li').textContent.includes('鲁H7K208 left')");
    let drawn = browser.value("$('polygon').getAttribute('points')");
    assert!(drawn.as_str().unwrap().contains(" 240,1"), "{drawn}");
    drop(gate);
    let gate = watch(&folder, &camera, options);
    browser.open(&gate.notice("listening on "));
    browser.wait_for(&format!("$('polygon')?.getAttribute('points') == {drawn}"));
    browser.click("[name=draw]");
    browser.click("[name=whole]");
    assert_eq!(gate.expect("arrive")["plate"]["text"], "鲁H7K208");
}
