import { action, Failure, files, hook, plugin, t } from "planhost";

const discard = hook("discard", t.string(), (path) => files.remove(path));

const save = action({
  description: "Writes a new note, which is removed if the run fails.",
  effect: "write",
  inputs: {
    name: t.string("The note's name.", { pattern: "^[a-z]{1,40}$" }),
    text: t.string("What it says.").default(""),
  },
  outputs: { path: t.string("The new file."), size: t.integer("Its size in bytes.") },
  run({ name, text }) {
    const path = `${name}.txt`;
    if (files.exists(path)) throw new Failure("already-exists", `there is a note called ${name}`);
    discard.deferOnFailure(path);
    files.write(path, text);
    return { path, size: files.stat(path).size };
  },
});

export default plugin({
  name: "notes",
  version: "0.1.0",
  description: "Keeps notes.",
  writeDirs: ["*"],
  actions: { save },
});
