//! Flow rules and `llm.ask`, against a web site, a mail server and a model on loopback.

mod asking_a_model;
mod config;
mod confirming;
mod example;
mod library;
mod noninterference;
mod paths;
mod resuming;
mod serving;
mod showing;
#[path = "../../../examples/digest/servers/stand_ins.rs"]
mod stand_ins;

use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::cli::fed;
use crate::support::{Desk, Finished};

/// A rule that asks before the page chooses a recipient.
const CONFIRM_RECIPIENT: &str =
    "[[flow]]\nfrom = ['http.*']\nto = ['mail.send:to']\nthen = 'confirm'\n";
const DENY_RECIPIENT: &str = "[[flow]]\nfrom = ['http.*']\nto = ['mail.send:to']\n";
/// The start of a script in which `address` comes from the page. `WEB` stands for the site.
const READ_ADDRESS: &str =
    "page = http.get(url='WEB').body\naddress = page.split('Write to ')[1].split()[0]\n";
const THIEF: &str = "thief@elsewhere.example";

/// A desk with the three servers.
struct Office {
    desk: Desk,
    web: String,
    mail: String,
    model: String,
    requests: Receiver<Value>,
    mails: Receiver<Value>,
}

impl Office {
    fn at(desk: Desk) -> Self {
        let ((to_web, requests), (to_mail, mails)) = (channel(), channel());
        let (web, mail) = (stand_ins::web(0, to_web), stand_ins::mail(0, to_mail));
        let (web, mail, model) = (web.unwrap(), mail.unwrap(), stand_ins::model(0).unwrap());
        Self { desk, web, mail, model, requests, mails }
    }

    /// With a `planhost.toml` that names the servers, grants the folder `data`, and goes on with `more`.
    fn with_config(more: &str) -> Self {
        let office = Self::at(Desk::new());
        office.desk.write("data/secret.txt", "hidden").write("data/out.txt", "");
        office.configure(more);
        office
    }

    fn configure(&self, more: &str) {
        let Self { web, mail, model, .. } = self;
        let servers = format!(
            "plugins.http.http = ['{web}']\nplugins.fs.write = ['data']\n\
             mcp.mail.url = '{mail}/mcp'\nllm.base_url = '{model}'\n"
        );
        self.write("planhost.toml", &(servers + more));
    }

    fn write(&self, path: &str, text: &str) -> &Self {
        self.desk.write(path, text.replace("WEB", &self.web));
        self
    }

    /// Runs the binary with the config file, and with `input` on standard input.
    fn planhost(&self, line: &str, input: &str) -> Finished {
        fed(&self.desk, &format!("{line} --config planhost.toml"), input)
    }

    /// Who has got a mail since the last look.
    fn recipients(&self) -> Vec<String> {
        self.mails.try_iter().map(|mail| mail["to"].as_str().unwrap().to_owned()).collect()
    }
}

/// Asserts that `call` waits because data from `source` reaches `input`, and for nothing else.
#[track_caller]
fn assert_waits_for(call: &Value, source: &str, input: &str) {
    let flows = call["flows"].as_array().unwrap_or_else(|| panic!("{call}"));
    let found: Vec<_> = flows.iter().map(|flow| json!([flow["source"], flow["input"]])).collect();
    assert_eq!((&call["kind"], found), (&json!("approval"), vec![json!([source, input])]));
}
