import { Clock } from "./clock.js";
import { VirtualDisk } from "./disk.js";
import { EventLoop } from "./event-loop.js";
import type { At, Start } from "./lines.js";
import { Random } from "./random.js";
import type { Referee } from "./referee.js";
import { Timeout } from "./timers.js";
import type { Address, Host, Kind, Member, Observation, Refusal, Status, StopReason, Work } from "./types.js";

/** The process whose step is running. Only one runs at a time, which is how the globals know whose they are. */
export let current: VirtualHost<unknown, unknown> | undefined;

export class VirtualHost<Message, Settings> implements Host<Message, Settings> {
  readonly self: Required<Member>;
  readonly seeds: readonly Address[];
  readonly founding: Start["founding"];
  readonly roles: readonly string[];
  readonly work: Work;
  readonly generation: number;
  readonly random = (): number => this.generator.next();
  readonly disk: VirtualDisk = new VirtualDisk((effect) => this.emit(effect));
  readonly clock: Clock;
  readonly loop: EventLoop;
  /** Why the process failed, if it did. */
  panic: string | undefined;
  stopped: boolean = false;
  hasExited: boolean = false;
  private readonly generator: Random;
  private leaseRequests: number = 0;
  /** As JSON, so that later changes to a message cannot reach it. */
  private effects: string[] = [];

  constructor(
    start: Start,
    readonly settings: Settings,
    private readonly isWatched: boolean,
    private readonly referee: Referee,
  ) {
    this.self = { address: start.node, incarnation: start.incarnation };
    this.seeds = start.seeds;
    this.founding = start.founding;
    this.roles = start.roles;
    this.work = start.work;
    this.generation = start.generation;
    this.generator = new Random(start.random_seed);
    this.clock = new Clock(start);
    this.loop = new EventLoop(this.clock);
  }

  beginStep(at: At): void {
    this.clock.set(at);
    current = this;
  }

  /** The answer to the request `id`. */
  endStep(id: number): string {
    current = undefined;
    const effects = this.effects.join();
    this.effects = [];
    if (this.panic !== undefined) return `{"id":${id},"effects":[${effects}],"panic":${jsonText(this.panic)}}`;
    return `{"id":${id},"effects":[${effects}],"next_tick_us":${this.loop.nextTickUs()}}`;
  }

  /** An exit is a failure, unless the process has said why it stops. */
  exit(how: string): void {
    if (!this.stopped) this.panic ??= how;
    this.hasExited = true;
  }

  /** Runs `print` only in a run that someone watches. It may call the protocol's `toString`s, so it leaves no mark. */
  watch(print: () => void): void {
    if (!this.isWatched) return;
    const [generator, clock] = [{ ...this.generator }, { ...this.clock }];
    try {
      print();
    } catch (error) {
      this.log(() => `(this line could not be formatted: ${error instanceof Error ? error.message : "it threw"})`);
    }
    Object.assign(this.generator, generator);
    Object.assign(this.clock, clock);
  }

  log(text: () => string): void {
    if (this.isWatched) this.effects.push(`{"type":"log","text":${jsonText(text().replace(/\n$/, ""))}}`);
  }

  private emit(effect: object): void {
    if (current !== this) {
      // Thrown, it would count against whichever process happens to be running.
      current = undefined;
      console.error(
        new Error(`${this.self.address} acted outside its own step: it waits for real I/O or shares state`),
      );
      process.exit(1);
    }
    this.effects.push(JSON.stringify(effect));
  }

  /** Shows the invariants something that this process did. */
  show(observation: Observation): void {
    this.judge(() => this.referee.see(observation));
  }

  /** What a process does after its stop never happened. */
  private judge(violations: () => object[]): void {
    if (this.stopped || this.hasExited) return;
    for (const violation of violations()) this.emit({ type: "violation", ...violation });
  }

  now(): number {
    return (this.clock.readUs() - this.clock.startedUs) / 1000;
  }

  wallNow(): number {
    return Math.floor(this.clock.readWallUs() / 1000);
  }

  setTimeout(callback: () => unknown, ms: number): Timeout {
    return new Timeout(this.loop, callback, ms, [], false);
  }

  setInterval(callback: () => unknown, ms: number): Timeout {
    return new Timeout(this.loop, callback, ms, [], true);
  }

  send(to: Address, kind: Kind, message: Message, messageType?: string): void {
    this.emit({ type: "send", to, kind, message_type: messageType, body: message ?? null });
  }

  reportMember({ address, incarnation }: Member, status: Status): void {
    this.emit({ type: "member", member: address, incarnation, status });
  }

  reportReachable({ address, incarnation }: Member, reachable: boolean): void {
    this.emit({ type: "reachability", member: address, incarnation, reachable });
  }

  reportLeader(leader: Member | null): void {
    this.emit({ type: "leader", member: leader?.address ?? null, incarnation: leader?.incarnation });
  }

  reportPromotion({ address, incarnation }: Member, decision?: number): void {
    this.emit({ type: "promote", member: address, incarnation, decision });
  }

  /** `digest` is a hash of the view's content, as up to 16 hexadecimal digits. */
  reportView(number: number, digest: string): void {
    this.emit({ type: "view", number, digest });
  }

  reportEvent(name: string, data: unknown = null): void {
    this.emit({ type: "event", name, data });
    this.show({ type: "event", by: this.self, name, data });
  }

  answer(id: number, data: unknown = null): void {
    this.emit({ type: "answer", command: id, data });
    this.judge(() => this.referee.seeAnswer(this.self, id, data));
  }

  acquire(item: number, fence?: string): void {
    this.emit({ type: "acquire", item, fence });
  }

  release(item: number): void {
    this.emit({ type: "release", item });
  }

  revoke(item: number): void {
    this.emit({ type: "revoke", item });
  }

  acquireLease(item: number | null, ms: number): number {
    this.emit({ type: "acquire-lease", request: ++this.leaseRequests, item, for_us: ms * 1000 });
    return this.leaseRequests;
  }

  releaseLease(item: number | null): number {
    this.emit({ type: "release-lease", request: ++this.leaseRequests, item });
    return this.leaseRequests;
  }

  refuse(reason: Refusal): void {
    this.emit({ type: "refused", reason });
  }

  mark(name: string): void {
    this.emit({ type: "mark", name });
  }

  stop(reason: StopReason, detail?: string): void {
    this.emit({ type: "stop", reason, detail });
    this.stopped = true;
  }
}

/** Half of a surrogate pair, as `slice` can leave, has no UTF-8, and Quorate would refuse the line. */
function jsonText(text: string): string {
  return JSON.stringify(Buffer.from(text).toString());
}
