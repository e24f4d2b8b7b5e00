// What a reader does with a timeline, and sees on it.

/** @typedef {import("playwright-core").Page} Page */

/** In milliseconds. @param {Page} page */
export const now = async (page) => Number(await page.locator("#timeline").getAttribute("aria-valuenow"));
/** @param {Page} page @param {string} selector */
export const text = async (page, selector) => (await page.locator(selector).allTextContents()).join("\n");
/** @param {Page} page @param {string} selector */
export const count = (page, selector) => page.locator(selector).count();

/** @param {Page} page @param {string[]} keys */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** As a link in a ticket would. @param {Page} page @param {number} at @param {number} from @param {number} to */
export const visit = (page, at, from, to) => openLink(page, `at=${at}&from=${from}&to=${to}`);

/** @param {Page} page @param {string} link */
export async function openLink(page, link) {
  const address = page.url().split("#")[0];
  await page.goto("about:blank");
  await page.goto(`${address}#${link}`);
}

/** @param {Page} page @returns {Promise<string[][]>} */
export const matrix = (page) => page.locator("#matrix tr").evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent ?? "")));

/** Whether its middle is in the window, and neither scrolled out of its pane nor covered. @param {Page} page @param {string} selector */
export const isOnScreen = (page, selector) => page.locator(selector).first().evaluate((element) => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
});
