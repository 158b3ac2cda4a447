// Audits pages on a desktop in the light theme and on a phone in the dark. Usage: browser_tour.mjs ORIGIN PATH…
// With SCREENSHOTS set to a folder it takes both widths in both themes, and leaves a picture of each there.
import { visitor, withBrowser } from "./browser.mjs";

const [origin, ...paths] = process.argv.slice(2);
const folder = process.env.SCREENSHOTS;
const looks = [[1440, "light"], [390, "dark"], ...(folder ? [[1440, "dark"], [390, "light"]] : [])];

await withBrowser(async (browser) => {
  for (const [width, theme] of looks) {
    const { page, open } = await visitor(browser, origin, { width, theme });
    for (const address of paths) {
      await open(address).catch((fault) => {
        console.error(fault.message);
        process.exitCode = 1;
      });
      const name = address.replaceAll(/\W+/g, "-").slice(1, 40) || "home";
      if (folder) await page.screenshot({ path: `${folder}/${name}-${width}-${theme}.png`, fullPage: true });
    }
  }
});
