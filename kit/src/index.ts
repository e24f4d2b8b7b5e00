export { installGlobals } from "./globals/index.js";
export { serve } from "./serve.js";
export * as setting from "./setting.js";
export type { Timeout as Timer } from "./timers.js";
export type * from "./types.js";
