import { action, Failure, plugin, setting, t } from "planhost";

const greet = action({
  description: "Greets someone by name.",
  effect: "pure",
  inputs: { name: t.string("Who to greet.") },
  outputs: { greeting: t.string("One friendly sentence.") },
  run({ name }) {
    if (name.trim() === "") throw new Failure("empty-name", "there is no one to greet");
    return { greeting: `${setting("salutation") ?? "Hello"}, ${name}!` };
  },
});

export default plugin({
  name: "__NAME__",
  version: "0.1.0",
  description: "Greets people.",
  actions: { greet },
});
