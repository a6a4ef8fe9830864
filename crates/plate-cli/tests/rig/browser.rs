//! Headless Chromium, by the WebDriver protocol.

use std::process::Command;

use serde_json::{Value, json};

use super::{Process, eventually, has, http, listen};

/// The key under which WebDriver names an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    session: String,
    _driver: Process,
}

impl Browser {
    /// There is none where chromedriver is not installed.
    pub fn start(language: &str, [width, height]: [u32; 2]) -> Option<Self> {
        if !has("chromedriver") {
            return None;
        }
        let address = listen().1;
        let driver =
            Process::start(Command::new("chromedriver").arg(format!("--port={}", address.port())));
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
        ];
        if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
            // Chromium will not run as root otherwise.
            flags.push("--no-sandbox");
        }
        let options = json!({
            "args": flags,
            "prefs": {"intl.accept_languages": language},
            "mobileEmulation": {"deviceMetrics": {"width": width, "height": height, "pixelRatio": 1, "touch": false}},
        });
        let wanted = json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": options}}});
        let url = format!("http://{address}/session");
        let answer = eventually(|| post(&url, &wanted));
        let id = answer["sessionId"].as_str().unwrap_or_else(|| panic!("{answer}"));
        Some(Self { session: format!("{url}/{id}"), _driver: driver })
    }

    #[track_caller]
    pub fn command(&self, path: &str, body: Value) -> Value {
        let answer = post(&format!("{}/{path}", self.session), &body).unwrap();
        assert!(answer.get("error").is_none(), "{path} {body}: {answer}");
        answer
    }

    pub fn open(&self, url: &str) {
        self.command("url", json!({"url": url}));
    }

    /// The value of an expression, in which `$` finds an element.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        let script =
            format!("const $ = selector => document.querySelector(selector); return {expression}");
        self.command("execute/sync", json!({"script": script, "args": []}))
    }

    #[track_caller]
    pub fn wait_for(&self, condition: &str) {
        eventually(|| (self.value(&format!("Boolean({condition})")) == true).then_some(()));
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.command(&format!("element/{}/click", self.find(selector)), json!({}));
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, text: &str) {
        self.command(&format!("element/{}/value", self.find(selector)), json!({"text": text}));
    }

    /// Drags the mouse between two places, in pixels from an element's centre.
    pub fn drag(&self, selector: &str, from: [i32; 2], to: [i32; 2]) {
        let origin = json!({ELEMENT: self.find(selector)});
        let go =
            |[x, y]: [i32; 2]| json!({"type": "pointerMove", "origin": origin, "x": x, "y": y});
        let steps = json!([go(from), {"type": "pointerDown", "button": 0}, go(to), {"type": "pointerUp", "button": 0}]);
        self.command(
            "actions",
            json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]}),
        );
    }

    #[track_caller]
    fn find(&self, selector: &str) -> String {
        self.command("element", json!({"using": "css selector", "value": selector}))[ELEMENT]
            .as_str()
            .unwrap()
            .into()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = http().delete(&self.session).call();
    }
}

fn post(url: &str, body: &Value) -> Option<Value> {
    let mut answer = http().post(url).send(body.to_string()).ok()?;
    serde_json::from_reader::<_, Value>(answer.body_mut().as_reader())
        .ok()
        .map(|mut answer| answer["value"].take())
}
