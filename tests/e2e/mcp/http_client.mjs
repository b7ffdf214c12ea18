// Calls one tool with the official TypeScript client: URL TOOL ARGUMENTS, with TOKEN set.

import assert from "node:assert";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, name, given] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.TOKEN}` };
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { answer: "Ada" } }));

await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
assert((await client.listTools()).tools.some((tool) => tool.name === name));
const result = await client.callTool({ name, arguments: JSON.parse(given) }, undefined, { timeout: 300_000 });
console.log(JSON.stringify(result.structuredContent));
await client.close();
