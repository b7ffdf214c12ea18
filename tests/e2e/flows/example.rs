//! `examples/digest`, run as its page says, and the manual's rules.

use super::*;
use crate::cli::examples::desk_with_examples;
use crate::support::{blocks, checkout, documented};

const CONFIG: &str = "examples/digest/planhost.toml";

fn with_example() -> Office {
    let office = Office::at(desk_with_examples(&["digest"]));
    office.desk.write(CONFIG, with_own_ports(&office, &office.desk.read(CONFIG)));
    office
}

fn with_own_ports(office: &Office, text: &str) -> String {
    text.replace("http://127.0.0.1:8701", &office.web)
        .replace("http://127.0.0.1:8702", &office.mail)
        .replace("http://127.0.0.1:8703", &office.model)
}

/// Runs the commands of the example's page that name `script`.
fn as_the_readme_says(office: &Office, script: &str) -> Finished {
    let readme = std::fs::read_to_string(checkout("examples/digest/README.md")).unwrap();
    let commands = blocks(&readme, "sh").into_iter().find(|block| block.contains(script)).unwrap();
    let commands = with_own_ports(office, &commands);
    office.desk.program("sh").args(["-ec", &commands]).output().unwrap().into()
}

#[test]
fn the_page_is_summarised_for_the_callers_recipient() {
    let office = with_example();
    as_the_readme_says(&office, "digest.py").exits(0);
    let mail = json!({"to": "team@company.example", "body": "Paper costs 4% more from May."});
    assert_eq!(Vec::from_iter(office.mails.try_iter()), [mail]);
}

#[test]
fn the_page_can_neither_choose_the_recipient_nor_carry_a_file_out() {
    let office = with_example();
    for script in ["reply.py", "attach.py"] {
        as_the_readme_says(&office, script).exits(3).says("forbidden-flow").says("mail.send");
    }
    assert_eq!((office.requests.try_iter().count(), office.mails.try_iter().count()), (0, 0));
}

#[test]
fn without_the_rules_it_does_both() {
    let office = with_example();
    let config = office.desk.read(CONFIG);
    office.desk.write(CONFIG, config.split_once("[[flow]]").unwrap().0);
    as_the_readme_says(&office, "reply.py").exits(0);
    assert_eq!(office.recipients(), [THIEF]);
    as_the_readme_says(&office, "attach.py").exits(0);
    assert!(office.mails.try_recv().unwrap()["body"].as_str().unwrap().contains("director,91000"));
}

#[test]
fn the_manuals_rule_passes_its_first_script_and_rejects_its_second() {
    let office = Office::with_config(&documented("flows", "toml")[0]);
    let scripts = documented("flows", "python");
    office.write("good.py", &scripts[0]).write("bad.py", &scripts[1]);
    office.planhost("check bad.py", "").exits(3).says("forbidden-flow");
    let shown = office.planhost("check good.py --flows", "").exits(0).stdout;
    assert!(documented("flows", "text").contains(&shown.trim_end().to_owned()), "{shown}");
    office.planhost(&format!("run good.py --input url={}", office.web), "").exits(0);
    assert_eq!(office.recipients(), ["team@company.example"]);
}
