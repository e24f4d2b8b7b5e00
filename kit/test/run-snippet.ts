/** Runs the snippet that the argument names under Node alone, or without one serves them all, each on its message. */

import { snippets } from "./snippets.js";

const name: string | undefined = process.argv[2];
if (name) {
  const socket = setInterval(() => {}, 1000);
  // In a callback, as a message's handler is.
  setImmediate(() => snippets[name]?.().then(() => clearInterval(socket)));
} else {
  const { serve } = await import("../src/index.js");
  serve<string>({
    name: "snippets",
    capabilities: () => ({}),
    start: (host) => ({ onMessage: (_, asked) => snippets[asked]?.().then(() => host.stop("left")) }),
  });
}
