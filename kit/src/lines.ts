/** The requests of version 1 of the bridge, and blocking access to the pipes that carry them. */

import { readSync, writeSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import type { Address, LeaseAnswer, Work } from "./types.js";

export const VERSION: number = 1;

export type Values = Record<string, unknown>;

export interface At {
  node: Address;
  now_us: number;
  wall_us: number;
}

export interface Start extends At {
  type: "start";
  incarnation: string;
  seeds: Address[];
  founding: "never" | "alone" | "agreed";
  roles: string[];
  work: Work;
  generation: number;
  random_seed: string;
  settings: Values;
}

export interface DiskAnswer {
  request: number;
  outcome: "done" | "read" | "full";
  hex?: string;
}

export type Step = At &
  (
    | { type: "tick" }
    | { type: "message"; from: Address; body: unknown }
    | { type: "disconnected"; peer: Address }
    | { type: "leave" }
    | { type: "down"; member: Address }
    | { type: "recover"; generation: number }
    | { type: "released"; item: number }
    | ({ type: "lease" } & LeaseAnswer)
    | ({ type: "disk" } & DiskAnswer)
    | { type: "command"; command: number; name: string; data: unknown }
  );

export type Request = { id: number } & (
  | { type: "hello" }
  | { type: "configure"; settings: Values }
  | { type: "reset"; logs?: boolean }
  | Start
  | Step
);

const chunk: Buffer = Buffer.alloc(1 << 16);
const decoder: StringDecoder = new StringDecoder();
let unread: string = "";

/** `undefined` at the end of the input. Streams would cost several turns of the event loop for each step. */
export function readRequest(): Request | undefined {
  let end = unread.indexOf("\n");
  while (end < 0) {
    const count = retry(() => readSync(0, chunk, 0, chunk.length, null));
    if (count === 0) return undefined;
    unread += decoder.write(chunk.subarray(0, count));
    end = unread.indexOf("\n");
  }
  const line = unread.slice(0, end);
  unread = unread.slice(end + 1);
  return JSON.parse(line) as Request;
}

export function writeLine(line: string): void {
  const text = `${line}\n`;
  let done = retry(() => writeSync(1, text));
  if (done === Buffer.byteLength(text)) return;
  const bytes = Buffer.from(text);
  while (done < bytes.length) done += retry(() => writeSync(1, bytes, done));
}

/** Node makes a pipe non-blocking as soon as any code touches `process.stdin` or `process.stdout`. */
function retry(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.05);
    }
  }
}
