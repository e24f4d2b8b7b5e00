export { installGlobals } from "./globals.js";
export { serve } from "./serve.js";
export * as setting from "./setting.js";
export type { Timer } from "./timers.js";
export type * from "./types.js";
