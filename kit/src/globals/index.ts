/** Points the timers, clocks, randomness and output that ordinary code uses at the process whose step is running. */

import { syncBuiltinESMExports } from "node:module";
import { watchPromises } from "../promises.js";
import { installClocks } from "./clocks.js";
import { divert } from "./divert.js";
import { installOutput } from "./output.js";
import { installTimerPromises } from "./timer-promises.js";
import { installTimers } from "./timers.js";

let installed: boolean = false;

/** `serve` calls this. Call it earlier, and then `import()` them, for modules that copy a global as they load. */
export function installGlobals(): void {
  if (installed) return;
  installed = true;
  installTimers();
  installTimerPromises();
  installClocks();
  installOutput();
  watchPromises();
  divert(Math, "random", (host) => host.random());
  // It ends the simulated process only, and the error keeps the caller from going on.
  divert(process, "exit", (host, [code]: [unknown?]) => {
    host.exit(`it called process.exit(${code ?? ""})`);
    throw new Error("the process has exited");
  });
  // Last, so that `import { name }` sees all of the above.
  syncBuiltinESMExports();
}
