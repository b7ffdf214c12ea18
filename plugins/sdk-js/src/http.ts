/** `fetch`, with what the engine's lacks: redirects, and failures that a plan can retry. */

import { Failure } from "./failure.ts";
import { requireCall } from "./host.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization", "x-api-key"];
/** How many characters of a refusal's body its failure carries. */
const EXCERPT = 4096;
const send = globalThis.fetch.bind(globalThis);

/** Fails with `http-status` from 400 up. 408, 429 and 5xx are retryable, after any `Retry-After`. */
export async function ensureOk(pending: Response | Promise<Response>): Promise<Response> {
  const response = await pending;
  const { status, url } = response;
  if (status < 400) return response;
  const retryable = status === 408 || status === 429 || status >= 500;
  throw new Failure("http-status", `${url} answered with status ${String(status)}`, {
    retryable,
    retryAfterMs: retryable ? delayOf(response.headers.get("retry-after") ?? "") : undefined,
    details: { status, url, body: (await response.text()).slice(0, EXCERPT).toWellFormed() },
  });
}

/** A `Retry-After` header holds seconds or a date. */
function delayOf(retryAfter: string): number | undefined {
  const delay = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(delay) ? undefined : delay;
}

/** Follows up to ten redirects. Each needs a grant of its own, and credentials never go to another origin. */
export async function fetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  requireCall("fetch()");
  let url = address(input instanceof Request ? input.url : input);
  const request = new Request(input instanceof Request ? input : url.href, init);
  const headers = new Map([["user-agent", "planhost"], ...request.headers]);
  let { method } = request;
  let body = request.body === null ? null : await request.arrayBuffer();

  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await exchange(url.href, { method, headers: [...headers], body });
    const { status } = response;
    const location = response.headers.get("location");
    if (!REDIRECTS.includes(status) || location === null || init?.redirect === "manual") return response;
    if (init?.redirect === "error") break;
    const next = address(location, url);
    const becomesGet = (status === 303 && method !== "HEAD") || (status < 303 && method === "POST");
    for (const name of headers.keys()) {
      const isSecret = next.origin !== url.origin && CREDENTIALS.includes(name);
      if (isSecret || (becomesGet && name.startsWith("content-"))) headers.delete(name);
    }
    if (becomesGet) [method, body] = ["GET", null];
    url = next;
  }
  throw new Failure("too-many-redirects", `${request.url} redirects more often than it may`);
}

function address(text: string | URL, base?: URL): URL {
  try {
    const url = base === undefined ? new URL(text) : new URL(text, base);
    if (url.protocol === "http:" || url.protocol === "https:") return url;
  } catch {
    // Reported below.
  }
  throw new Failure("invalid-url", `\`${String(text)}\` is not a valid http or https address`);
}

async function exchange(url: string, init: RequestInit): Promise<Response> {
  try {
    return await send(url, init);
  } catch (error) {
    throw new Failure("connection-failed", `${url}: ${String(error)}`, { retryable: true, details: { url } });
  }
}
