import type { Setting } from "./setting.js";
import type { Timeout as Timer } from "./timers.js";

/** A node's name, such as `n3`. */
export type Address = string;

/** One process. Leave `incarnation` out only if the capabilities do not have `incarnations`. */
export interface Member {
  readonly address: Address;
  readonly incarnation?: string;
}

export type Status = "joining" | "weakly-up" | "up" | "leaving" | "exiting" | "down" | "removed";
/** What a message is for. A scenario's `drop` and `delay` select by it. */
export type Kind = "join" | "leave" | "leave-ack" | "work" | "gossip" | "heartbeat";
export type StopReason = "left" | "leave-deadline" | "removed" | "downed" | "refused";
export type Refusal = "unsupported" | "not-a-member" | "unknown-member" | "in-progress" | "quorum-answers";

/** What the protocol offers. What it does not offer is not judged. */
export interface Capabilities {
  leader?: boolean;
  gracefulLeave?: boolean;
  /** It acts on a `founding` of `agreed`, so a hunt also starts all its nodes with one list of seeds. */
  agreedFounding?: boolean;
  work?: boolean;
  /** It moves shards until no member has two more than another. */
  evenShards?: boolean;
  fences?: boolean;
  incarnations?: boolean;
  leaseStore?: boolean;
  /** It uses `host.disk`, so a hunt aims faults there. */
  disk?: boolean;
  /** A restarted process has the incarnation of the last, until the disk is wiped or a process stops by itself. */
  durableMembers?: boolean;
  /** What `onCommand` takes. A hunt draws each one's data from its `samples`, and shrinks it to the first. */
  commands?: { name: string; samples?: unknown[] }[];
  /** With `tcp`, messages arrive once and in order, and are lost only with an `onDisconnected` at both ends. */
  transport?: "udp" | "tcp";
  heartbeatMs?: number;
  unreachableAfterMs?: number;
  downAfterMs?: number;
  leaveDeadlineMs?: number;
  recoveryWaitMs?: number;
  leaseSlackMs?: number;
  phiPauseMs?: number;
  maxDrift?: number;
}

/** Items are numbered from 0, the singletons first. */
export interface Work {
  readonly singletons: number;
  readonly shards: number;
  readonly role: string | null;
}

export interface LeaseAnswer {
  readonly request: number;
  /** `null` is the lease for downing. */
  readonly item: number | null;
  readonly outcome: "granted" | "taken" | "released";
  readonly transitions: number | null;
}

/**
 * The machine's files, which outlive its processes. Requests are served in order. A change is safe once a later `sync`
 * of its file has resolved. A write to a full disk rejects with the `code` `ENOSPC`.
 */
export interface Disk {
  /** A file that was never written is empty. */
  read(file: string): Promise<Buffer>;
  write(file: string, offset: number, bytes: Uint8Array | string): Promise<void>;
  append(file: string, bytes: Uint8Array | string): Promise<void>;
  truncate(file: string, length: number): Promise<void>;
  sync(file: string): Promise<void>;
}

/** One of the protocol's own commands. No other in the run has its `id`. */
export interface Command {
  readonly id: number;
  readonly name: string;
  readonly data: unknown;
}

/** What an invariant sees of the process `by`. An answer has its command's `name`, and that one's data as `asked`. */
export type Observation = { readonly by: Required<Member> } & (
  | { readonly type: "start" }
  | { readonly type: "event"; readonly name: string; readonly data: unknown }
  | ({ readonly type: "command" } & Command)
  | ({ readonly type: "answer"; readonly asked: unknown } & Command)
);

/** Returns a sentence, or throws, if the observation breaks the invariant. */
export type Observe = (observation: Observation) => unknown;

/** A promise of the protocol's own, over all its nodes. */
export interface Invariant {
  name: string;
  about?: string;
  /** Called before each run. Keep what the invariant remembers in what this creates. */
  begin(): Observe;
}

/** All that one simulated process has of the world. Times are milliseconds. */
export interface Host<Message, Settings> {
  readonly self: Required<Member>;
  readonly seeds: readonly Address[];
  readonly founding: "never" | "alone" | "agreed";
  readonly roles: readonly string[];
  readonly work: Work;
  readonly generation: number;
  readonly settings: Settings;
  readonly disk: Disk;

  /** The time since the process started, which `performance.now` also reads. */
  now(): number;
  /** The wall clock, which `Date` also reads. It may jump. */
  wallNow(): number;
  /** From 0 up to 1, as `Math.random` is. */
  random(): number;
  setTimeout(callback: () => unknown, ms: number): Timer;
  setInterval(callback: () => unknown, ms: number): Timer;

  /** `message` becomes JSON at once. Over `udp` it may be lost, repeated or overtaken. `messageType` is one of `messageTypes`. */
  send(to: Address, kind: Kind, message: Message, messageType?: string): void;

  /** The checkers know a view only from these reports, so report every change, the process's own status included. */
  reportMember(member: Member, status: Status): void;
  reportReachable(member: Member, reachable: boolean): void;
  reportLeader(leader: Member | null): void;
  reportPromotion(member: Member, decision?: number): void;
  /** `name` is one of `events`. `data` becomes JSON at once. */
  reportEvent(name: string, data?: unknown): void;
  /** Answers the command `id`, in its step or any later one. */
  answer(id: number, data?: unknown): void;

  acquire(item: number, fence?: string): void;
  /** `onReleased` follows once the application has wound the item down. */
  release(item: number): void;
  revoke(item: number): void;
  /** Both give the number that `onLease` repeats, unless the request or its answer is lost. */
  acquireLease(item: number | null, ms: number): number;
  releaseLease(item: number | null): number;

  refuse(reason: Refusal): void;
  mark(name: string): void;
  /** Ends the process. Its timers never fire again. */
  stop(reason: StopReason, detail?: string): void;
}

/** What a process is told. Each may be `async`, and a command with no handler is refused. */
export interface Handlers<Message> {
  onMessage(from: Address, message: Message): unknown;
  /** A connection to or from `peer` broke or could not be made. The next message opens a new one. */
  onDisconnected?(peer: Address): unknown;
  onLeave?(): unknown;
  onDown?(member: Address): unknown;
  onRecover?(generation: number): unknown;
  onReleased?(item: number): unknown;
  onLease?(answer: LeaseAnswer): unknown;
  onCommand?(command: Command): unknown;
}

export interface Protocol<Message, Settings> {
  /** In lower case with hyphens, as the names of marks are. */
  name: string;
  about?: string;
  /** The key `downAfter` is `down-after` in files and for `--set`. */
  settings?: { [Key in keyof Settings]: Setting<Settings[Key]> };
  marks?: string[];
  /** Its own names for its messages, at which scenarios and hunts can aim a fault. */
  messageTypes?: string[];
  /** What `reportEvent` can report. */
  events?: string[];
  invariants?: Invariant[];
  /** Why these settings do not go together, if they do not. */
  validate?(settings: Settings): { setting: keyof Settings & string; reason: string } | undefined;
  capabilities(settings: Settings): Capabilities;
  /** Starts one process. Keep all of its state in what this creates. */
  start(host: Host<Message, Settings>): Handlers<Message>;
  /** Called before each run, to clear any state that modules keep. */
  reset?(): void;
}
