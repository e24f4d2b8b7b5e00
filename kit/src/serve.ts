import type { Job } from "./event-loop.js";
import { installGlobals } from "./globals/index.js";
import { stderr } from "./globals/output.js";
import { current, VirtualHost } from "./host.js";
import { type Request, readRequest, type Start, type Step, type Values, VERSION, writeLine } from "./lines.js";
import { drainAfterError, runAndDrain } from "./promises.js";
import { Referee } from "./referee.js";
import type { Setting } from "./setting.js";
import type { Address, Handlers, Protocol } from "./types.js";

/** Serves `protocol` to `quorate --protocol exec:…` on standard input and output, and exits when the input ends. */
export function serve<Message, Settings = object>(protocol: Protocol<Message, Settings>): void {
  installGlobals();
  process.on("uncaughtException", fail).on("unhandledRejection", fail);
  const server = new Server(protocol, (answer) => {
    writeLine(answer);
    takeRequest();
  });
  const takeRequest = (): void => server.take(readRequest() ?? process.exit(0));
  // Later, so that what the program queued as it loaded runs before the first step.
  setImmediate(takeRequest);
}

/** An error in a step is a finding about the protocol. Any other ends the program. */
function fail(error: unknown): void {
  drainAfterError();
  if (current?.hasExited) return;
  stderr.error(error);
  if (!current) process.exit(1);
  // Only the file's name, since Quorate's output holds no paths.
  const place = error instanceof Error ? /^\s+at .*?([^/\\(\s]+:\d+):\d+\)?$/m.exec(error.stack ?? "")?.[1] : undefined;
  current.panic ??= place ? `${error} (${place})` : String(error);
}

class Server<Message, Settings> {
  private readonly processes: Map<Address, [VirtualHost<Message, Settings>, Handlers<Message>]> = new Map();
  private readonly settings: [string, Setting<unknown>][];
  private isWatched: boolean = false;
  private referee: Referee = new Referee();

  constructor(
    private readonly protocol: Protocol<Message, Settings>,
    private readonly answer: (line: string) => void,
  ) {
    this.settings = Object.entries(protocol.settings ?? {});
  }

  take(request: Request): void {
    const reply = (fields: object): void =>
      void setImmediate(this.answer, JSON.stringify({ id: request.id, ...fields }));
    switch (request.type) {
      case "hello": {
        const { name, about, marks, messageTypes, events } = this.protocol;
        const invariants = this.protocol.invariants?.map(({ name, about }) => ({ name, about }));
        const settings = this.settings.map(([key, { declaration }]) => ({ name: hyphenate(key), ...declaration }));
        reply({ version: VERSION, name, about, settings, marks, message_types: messageTypes, events, invariants });
        break;
      }
      case "configure":
        reply(this.configure(this.read(request.settings)));
        break;
      case "reset":
        this.processes.clear();
        this.isWatched = request.logs ?? false;
        this.protocol.reset?.();
        this.referee = new Referee(this.protocol.invariants);
        reply({});
        break;
      case "start":
        this.start(request.id, request);
        break;
      default:
        this.step(request.id, request);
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

  private start(id: number, start: Start): void {
    const host = new VirtualHost<Message, Settings>(start, this.read(start.settings), this.isWatched, this.referee);
    host.beginStep(start);
    host.show({ type: "start", by: host.self });
    const begin: Job = () => this.processes.set(start.node, [host, this.protocol.start(host)]);
    this.run(id, host, host.loop.jobs(begin));
  }

  private step(id: number, step: Step): void {
    const found = this.processes.get(step.node);
    if (!found) throw new Error(`${step.node} has not started`);
    const [host, handlers] = found;
    host.beginStep(step);
    const input: Job = () => deliver(step, host, handlers);
    this.run(id, host, host.loop.jobs(step.type === "tick" ? undefined : input));
  }

  /** Runs each job with all its promises. What a job returns is not awaited, since it may wait for a later step. */
  private run(id: number, host: VirtualHost<Message, Settings>, jobs: Iterator<Job, undefined>): void {
    const take = (): Job | undefined => (host.stopped || host.panic !== undefined ? undefined : jobs.next().value);
    const runFrom = (job: Job | undefined): void =>
      runAndDrain(
        () => job && attempt(job),
        () => {
          const next = take();
          if (next) runFrom(next);
          else this.answer(host.endStep(id));
        },
      );
    runFrom(take());
  }
}

function attempt(job: Job): void {
  try {
    job();
  } catch (error) {
    fail(error);
  }
}

function deliver<Message>(step: Step, host: VirtualHost<Message, unknown>, handlers: Handlers<Message>): unknown {
  const refuse = (): void => host.refuse("unsupported");
  switch (step.type) {
    case "message":
      return handlers.onMessage(step.from, step.body as Message);
    case "disconnected":
      return handlers.onDisconnected?.(step.peer);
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
    case "disk":
      return host.disk.settle(step);
    case "command": {
      const command = { id: step.command, name: step.name, data: step.data };
      host.show({ type: "command", by: host.self, ...command });
      return handlers.onCommand ? handlers.onCommand(command) : refuse();
    }
  }
}

function hyphenate(camelCase: string): string {
  return camelCase.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
