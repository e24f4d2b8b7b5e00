// Writes pages with the real binary, and opens them from disk in headless Chromium, or in the Firefox that FIREFOX names.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const QUORATE = process.env.QUORATE ?? fileURLToPath(new URL("../../target/debug/quorate", import.meta.url));
const CHROMIUM = process.env.CHROMIUM ?? spawnSync("which", ["chromium"], { encoding: "utf8" }).stdout.trim();

export async function launch() {
  const browser = process.env.FIREFOX
    ? await firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX })
    : await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
  const context = await browser.newContext({ offline: true, viewport: { width: 1440, height: 860 } });
  const folder = mkdtempSync(join(tmpdir(), "quorate-pages-"));
  /** @type {string[]} Errors in any page, and anything that one asked a network for. */
  const problems = [];
  context.on("weberror", (error) => problems.push(String(error.error().stack)));
  context.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  context.on("request", (request) => request.url().startsWith("file:") || problems.push(request.url()));
  let pages = 0;

  /** Runs `quorate ARGUMENTS --json --html FILE`. @param {string | string[]} command @param {object} [scenario] For standard input. */
  async function open(command, scenario) {
    const file = join(folder, `${pages++}.html`);
    const options = { input: JSON.stringify(scenario ?? {}), maxBuffer: 1 << 28 };
    const ran = spawnSync(QUORATE, [...(Array.isArray(command) ? command : command.split(" ")), "--json", "--html", file], options);
    assert.ok(ran.status === 0 || ran.status === 1, `${command}: ${ran.stderr ?? ran.error}`);
    const page = await context.newPage();
    await page.goto(pathToFileURL(file).href);
    return { page, result: JSON.parse(String(ran.stdout)), bytes: statSync(file).size };
  }

  async function close() {
    await browser.close();
    rmSync(folder, { recursive: true });
  }

  return { open, close, problems };
}
