/** Imported before the plugin, which may keep `fetch` under a name of its own. */

import { fetch } from "./http.ts";

globalThis.fetch = fetch;
