//! Drives Chromium through its DevTools protocol, with real keys and clicks.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// One tab.
pub struct Browser {
    process: Child,
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<String>,
    /// What Chromium reported: script errors, and breaches of the Content-Security-Policy.
    pub complaints: Vec<String>,
    _profile: TempDir,
}

/// Signs in, waits for the run to be in the inbox, and approves its first call. Returns that card's text.
pub fn approve_in_chromium(url: &str, token: &str, run_id: &str) -> String {
    let mut browser = Browser::start();
    browser.sign_in(url, token);
    browser.open(&format!("{url}/runs/{run_id}"));
    browser.click("#controls a.primary");
    let text = browser.wait_for("document.querySelector('.card')?.innerText");
    browser.click(".card [value=approve]");
    browser.wait_for("document.querySelector('#record') !== null");
    text.as_str().unwrap().to_owned()
}

impl Browser {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        // The protocol's pipes are descriptors 3 and 4, so no port is opened.
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#]);
        command.arg(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
        command.args(["--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run"]);
        command.args(["--disable-background-networking", "--disable-component-update"]);
        command.args(["--disable-sync", "--disable-quic", "--no-proxy-server"]);
        command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        #[cfg(unix)]
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut browser = Self {
            commands: process.stdin.take().unwrap(),
            replies: BufReader::new(process.stdout.take().unwrap()),
            process,
            last_id: 0,
            session: None,
            complaints: Vec::new(),
            _profile: profile,
        };
        let tab = browser.send("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        let attached = browser.send("Target.attachToTarget", attach);
        browser.session = attached["sessionId"].as_str().map(str::to_owned);
        browser.send("Log.enable", json!({}));
        browser.send("Runtime.enable", json!({}));
        browser.send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.resize(1280, 900);
        browser
    }

    #[track_caller]
    pub fn send(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.exchange(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.send("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn open(&mut self, url: &str) {
        self.eval("window.isOld = true");
        self.send("Page.navigate", json!({"url": url}));
        self.wait_for("!window.isOld");
    }

    pub fn sign_in(&mut self, url: &str, token: &str) {
        self.open(url);
        self.wait_for("document.activeElement.name === 'token'");
        self.type_text(token);
        self.press_enter();
        self.wait_for("document.querySelector('.inbox') !== null");
    }

    /// The value of a JavaScript expression, which is `null` while the tab is between two pages.
    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true});
        self.exchange("Runtime.evaluate", params)["result"]["result"]["value"].clone()
    }

    /// The first value of the expression, on a page that has loaded, that is not `null` or `false`.
    #[track_caller]
    pub fn wait_for(&mut self, expression: &str) -> Value {
        // The deadline only keeps a broken test from hanging.
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            match self.eval(&format!("document.readyState === 'complete' && ({expression})")) {
                Value::Null | Value::Bool(false) => std::thread::sleep(Duration::from_millis(25)),
                value => return value,
            }
            let is_late = Instant::now() > deadline;
            assert!(!is_late, "never {expression}: {}", self.eval("document.body.innerText"));
        }
    }

    /// With the mouse, once the element is there and takes clicks.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let point = self.wait_for(&format!(
            "(() => {{
                const element = document.querySelector({selector:?});
                element.scrollIntoView({{block: 'center'}});
                const box = element.getBoundingClientRect();
                const x = box.x + box.width / 2, y = box.y + box.height / 2;
                return element.contains(document.elementFromPoint(x, y)) && {{x, y}};
            }})()"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({
                "type": kind, "x": point["x"], "y": point["y"], "button": "left", "clickCount": 1,
            });
            self.send("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses Tab until the focus is on such an element.
    #[track_caller]
    pub fn tab_to(&mut self, selector: &str) {
        let is_reached = (0..50).any(|_| {
            self.press("Tab", 9, "");
            self.eval(&format!("document.activeElement.matches({selector:?})")) == true
        });
        assert!(is_reached, "Tab never reaches {selector}");
    }

    pub fn press_enter(&mut self) {
        self.press("Enter", 13, "\r");
    }

    pub fn press_space(&mut self) {
        self.press(" ", 32, " ");
    }

    pub fn type_text(&mut self, text: &str) {
        self.send("Input.insertText", json!({"text": text}));
    }

    fn press(&mut self, key: &str, code: u8, text: &str) {
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.send("Input.dispatchKeyEvent", event);
        }
    }

    fn exchange(&mut self, method: &str, params: Value) -> Value {
        const IS_GONE: &str = "Chromium must be on PATH, or be named by CHROMIUM";
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.as_str().into();
        }
        self.commands.write_all(format!("{command}\0").as_bytes()).expect(IS_GONE);
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect(IS_GONE);
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.last_id {
                return message;
            }
            if message["method"] == "Runtime.exceptionThrown"
                || message["params"]["entry"]["source"] == "security"
            {
                self.complaints.push(message["params"].to_string());
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Unlike a kill, this ends its other processes too before the profile is removed.
        let _ = self.commands.write_all(b"{\"id\": 0, \"method\": \"Browser.close\"}\0");
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.process.wait();
    }
}
