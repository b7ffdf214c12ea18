/** What the journal knows of runs. */

import type { Effect, Level, Pending, RunError, Status, StepStatus, Values } from "./results.js";

/** Where a run stands. The process of a `dead` one ended before the run had an outcome. */
export type RunStatus = Status | "running" | "dead";

/** A run's line in the journal's list. */
export interface RunSummary {
  runId: string;
  status: RunStatus;
  /** The plan's name. */
  name: string;
  /** In RFC 3339. */
  startedAt: string;
  /** Once it has ended. */
  durationUs: number | null;
  /** Whether it waits for `journal.recover`. */
  needsRecovery: boolean;
  /** That of the scope that began it. */
  tenant?: string;
}

/** Inputs or outputs, as far as the journal has kept them. */
export interface KeptValues {
  kept: Values;
  tooLarge?: { name: string; summary: string }[];
}

/** A step of a journaled plan. */
export interface StepRecord {
  id: string;
  action: string;
  line?: number;
  effect: Effect;
  /** `null` while a call is open. */
  status: StepStatus | null;
  reason?: string;
  error?: RunError;
  /** Indices into the record's `calls`. */
  calls: number[];
}

/** One attempt at one call. */
export interface CallRecord {
  step: string;
  action: string;
  effect: Effect;
  /** From 1. */
  attempt: number;
  startedUs: number;
  /** `null` if it still goes on, or the process died first. */
  endedUs: number | null;
  fuel: number;
  inputs: KeptValues;
  outputs: KeptValues;
  error?: RunError;
  logs: { atUs: number; level: Level; message: string }[];
}

/** A cleanup hook of a plugin or of the plan. */
export interface HookRecord {
  plugin: string;
  step: string;
  token: string;
  /** Whether it is an undo. */
  onFailure: boolean;
  status: "pending" | "succeeded" | "failed" | "dismissed" | "not_needed";
  error?: RunError;
}

/** All that the journal knows of a run. */
export interface RunRecord extends RunSummary {
  /** The plan's text. */
  plan: string;
  inputs: Values;
  outputs: KeptValues;
  error?: RunError;
  /** What a suspended run waits for. */
  pending: Pending[];
  steps: StepRecord[];
  /** In the order in which they began. */
  calls: CallRecord[];
  cleanups: HookRecord[];
  /** The tools that a host needs to go on with the run. */
  nativeActions: string[];
}
