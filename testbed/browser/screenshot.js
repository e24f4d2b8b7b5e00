// Takes the picture in the README and docs/timeline.md.
import { launch } from "./support.js";

const session = await launch();
const { page } = await session.open("run dual-leaders --protocol lww");
await page.setViewportSize({ width: 1440, height: 810 });
await page.evaluate(() => (location.hash = "#at=0&from=0&to=20000"));
await page.reload();
await page.locator("#verdicts button", { hasText: "single-promoter" }).dispatchEvent("click");
await page.screenshot({ path: "../../docs/timeline.png" });
await session.close();
