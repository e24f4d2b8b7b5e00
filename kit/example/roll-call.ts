/**
 * A membership protocol written as most are: with `setInterval`, `await` and a clock.
 *
 * Its bug is in `onLeave`. A leaver says goodbye once, so a peer that misses it takes the leave for a failure. The
 * setting `ack-leave` fixes that. It has no leader or work, and a partition splits it.
 */

import { setTimeout as sleep } from "node:timers/promises";
import type { Address, Handlers, Host, Kind, Member } from "../src/index.js";

export const HEARTBEAT_MS: number = 500;
export const UNREACHABLE_AFTER_MS: number = 2000;
export const DOWN_AFTER_MS: number = 5000;
const GOODBYE_EVERY_MS: number = 50;

export interface Settings {
  ackLeave: boolean;
}

type Content =
  | { type: "beat"; peers: Address[] }
  | { type: "goodbye" }
  | { type: "goodbye-ack" }
  | { type: "evicted"; incarnation: string };

export type Message = Content & { sender: string };

interface Peer extends Required<Member> {
  heardAt: number;
  reachable: boolean;
}

const KINDS: Record<Content["type"], Kind> = {
  beat: "heartbeat",
  goodbye: "leave",
  "goodbye-ack": "leave-ack",
  evicted: "gossip",
};

export class RollCall implements Handlers<Message> {
  /** By incarnation, as `gone` and `unaware` are. */
  private readonly peers: Map<string, Peer> = new Map();
  private readonly gone: Set<string> = new Set();
  /** The peers that have not acknowledged our goodbye. */
  private readonly unaware: Set<string> = new Set();
  /** Addresses that others list, to call in the next round. */
  private readonly hints: Set<Address> = new Set();
  private status: "joining" | "up" | "leaving" = "joining";
  private lastRound: number = performance.now();

  constructor(private readonly host: Host<Message, Partial<Settings>>) {
    host.reportMember(host.self, "joining");
    if (host.founding === "alone") this.become("up");
    // A random phase keeps the nodes from beating in step.
    setTimeout(() => setInterval(() => this.round(), HEARTBEAT_MS), Math.random() * HEARTBEAT_MS);
  }

  onMessage(from: Address, message: Message): void {
    switch (message.type) {
      case "beat":
        this.hear({ address: from, incarnation: message.sender }, message.peers);
        break;
      case "goodbye":
        this.remove(message.sender);
        this.send(from, { type: "goodbye-ack" });
        break;
      case "goodbye-ack":
        this.unaware.delete(message.sender);
        break;
      case "evicted":
        if (message.incarnation === this.host.self.incarnation && this.status !== "leaving") this.host.stop("removed");
    }
  }

  async onLeave(): Promise<void> {
    if (this.status === "leaving") return this.host.refuse("in-progress");
    this.become("leaving");
    for (const incarnation of this.peers.keys()) this.unaware.add(incarnation);
    this.sayGoodbye();
    if (this.host.settings.ackLeave) await this.awaitAcknowledgements();
    this.host.reportMember(this.host.self, "removed");
    this.host.stop("left");
  }

  /** It stays for two rounds at least, to hear from any newcomer that has only just listed us. */
  private async awaitAcknowledgements(): Promise<void> {
    const earliest = performance.now() + 2 * HEARTBEAT_MS;
    while (this.unaware.size > 0 || performance.now() < earliest) {
      await sleep(GOODBYE_EVERY_MS);
      if (this.unaware.size > 0) this.host.mark("goodbye-repeated");
      this.sayGoodbye();
    }
  }

  private sayGoodbye(): void {
    for (const peer of this.peers.values()) {
      if (this.unaware.has(peer.incarnation)) this.send(peer.address, { type: "goodbye" });
    }
  }

  private round(): void {
    const now = performance.now();
    const pause = Math.max(0, now - this.lastRound - HEARTBEAT_MS);
    this.lastRound = now;
    for (const peer of this.peers.values()) {
      // Our own pause is not the peer's silence.
      peer.heardAt = Math.min(now, peer.heardAt + pause);
      this.watch(peer, now - peer.heardAt);
    }
    const peers = [...this.peers.values()].map((peer) => peer.address);
    const targets = new Set([...peers, ...this.hints, ...(peers.length > 0 ? [] : this.host.seeds)]);
    targets.delete(this.host.self.address);
    this.hints.clear();
    for (const address of targets) this.send(address, { type: "beat", peers });
  }

  private watch(peer: Peer, silence: number): void {
    if (silence >= DOWN_AFTER_MS) {
      this.host.reportMember(peer, "down");
      this.remove(peer.incarnation);
    } else if (silence >= UNREACHABLE_AFTER_MS && peer.reachable) {
      peer.reachable = false;
      this.host.reportReachable(peer, false);
    }
  }

  private hear(sender: Required<Member>, hints: Address[]): void {
    if (this.gone.has(sender.incarnation)) {
      this.send(sender.address, { type: "evicted", incarnation: sender.incarnation });
      return;
    }
    if (this.status === "joining") this.become("up");
    const peer = this.peers.get(sender.incarnation) ?? this.admit(sender);
    if (!peer.reachable) this.host.reportReachable(peer, true);
    peer.reachable = true;
    peer.heardAt = performance.now();
    for (const address of hints) this.hints.add(address);
  }

  private admit(member: Required<Member>): Peer {
    const peer = { ...member, heardAt: performance.now(), reachable: true };
    this.peers.set(peer.incarnation, peer);
    if (this.status === "leaving") this.unaware.add(peer.incarnation);
    this.host.reportMember(peer, "up");
    return peer;
  }

  private remove(incarnation: string): void {
    const peer = this.peers.get(incarnation);
    if (peer) this.host.reportMember(peer, "removed");
    this.peers.delete(incarnation);
    this.unaware.delete(incarnation);
    this.gone.add(incarnation);
  }

  private become(status: "up" | "leaving"): void {
    this.status = status;
    this.host.reportMember(this.host.self, status);
  }

  private send(to: Address, content: Content): void {
    this.host.send(to, KINDS[content.type], { sender: this.host.self.incarnation, ...content });
  }
}
