/** `fetch`, with what the engine's lacks: redirects, compression, and failures that a plan can retry. */

import { Failure } from "./failure.ts";
import { log, requireCall } from "./host.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization", "x-api-key"];
const IDEMPOTENT_METHODS = ["DELETE", "GET", "HEAD", "OPTIONS", "PUT", "TRACE"];
const IDEMPOTENCY_KEYS = ["idempotency-key", "x-idempotency-key"];
const NOT_REPEATED = ". The request may have had its effect, so it is not retried without an `Idempotency-Key` header";
/** How many characters of the body an `http-status` failure carries. */
const EXCERPT = 4096;
const send = globalThis.fetch.bind(globalThis);
/** The responses to requests that must not be sent again. */
const unrepeatable = new WeakSet<Response>();

/**
 * Fails with `http-status` from 400 up.
 * 408, 429 and 5xx are retryable, after any `Retry-After`, if the request is safe to repeat.
 */
export async function ensureOk(pending: Response | Promise<Response>): Promise<Response> {
  const response = await pending;
  const { status, url } = response;
  if (status < 400) return response;
  const temporary = status === 408 || status === 429 || status >= 500;
  const retryable = temporary && !unrepeatable.has(response);
  const note = temporary && !retryable ? NOT_REPEATED : "";
  throw new Failure("http-status", `${url} answered with status ${String(status)}${note}`, {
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

/**
 * Follows up to ten redirects. Each needs a grant of its own, and credentials never go to another origin.
 * If a write is answered with 303 and what that points to cannot be fetched, the 303 is the response.
 * Unpacks gzip and deflate, unless you set `Accept-Encoding`.
 *
 * A failure is retryable only if the request is safe to repeat: its method is idempotent, or it has an
 * `Idempotency-Key` header. The engine does not tell whether a request that failed had arrived.
 */
export async function fetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  requireCall("fetch()");
  const url = address(input instanceof Request ? input.url : input);
  const request = new Request(input instanceof Request ? input : url.href, init);
  const repeatable =
    IDEMPOTENT_METHODS.includes(request.method) || IDEMPOTENCY_KEYS.some((name) => request.headers.get(name));
  const write: Write = {};
  let response: Response;
  try {
    response = await followRedirects(request, init?.redirect, write);
    if (write.seeOther !== undefined) await ensureOk(response);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (write.seeOther === undefined) {
      if (repeatable || !error.retryable) throw error;
      throw new Failure(error.code, error.message + NOT_REPEATED, { details: error.details });
    }
    log.warn(`the request succeeded with status 303, but its result was not fetched: ${error.message}`);
    response = write.seeOther;
  }
  if (!request.headers.has("accept-encoding")) response = unpacked(response);
  if (!repeatable) unrepeatable.add(response);
  return response;
}

interface Write {
  /** The 303 with which a server said that it is done. */
  seeOther?: Response;
}

async function followRedirects(request: Request, mode: RequestInit["redirect"], write: Write): Promise<Response> {
  let url = address(request.url);
  const headers = new Map([["user-agent", "planhost"], ...request.headers]);
  let { method } = request;
  let body = request.body === null ? null : await request.arrayBuffer();

  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await exchange(url.href, { method, headers: [...headers], body });
    const { status } = response;
    const location = response.headers.get("location");
    if (!REDIRECTS.includes(status) || location === null || mode === "manual") return response;
    if (mode === "error") break;
    if (status === 303 && method !== "GET" && method !== "HEAD") write.seeOther = response;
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

function unpacked(response: Response): Response {
  const { body, status, url } = response;
  const format = response.headers.get("content-encoding")?.trim().toLowerCase().replace("x-gzip", "gzip");
  if (body === null || (format !== "gzip" && format !== "deflate")) return response;
  const headers = [...response.headers].filter(([name]) => name !== "content-encoding" && name !== "content-length");
  const plain = new Response(body.pipeThrough(new DecompressionStream(format)), { status, headers });
  return Object.defineProperty(plain, "url", { value: url });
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
