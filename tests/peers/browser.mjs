// A visitor in real Chromium, who fails on any console error, dialog, request to another origin or fault that axe finds.
// With SCREENSHOTS set to a folder, each page that is audited is left there at both widths and in both themes.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

const found = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium")).find(existsSync);
assert(found, "chromium is not on PATH");

export async function withBrowser(work) {
  const browser = await chromium.launch({ executablePath: found, args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"] });
  try {
    await work(browser);
  } finally {
    await browser.close();
  }
}

/** It runs in the page. */
function hasOverlappingCells() {
  const edges = (cell) => cell?.getBoundingClientRect();
  return [...document.querySelectorAll(".board td.state")].some((cell) => {
    return edges(cell.firstElementChild).right > edges(cell.nextElementSibling).left + 1;
  });
}

let pictures = 0;

async function photograph(page, folder) {
  const { pathname, search } = new URL(page.url());
  const name = `${process.pid}-${String(++pictures).padStart(2, "0")}${(pathname + search).replaceAll(/\W+/g, "-").slice(0, 40)}`;
  for (const [width, colorScheme] of [[390, "dark"], [390, "light"], [1440, "dark"], [1440, "light"]]) {
    await page.setViewportSize({ width, height: 900 });
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png`, fullPage: true });
  }
}

export async function visitor(browser, origin, { hasScript = true, width = 1440, theme = "light" } = {}) {
  const viewport = { width, height: 900 };
  const context = await browser.newContext({ baseURL: origin, viewport, colorScheme: theme, javaScriptEnabled: hasScript });
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  context.setDefaultTimeout(60_000);
  const [page, faults] = [await context.newPage(), []];
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      faults.push(`a request left for ${route.request().url()}`);
      return route.abort();
    },
  );
  page.on("console", (message) => {
    // Chromium logs the status of a page that is itself a refusal.
    const isOwnStatus = message.text().includes("responded with a status of 4") && message.location().url === page.url();
    if (message.type() === "error" && !isOwnStatus) faults.push(message.text());
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a dialog said ${dialog.message()}`) && dialog.dismiss());

  async function audit() {
    await page.waitForLoadState();
    if (hasScript) {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      faults.push(...serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`));
      const overflow = await page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth);
      if (await page.evaluate(hasOverlappingCells)) faults.push("cells of a board overlap");
      if (overflow > 0) faults.push(`it is ${overflow} pixels too wide`);
      if (process.env.SCREENSHOTS && width === 1440) await photograph(page, process.env.SCREENSHOTS);
    }
    assert(faults.length === 0, `${page.url()} at ${width} pixels, ${theme}:\n${faults.splice(0).join("\n")}`);
  }

  /** Does something that leads to another page, and audits that. */
  async function follow(action) {
    await Promise.all([page.waitForEvent("load"), action()]);
    await audit();
  }

  const press = (role, name) => follow(() => page.getByRole(role, { name }).first().click());
  const texts = (selector) => page.locator(selector).allTextContents();
  return { page, faults, hasScript, audit, follow, press, texts, open: (address) => follow(() => page.goto(address)) };
}
