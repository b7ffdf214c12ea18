/** Requests to one host, and the notices and jobs that belong to each. `host/binding/protocol.md` lists them. */

import { setInterval } from "node:timers";

import { Closed, ConfigError, JournalError, PlanhostError, Rejected } from "../errors.js";
import type { Diagnostic, Values } from "../results.js";
import { Channel } from "./channel.js";
import { camel } from "./names.js";

export type Job = { ticket: number; request: number } & (
  | { type: "call"; tool: number; inputs: Values; call_key: string }
  | { type: "hook"; hook: number }
  | { type: "approve"; scope: number | null; call: unknown }
  | { type: "ask"; pending: unknown; own: boolean }
);

export type RunNotice = { request: number } & ({ type: "started"; run_id: string } | { type: "event"; event: unknown });

type Ending = { request: number } & (
  { type: "result"; value: unknown } | { type: "error"; kind: string; message: string; diagnostics?: Diagnostic[] }
);

type Incoming = Job | RunNotice | Ending | { type: "stop"; ticket: number } | { type: "warning"; message: string };

/** Takes what belongs to one request, while it lasts. */
export interface Listener {
  notice(notice: RunNotice): void;
  job(job: Job): void;
}

/** A request under way. */
export interface Request {
  id: number;
  result: Promise<unknown>;
  cancel: () => void;
}

/** The native part keeps no process alive, so this does while any request is under way. */
const keepAlive = setInterval(() => undefined, 2 ** 30).unref();
let requestsUnderWay = 0;

/** The native part refers to this object. So that a forgotten host can be collected, it refers to none while idle. */
export class Connection {
  readonly channel = new Channel((message) => {
    this.#receive(message as Incoming);
  });
  /** What tells each open job to stop, by its ticket. */
  readonly stoppers = new Map<number, () => void>();
  readonly #requests = new Map<number, { end: (ending: Ending) => void; listener: Listener | undefined }>();
  #lastId = 0;
  #closed: Promise<void> | undefined;

  request(method: string, params: object, listener?: Listener): Request {
    if (this.#closed) throw new Closed("the host is closed");
    const id = ++this.#lastId;
    const ended = new Promise<Ending>((end) => this.#requests.set(id, { end, listener }));
    const sent = this.channel.send(["request", id, method, params]);
    const cancel = () => void sent.then(() => this.channel.send(["cancel", id]), ignore);
    return { id, result: this.#resultOf(id, sent, ended), cancel };
  }

  async #resultOf(id: number, sent: Promise<void>, ended: Promise<Ending>): Promise<unknown> {
    if (requestsUnderWay++ === 0) keepAlive.ref();
    try {
      await sent;
      const ending = await ended;
      if (ending.type === "error") throw errorOf(ending);
      return ending.value;
    } finally {
      if (--requestsUnderWay === 0) keepAlive.unref();
      this.#requests.delete(id);
      if (this.#closed && this.#requests.size === 0) this.channel.pipe.end();
    }
  }

  /** Frees the scope or the plan that a request made. */
  release(id: number): void {
    if (!this.#closed) void this.channel.send(["release", id]);
  }

  close(): Promise<void> {
    return (this.#closed ??= this.request("close", {}).result.then(ignore));
  }

  #receive(message: Incoming): void {
    if (message.type === "stop") {
      this.stoppers.get(message.ticket)?.();
      return;
    }
    if (message.type === "warning") {
      process.emitWarning(message.message, "PlanhostWarning");
      return;
    }
    const request = this.#requests.get(message.request);
    if (message.type === "result" || message.type === "error") request?.end(message);
    else if (message.type === "started" || message.type === "event") request?.listener?.notice(message);
    else if (request?.listener) request.listener.job(message);
    else void this.channel.send(["finish", message.ticket, ORPHANED]);
  }
}

/** Ends a job of any type. */
const ORPHANED = { failure: { code: "cancelled", message: "the run has ended" }, refuse: "the run has ended" };

function ignore(): undefined {
  return undefined;
}

function errorOf({ kind, message, diagnostics = [] }: Ending & { type: "error" }): Error {
  switch (kind) {
    case "rejected":
      return new Rejected(message, diagnostics);
    case "usage":
      return new TypeError(message);
    case "config":
      // The core names options in its own spelling.
      return new ConfigError(message.startsWith("option `") ? message.replace(/`\w+`/g, camel) : message);
    case "journal":
      return new JournalError(message);
    case "closed":
      return new Closed(message);
    default:
      return new PlanhostError(message);
  }
}
