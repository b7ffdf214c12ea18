/** Whose a module is, and what it is called in a message or a backtrace. */

import { isAbsolute, relative } from "node:path";
import { kit, project } from "./setup.mjs";

/** @param {string} id The package that holds this module, if any does. */
export function packageOf(id) {
  const [, folder, name] = /^(.*\/node_modules\/((?:@[^/]+\/)?[^/]+))\//.exec(withSlashes(id)) ?? [];
  const holdsProject = folder !== undefined && withSlashes(project + "/").startsWith(`${folder}/`);
  return folder === undefined || name === undefined || holdsProject ? undefined : { folder, name };
}

/** @param {string} id The kit's own modules, and those that the bundler makes up. */
export function isInternal(id) {
  return id.startsWith(kit) || !isAbsolute(id);
}

/** @param {string} id */
export function isAuthors(id) {
  return !isInternal(id) && packageOf(id) === undefined;
}

/** @param {string} id Its path from the project, or from the name of its package. */
export function shown(id) {
  const owner = packageOf(id);
  return withSlashes(owner === undefined ? relative(project, id) : owner.name + id.slice(owner.folder.length));
}

/** @param {string} path */
function withSlashes(path) {
  return path.replaceAll("\\", "/");
}
