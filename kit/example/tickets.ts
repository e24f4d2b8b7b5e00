/** Each member hands out numbered tickets, and keeps count on its disk. `roll-call` does the membership. */

import { type Command, type Host, type Invariant, serve, setting } from "../src/index.js";
import {
  DOWN_AFTER_MS,
  HEARTBEAT_MS,
  type Message,
  RollCall,
  type Settings as RollCallSettings,
  UNREACHABLE_AFTER_MS,
} from "./roll-call.js";

interface Settings extends Partial<RollCallSettings> {
  syncFirst: boolean;
}

/** It has a byte for each ticket. */
const STUBS: string = "stubs";

function openDesk(host: Host<Message, Settings>): (command: Command) => Promise<void> {
  const opened = host.disk.read(STUBS).then((stubs) => {
    host.reportEvent("opened", { issued: stubs.length });
    return { issued: stubs.length };
  });
  return async ({ id }) => {
    const desk = await opened;
    try {
      await host.disk.append(STUBS, "x");
    } catch {
      return host.answer(id, null);
    }
    const [ticket, synced] = [++desk.issued, host.disk.sync(STUBS)];
    if (host.settings.syncFirst) await synced;
    host.answer(id, ticket);
  };
}

const noTicketTwice: Invariant = {
  name: "no-ticket-twice",
  about: "No member hands out one ticket twice.",
  begin() {
    const issued = new Set<string>();
    return (seen) => {
      if (seen.type !== "answer" || seen.data === null) return undefined;
      const ticket = `${seen.by.incarnation} ${seen.data}`;
      if (issued.has(ticket)) return `${seen.by.address} handed out ticket ${seen.data} again.`;
      issued.add(ticket);
      return undefined;
    };
  },
};

serve<Message, Settings>({
  name: "tickets",
  about: "Each member hands out numbered tickets.",
  settings: { syncFirst: setting.boolean(true, "Sync the count before the answer.") },
  events: ["opened"],
  invariants: [noTicketTwice],
  capabilities: () => ({
    incarnations: true,
    disk: true,
    durableMembers: true,
    commands: [{ name: "take" }],
    heartbeatMs: HEARTBEAT_MS,
    unreachableAfterMs: UNREACHABLE_AFTER_MS,
    downAfterMs: DOWN_AFTER_MS,
  }),
  start(host) {
    const members = new RollCall(host);
    return { onMessage: (from, message) => members.onMessage(from, message), onCommand: openDesk(host) };
  },
});
