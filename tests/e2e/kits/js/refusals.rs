//! What cannot work in a plugin fails its build, which names the package and what to use instead.

use crate::kits::language::JS;

/// A package's name, its code, and what the build says about it.
const PACKAGES: [(&str, &str, &str); 8] = [
    (
        "reader",
        "export { readFileSync as default } from 'node:fs';",
        "`reader` needs `node:fs` (reader/index.js)\n  Use `files` from the kit",
    ),
    (
        "client",
        "module.exports = require('socket');",
        "`client`, which imports `socket`, which needs `node:net` (socket/index.js:2)\n  A plugin has no sockets",
    ),
    (
        "pool",
        "export default () => new Worker('work.js');",
        "`pool` needs `Worker` (pool/index.js:1)\n  A plugin has no threads",
    ),
    (
        "native",
        "module.exports = require('./build/addon.node');",
        "`native` loads a native addon (native/index.js:1)\n  A plugin cannot load native code",
    ),
    (
        "loader",
        "export default (name) => import(name);",
        "`loader` imports a module by a name that the build cannot work out",
    ),
    (
        "tables",
        "export default () => new URL('./table.bin', import.meta.url);",
        "`tables` looks for a file beside its source",
    ),
    (
        "late",
        "module.exports = () => require('uninstalled');",
        "`late` needs `uninstalled`, which cannot be found",
    ),
    (
        "stub",
        "module.exports = function () { throw new Error('not in a browser'); };",
        "`stub` works only in Node.js",
    ),
];

/// It asks before it uses anything, or has a variable of that name, or the plugin does not use that part.
const CAREFUL: &str = "
    import { spawn } from 'node:child_process';
    export const unused = () => spawn('ls');
    export default function (WebSocket) {
        try { require('node:zlib'); } catch {}
        return typeof Worker === 'undefined' ? new WebSocket() : new Worker('work.js');
    }";

#[test]
#[ignore = "make test-all"]
fn a_build_names_each_package_that_cannot_work() {
    let desk = JS.project("needy");
    let socket = ("socket", "module.exports = () =>\n  require('net').connect();");
    let used =
        PACKAGES.map(|(name, code, _)| (name, code)).into_iter().chain([("careful", CAREFUL)]);
    for (name, code) in used.clone().chain([socket]) {
        desk.write(&format!("needy/node_modules/{name}/package.json"), "{}");
        desk.write(&format!("needy/node_modules/{name}/index.js"), code);
    }
    let imports =
        used.map(|(name, _)| format!("import {name} from '{name}'; console.log({name});\n"));
    desk.write("needy/src/plugin.js", imports.collect::<String>() + "export default {};");

    let build = desk.planhost(&["build", "needy"]).exits(1);
    for (_, _, refusal) in PACKAGES {
        assert!(build.stderr.contains(refusal), "{refusal}\n{}", build.stderr);
    }
    assert!(!build.stderr.contains("careful"), "{}", build.stderr);
}
