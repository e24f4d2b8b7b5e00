/** Standard output is the bridge's. What a step prints becomes its node's log, and the rest goes to standard error. */

import { Console } from "node:console";
import { Writable } from "node:stream";
import { current } from "../host.js";
import { divert, type Running } from "./divert.js";

const writeToStderr = process.stderr.write.bind(process.stderr) as (...args: unknown[]) => boolean;

/** The kit's own words, which reach standard error even during a step. */
export const stderr: Console = printingTo(writeToStderr);

/** Counts, timers and indentation are a process's own. */
const consoles: WeakMap<Running, Console> = new WeakMap();

export function installOutput(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.write = writeToStderr;
    divert(stream, "write", (host, [chunk, ...rest]: [string | Uint8Array, ...unknown[]]) => {
      host.log(() => (typeof chunk === "string" ? chunk : Buffer.from(chunk).toString()));
      const done = rest.at(-1);
      if (typeof done === "function") process.nextTick(done, null);
      return true;
    });
  }
  for (const name of Object.keys(stderr) as (keyof Console)[]) {
    if (typeof stderr[name] !== "function") continue;
    divert(console, name, (host, args) => {
      host.watch(() => Reflect.apply(consoleOf(host)[name], undefined, args));
    });
  }
}

function consoleOf(host: Running): Console {
  const known = consoles.get(host) ?? printingTo((text) => current?.log(() => text));
  consoles.set(host, known);
  return known;
}

/** It hands each text over at once, where a stream would call back later, and perhaps in another's step. */
function printingTo(print: (text: string) => void): Console {
  const stdout = Object.assign(new Writable(), { write: print });
  return new Console({ stdout, ignoreErrors: false, colorMode: false });
}
