// Audits pages on a desktop in the light theme and on a phone in the dark. Usage: browser_tour.mjs ORIGIN PATH…
import { visitor, withBrowser } from "./browser.mjs";

const [origin, ...paths] = process.argv.slice(2);

await withBrowser(async (browser) => {
  for (const [width, theme] of [[1440, "light"], [390, "dark"]]) {
    const { open } = await visitor(browser, origin, { width, theme });
    for (const address of paths) {
      await open(address).catch((fault) => {
        console.error(fault.message);
        process.exitCode = 1;
      });
    }
  }
});
