import { serve, setting } from "../src/index.js";
import {
  DOWN_AFTER_MS,
  HEARTBEAT_MS,
  type Message,
  RollCall,
  type Settings,
  UNREACHABLE_AFTER_MS,
} from "./roll-call.js";

serve<Message, Settings>({
  name: "roll-call",
  about: "Everyone beats to everyone, and a leaver says goodbye.",
  settings: { ackLeave: setting.boolean(false, "Repeat the goodbye until each peer acknowledges it.") },
  marks: ["goodbye-repeated"],
  capabilities: () => ({
    gracefulLeave: true,
    incarnations: true,
    heartbeatMs: HEARTBEAT_MS,
    unreachableAfterMs: UNREACHABLE_AFTER_MS,
    downAfterMs: DOWN_AFTER_MS,
  }),
  start: (host) => new RollCall(host),
});
