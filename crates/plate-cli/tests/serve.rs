//! `plate serve` as a process. The protocol has its own tests in plate-server.
#![cfg(unix)]

mod rig;

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use rig::browser::Browser;
use rig::{FIXTURES, Process, eventually, http};
use serde_json::{Value, json};

const PLATE: &str = env!("CARGO_BIN_EXE_plate");
const PHOTO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/several.jpg");

#[test]
fn the_server_answers_as_the_command_does_and_stops_on_a_signal() {
    let mut serve = Command::new(PLATE);
    serve.args(["serve", "--listen", "127.0.0.1:0"]).stderr(Stdio::piped());
    let mut server = serve.spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines();
    let greeting = log.next().unwrap().unwrap();
    let address = greeting.strip_prefix("plate: listening on http://").unwrap();

    let photo = std::fs::read(PHOTO).unwrap();
    let mut client = TcpStream::connect(address).unwrap();
    write!(client, "POST /v1/read HTTP/1.0\r\nContent-Length: {}\r\n\r\n", photo.len()).unwrap();
    client.write_all(&photo).unwrap();
    let answer = io::read_to_string(client).unwrap();
    let second = Command::new(PLATE).args(["serve", "--listen", address]).output().unwrap();
    Command::new("sh").args(["-c", &format!("kill {}", server.id())]).status().unwrap();
    assert!(server.wait().unwrap().success() && log.next().is_none());

    let read = Command::new(PLATE).args(["read", "--format", "jsonl", PHOTO]).output().unwrap();
    let served: Value = serde_json::from_str(answer.lines().last().unwrap()).unwrap();
    let read: Value = serde_json::from_slice(&read.stdout).unwrap();
    assert!(served["plates"][0].is_object() && served["plates"] == read["plates"], "{answer}");
    assert!(String::from_utf8(second.stderr).unwrap().contains("cannot listen on 127.0.0.1:"));
}

/// Every field of the value is in the schema, and every one that the schema requires is in the value.
fn assert_described(value: &Value, schema: &Value, description: &Value) {
    let schema =
        schema["$ref"].as_str().map_or(schema, |path| description.pointer(&path[1..]).unwrap());
    assert!(schema["type"].is_string(), "{value} is not described");
    for item in value.as_array().into_iter().flatten() {
        assert_described(item, &schema["items"], description);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        assert_described(field, &schema["properties"][name], description);
    }
    for name in schema["required"].as_array().into_iter().flatten() {
        assert!(value.get(name.as_str().unwrap()).is_some(), "{value} lacks {name}");
    }
}

#[test]
fn the_description_fits_the_answers() {
    let server = Process::plate(FIXTURES.as_ref(), "serve --listen 127.0.0.1:0 --threshold 1");
    let url = server.notice("listening on ");
    let parse = |mut answer: ureq::http::Response<ureq::Body>| -> Value {
        serde_json::from_reader(answer.body_mut().as_reader()).unwrap()
    };
    let description = parse(http().get(format!("{url}/openapi.json")).call().unwrap());
    let operation = &description["paths"]["/v1/read"]["post"];
    let names = operation["parameters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|parameter| parameter["name"].as_str().unwrap());
    let query = names.zip(["川A", "0,0,999,999", "40", "0", "true"]);
    let request = http().post(format!("{url}/v1/read")).query_pairs(query);
    let record = parse(request.send(fs::read(PHOTO).unwrap()).unwrap());
    assert!(
        record["preview"].is_string() && record["refused"][0]["code"].is_string(),
        "{}",
        record["error"]
    );
    assert_described(
        &record,
        &operation["responses"]["200"]["content"]["application/json"]["schema"],
        &description,
    );
}

#[test]
fn the_page_reads_a_folder_on_a_phone() {
    let Some(browser) = Browser::start("zh-CN", [360, 640]) else { return };
    let folder = tempfile::tempdir().unwrap();
    let photos = folder.path().join("=照片");
    fs::create_dir(&photos).unwrap();
    // No browser shows a TIFF, and this one is on its side.
    image::open(format!("{FIXTURES}/car.jpg"))
        .unwrap()
        .rotate90()
        .save(photos.join("1.tif"))
        .unwrap();
    fs::copy(PHOTO, photos.join("2<b>.jpg")).unwrap();
    fs::write(photos.join("3.jpg"), "").unwrap();
    fs::write(photos.join("notes.txt"), "no photo").unwrap();
    let server = Process::plate(folder.path(), "serve --listen 127.0.0.1:0");
    browser.open(&server.notice("listening on "));
    let devtools = |name: &str, params| {
        browser.command("goog/cdp/execute", json!({"cmd": name, "params": params}))
    };
    devtools(
        "Browser.setDownloadBehavior",
        json!({"behavior": "allow", "downloadPath": folder.path()}),
    );
    devtools("Browser.grantPermissions", json!({"permissions": ["clipboardReadWrite"]}));

    browser.type_into("#folder", photos.to_str().unwrap());
    browser.wait_for("$('#status').textContent == '3 / 3' && $('image')");
    let list = browser.value("$('ol').textContent").to_string();
    assert!(
        ["京A12345", "蓝色", "2<b>.jpg", "鲁H7K208", "不是图片：文件为空"]
            .iter()
            .all(|text| list.contains(text)),
        "{list}"
    );
    let [line, outline] = [".plate", "polygon"]
        .map(|part| browser.value(&format!("$('{part}').getBoundingClientRect().toJSON()")));
    assert!(
        line["bottom"].as_f64() < Some(640.0)
            && outline["width"].as_f64() > outline["height"].as_f64(),
        "{line} {outline}"
    );
    browser.click(".copy");
    assert_eq!(browser.value("navigator.clipboard.readText()"), "京A12345");

    browser.click("li + li .name");
    browser.wait_for("document.querySelectorAll('.outline').length == 3");
    browser.click(".outline + .outline polygon");
    browser.wait_for(
        "$('li + li .marked .number').textContent == $('.outline.marked text').textContent",
    );

    browser.click("#language");
    browser.click("#download");
    let table = eventually(|| {
        fs::read_to_string(folder.path().join("plates.csv")).ok().filter(|table| !table.is_empty())
    });
    assert!(
        table.starts_with("\u{feff}\"file\"") && table.contains("\"'=照片/1.tif\",\"京A12345\""),
        "{table}"
    );
    assert_eq!(table.lines().count(), 6);

    drop(server);
    browser.type_into(
        "#photos",
        &format!("{}\n{}", photos.join("1.tif").display(), photos.join("3.jpg").display()),
    );
    browser.wait_for("$('#status').textContent == '5 / 5' && $('li').textContent.includes('the server did not answer')");
}
