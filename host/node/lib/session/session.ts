/** What a host and its scopes share, and the way in which each of them makes requests. */

import { addAbortListener } from "node:events";

import { Connection } from "../bridge/connection.js";
import { refuseOthers } from "../bridge/names.js";
import { JournalError } from "../errors.js";
import type { Approver, HostOptions, WatchOptions } from "../options.js";
import { Attendant, currentJob } from "./attendant.js";
import { Callbacks } from "./callbacks.js";
import { cancelOnSignal, pendingExit } from "./signals.js";

/** Frees in the core what JavaScript no longer refers to. */
const whenCollected = new FinalizationRegistry<() => void>((free) => {
  free();
});

/** These closures are made here, where they cannot capture the object whose end they wait for. */
const closer = (connection: Connection) => () => void connection.close();
const releaser = (connection: Connection, id: number) => () => {
  connection.release(id);
};

/** A scope or a checked plan, which the core keeps for as long as this object lives. */
export interface Handle {
  readonly id: number;
  readonly connection: Connection;
}

export class Session {
  readonly connection = new Connection();
  readonly callbacks: Callbacks;
  readonly handlesSignals: boolean;
  /** Keeps a host and its handles from being collected in the middle of a request. */
  static readonly #inUse = new Set<object>();

  constructor(options: HostOptions) {
    whenCollected.register(this, closer(this.connection));
    this.callbacks = new Callbacks(options);
    this.handlesSignals = options.handleSignals ?? true;
  }

  /** Makes a request that runs no steps. */
  async ask(method: string, params: object = {}): Promise<unknown> {
    return this.hold(this.connection.request(method, params).result);
  }

  /** Makes a request whose id then names something. */
  async make(method: string, params: object): Promise<{ handle: Handle; value: unknown }> {
    const { connection } = this;
    const { id, result } = connection.request(method, params);
    const value = await this.hold(result);
    const handle = { id, connection };
    whenCollected.register(handle, releaser(connection, id));
    return { handle, value };
  }

  async hold<T>(work: Promise<T>, ...others: unknown[]): Promise<T> {
    const held = [this, others];
    Session.#inUse.add(held);
    try {
      return await work;
    } finally {
      Session.#inUse.delete(held);
    }
  }
}

/** What a run needs beyond the user's options. */
export interface Following {
  /** A checked plan that the request names. */
  plan?: Handle | undefined;
  onStart?: (runId: string, cancel: () => void) => void;
}

/** The host, or one of its scopes. */
export class View {
  readonly session: Session;
  readonly #scope: Handle | undefined;
  readonly #approve: Approver | undefined;

  constructor(session: Session, scope?: Handle, approve?: Approver) {
    this.session = session;
    this.#scope = scope;
    this.#approve = approve;
  }

  ask(method: string, params: object = {}): Promise<unknown> {
    return this.session.hold(this.session.ask(method, { ...params, scope: this.#scope?.id }), this);
  }

  make(method: string, params: object): Promise<{ handle: Handle; value: unknown }> {
    return this.session.hold(this.session.make(method, { ...params, scope: this.#scope?.id }), this);
  }

  /** Makes a request that runs steps, and attends to its run until that has ended. */
  async follow(method: string, params: object, options: WatchOptions, following: Following = {}): Promise<unknown> {
    const { signal, onEvent, ask, stepOutputs, ...others } = options;
    refuseOthers("a run", others);
    if (signal !== undefined && typeof signal.aborted !== "boolean") throw new TypeError("`signal` is no AbortSignal");
    const { connection, callbacks, handlesSignals } = this.session;
    const faults: unknown[] = [];
    const onFault = (thrown: unknown) => {
      faults.push(thrown);
      request.cancel();
    };
    const onStart = (runId: string) => following.onStart?.(runId, request.cancel);
    const attendance = { ...options, approve: this.#approve, onStart, onFault };
    const attendant = new Attendant(connection, callbacks, attendance);
    const caller = currentJob.getStore();
    // A run that a hook starts is part of the cleanup that a signal waits for.
    const heedsSignals = handlesSignals && !caller?.isHook;
    const exit = heedsSignals ? pendingExit() : undefined;
    if (exit) await exit;
    // A cancel that followed the request would race with the run's first write.
    if (signal?.aborted) return neverBegun(method);
    const all = {
      ...params,
      scope: this.#scope?.id,
      within: caller?.connection === connection ? caller.ticket : undefined,
      events: onEvent !== undefined,
      ask: ask !== undefined,
      step_outputs: stepOutputs,
    };
    const request = connection.request(method, all, attendant);
    const aborting = signal && addAbortListener(signal, request.cancel);
    const ended = heedsSignals ? cancelOnSignal(request.cancel) : undefined;
    try {
      const result = await this.session.hold(request.result, this, following);
      await attendant.eventsPassed;
      if (faults.length > 0) throw faults[0];
      return result;
    } finally {
      aborting?.[Symbol.dispose]();
      await ended?.();
    }
  }
}

/** The result of a request that was cancelled before it was made. */
function neverBegun(method: string): object {
  const error = { code: "cancelled", message: "the run was cancelled" };
  const report = { run_id: "0".repeat(16), status: "cancelled", outputs: {}, error, pending: [], diagnostics: [] };
  if (method === "run_for_model") return { ...report, writes: {} };
  if (method === "run") return { ...report, error: { source: "host", ...error }, steps: [], cleanups: [] };
  throw new JournalError("it was cancelled before it began, and the run is as it was");
}
