import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["**/dist", "tests/.manual"]),
  js.configs.recommended,
  // `tsc` finds unknown names in the source, and running them finds those in the tests.
  { rules: { "no-undef": "off" } },
  {
    files: ["lib/**/*.ts", "bench/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  },
  { files: ["tests/**/*.ts"], extends: [typescript.configs.strict] },
);
