/** The module that componentize-js gets. All of it runs at build time, and the component is what it leaves. */

import "./call-stack.ts";
import { endBuild } from "./globals.ts";
// @ts-expect-error -- the build points this name at the package's main module
import * as source from "planhost-plugin-source";
import { exportsOf } from "./exports.ts";
import { plugin, type Plugin } from "./plugin.ts";

const declared = new Map(Object.entries(source as Record<string, Plugin>)).get("default");
if (declared === undefined) throw new TypeError("the main module must have `export default plugin({ ... })`");

export const actions = exportsOf(plugin(declared));
endBuild();
