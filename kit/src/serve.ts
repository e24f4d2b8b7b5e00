import { drainPromises, installGlobals } from "./globals.js";
import { current, VirtualHost } from "./host.js";
import { type Request, readRequests, type Start, type Step, type Values, VERSION, writeLine } from "./lines.js";
import type { Setting } from "./setting.js";
import type { Address, Handlers, Protocol } from "./types.js";

/** Serves `protocol` to `quorate --protocol exec:…` on standard input and output, and exits when the input ends. */
export async function serve<Message, Settings = object>(protocol: Protocol<Message, Settings>): Promise<never> {
  installGlobals();
  process.on("uncaughtException", fail).on("unhandledRejection", fail);
  const server = new Server(protocol);
  for (const request of readRequests()) writeLine(await server.answer(request));
  process.exit(0);
}

/** An error in a step is a finding about the protocol. Any other ends the program. */
function fail(error: unknown): void {
  console.error(error);
  if (!current) process.exit(1);
  // Only the file's name, since Quorate's output holds no paths.
  const place = error instanceof Error ? /^\s+at .*?([^/\\(\s]+:\d+):\d+\)?$/m.exec(error.stack ?? "")?.[1] : undefined;
  current.panic ??= place ? `${error} (${place})` : String(error);
}

class Server<Message, Settings> {
  private readonly processes: Map<Address, [VirtualHost<Message, Settings>, Handlers<Message>]> = new Map();
  private readonly settings: [string, Setting<unknown>][];

  constructor(private readonly protocol: Protocol<Message, Settings>) {
    this.settings = Object.entries(protocol.settings ?? {});
  }

  answer(request: Request): string | Promise<string> {
    const { id } = request;
    switch (request.type) {
      case "hello": {
        const { name, about, marks } = this.protocol;
        const settings = this.settings.map(([key, { declaration }]) => ({ name: hyphenate(key), ...declaration }));
        return JSON.stringify({ id, version: VERSION, name, about, settings, marks });
      }
      case "configure":
        return JSON.stringify({ id, ...this.configure(this.read(request.settings)) });
      case "reset":
        this.processes.clear();
        this.protocol.reset?.();
        return JSON.stringify({ id });
      case "start":
        return this.start(id, request);
      default:
        return this.step(id, request);
    }
  }

  private read(values: Values): Settings {
    return Object.fromEntries(this.settings.map(([key, it]) => [key, it.read(values[hyphenate(key)])])) as Settings;
  }

  private configure(settings: Settings): object {
    const invalid = this.protocol.validate?.(settings);
    if (invalid) return { invalid: { setting: hyphenate(invalid.setting), reason: invalid.reason } };
    const offered = Object.entries(this.protocol.capabilities(settings)).map(([key, value]) => {
      const name = hyphenate(key).replaceAll("-", "_");
      return name.endsWith("_ms") ? [name.replace(/ms$/, "us"), value * 1000] : [name, value];
    });
    return { capabilities: Object.fromEntries(offered) };
  }

  private async start(id: number, start: Start): Promise<string> {
    const host = new VirtualHost<Message, Settings>(start, this.read(start.settings));
    host.beginStep(start);
    await settle(() => this.processes.set(start.node, [host, this.protocol.start(host)]));
    return host.endStep(id);
  }

  private async step(id: number, step: Step): Promise<string> {
    const found = this.processes.get(step.node);
    if (!found) throw new Error(`${step.node} has not started`);
    const [host, handlers] = found;
    host.beginStep(step);
    if (step.type === "tick") {
      for (const timer of host.timers.takeDue()) {
        await settle(timer.callback);
        if (host.stopped || host.panic !== undefined) break;
      }
    } else {
      await settle(() => deliver(step, handlers, () => host.refuse("unsupported")));
    }
    return host.endStep(id);
  }
}

/** What `code` returns is not awaited, since it may be waiting for a timer or a message of a later step. */
function settle(code: () => unknown): Promise<void> {
  try {
    code();
  } catch (error) {
    fail(error);
  }
  return drainPromises();
}

function deliver<Message>(step: Step, handlers: Handlers<Message>, refuse: () => void): unknown {
  switch (step.type) {
    case "message":
      return handlers.onMessage(step.from, step.body as Message);
    case "leave":
      return handlers.onLeave ? handlers.onLeave() : refuse();
    case "down":
      return handlers.onDown ? handlers.onDown(step.member) : refuse();
    case "recover":
      return handlers.onRecover ? handlers.onRecover(step.generation) : refuse();
    case "released":
      return handlers.onReleased?.(step.item);
    case "lease":
      return handlers.onLease?.(step);
  }
}

function hyphenate(camelCase: string): string {
  return camelCase.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
