import { defineConfig } from "rolldown";

// Node.js takes about a millisecond for each module, so the package loads much sooner as a few files.
export default defineConfig({
  input: ["lib/index.ts", "lib/ai.ts", "lib/command.ts"],
  external: ["ai"],
  platform: "node",
  output: { dir: "dist", cleanDir: true, chunkFileNames: "shared-[name].js" },
});
