//! The report in a real browser, driven over Chromium's DevTools pipe.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::html::{HOSTILE, hostile_project};

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
                     --disable-background-networking --disable-component-update --disable-sync";

struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    calls: u64,
    /// The open tab, once there is one.
    session: Option<Value>,
}

impl Browser {
    fn start(profile: &Path) -> Browser {
        fs::create_dir(profile).unwrap();
        let is_root = fs::metadata(profile).unwrap().uid() == 0;
        // Chromium reads commands from descriptor 3 and replies on 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"])
            .args(FLAGS.split(' '))
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Browser { process, replies, calls: 0, session: None };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({ "targetId": tab, "flatten": true }));
        browser.session = Some(attached["sessionId"].take());
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut command = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_mut().unwrap(), "{command}\0").expect("`chromium` is on the PATH");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "`chromium` stopped, or is not on the PATH");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == self.calls {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
        }
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true, "userGesture": true });
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    fn open(&mut self, file: &Path) {
        self.call("Page.navigate", json!({ "url": format!("file://{}", file.display()) }));
        let loaded = "location.protocol == 'file:' && document.readyState == 'complete'";
        wait_until("the page loads", || self.evaluate(loaded) == true);
    }

    fn resize(&mut self, width: u32) {
        let screen = json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }
}

impl Drop for Browser {
    /// Chromium exits when its pipe closes, which waiting does.
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if holds() {
            return;
        }
        thread::sleep(Duration::from_millis(50));
    }
    panic!("gave up waiting until {what}");
}

/// The titles of the charts for which `test`, a function of the `svg` element, is false.
fn charts_failing(test: &str) -> String {
    format!(
        "[...document.querySelectorAll('svg')].filter(svg => !({test})).map(svg => svg.parentNode.ariaLabel)"
    )
}

#[test]
#[ignore = "needs `chromium` on the PATH"]
fn the_report_draws_fits_any_width_and_saves_its_charts() {
    let project = hostile_project();
    project.run(&["scenario.ron", "--report", "report.html"]).success();
    let mut browser = Browser::start(&project.path("profile"));
    browser.open(&project.path("report.html"));

    let charts = project.read("report.html").matches("<figure").count();
    assert!(charts >= 20);
    assert_eq!(browser.evaluate("document.querySelectorAll('figure svg').length"), charts);
    // Axes are two units wide, and the background and the legend's squares are easy to tell.
    let data = "polyline[stroke-width=\"5\"], polygon, circle, rect:not([x=\"0\"], [width=\"30\"])";
    assert_eq!(browser.evaluate(&charts_failing(&format!("svg.querySelector('{data}')"))), json!([]));

    assert_eq!(browser.evaluate("[typeof hit, document.images.length]"), json!(["undefined", 0]));
    assert_eq!(
        browser.evaluate("document.querySelector('tbody tr:last-child').cells[1].textContent"),
        HOSTILE
    );

    for width in [1400, 360] {
        browser.resize(width);
        let overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
        assert_eq!(browser.evaluate(overflow), 0, "at {width} pixels");
        let has_room = "svg.clientWidth > 280 && svg.clientHeight > 60";
        assert_eq!(browser.evaluate(&charts_failing(has_room)), json!([]));
    }
    let holds_its_text = "[...svg.querySelectorAll('text')].every(text => {
        const [inner, outer] = [text, svg].map(element => element.getBoundingClientRect());
        return !inner.width || inner.left >= outer.left - 1 && inner.right <= outer.right + 1;
    })";
    assert_eq!(browser.evaluate(&charts_failing(holds_its_text)), json!([]));

    browser.call(
        "Browser.setDownloadBehavior",
        json!({ "behavior": "allow", "downloadPath": project.path("saved") }),
    );
    let elements = browser.evaluate("document.querySelector('svg').childElementCount");
    browser.evaluate("document.querySelector('button').click()");
    let saved = project.path("saved/mean-turnaround.svg");
    wait_until("the chart is saved", || saved.exists());
    // Its legend has the hostile name, and only well-formed XML opens as a picture.
    browser.open(&saved);
    let root = "[document.documentElement.tagName, document.documentElement.childElementCount]";
    assert_eq!(browser.evaluate(root), json!(["svg", elements]));
    assert_eq!(browser.evaluate("document.querySelector('parsererror, img')"), Value::Null);
}
