//! What differs between the two kits.

use std::path::PathBuf;

use crate::support::{Desk, checkout};

pub struct Language {
    pub name: &'static str,
    pub extension: &'static str,
    /// The kit's folder of source files.
    pub modules: &'static str,
    pub missing_tool: &'static str,
    /// A module whose second line asks the host at build time.
    pub asks_too_early: &'static str,
    pub second_line: &'static str,
}

pub const PYTHON: Language = Language {
    name: "python",
    extension: "py",
    modules: "planhost",
    missing_tool: "`python3` is missing; install it with: ",
    asks_too_early: "from planhost import setting\nsetting('key')\n",
    second_line: "\", line 2",
};

pub const JS: Language = Language {
    name: "js",
    extension: "js",
    modules: "src",
    missing_tool: "`node` is missing; install it with: ",
    asks_too_early: "import { setting } from 'planhost';\nsetting('key');\nexport default {};\n",
    second_line: ":2",
};

impl Language {
    /// A path in the kit's folder of the checkout.
    pub fn kit(&self, path: &str) -> PathBuf {
        checkout(&format!("plugins/sdk-{}/{path}", self.name))
    }

    /// A folder that holds a new project.
    pub fn project(&self, name: &str) -> Desk {
        let desk = Desk::new();
        desk.planhost(&["new", name, "--lang", self.name]).exits(0);
        desk
    }
}
