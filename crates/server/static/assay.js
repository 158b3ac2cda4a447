// Every page works without this file. It runs before the page is drawn, so that a chosen theme does not flash.
"use strict";

const root = document.documentElement;
root.classList.add("has-script");

/** @param {(storage: Storage) => void} use A browser may refuse storage altogether. */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The choice then lasts for this page only.
  }
}

withStorage((storage) => (root.dataset.theme = storage.getItem("theme") ?? "auto"));

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const current = ["dark", "light"].includes(root.dataset.theme ?? "") ? root.dataset.theme : system;
  const next = current === "dark" ? "light" : "dark";
  const theme = next === system ? "auto" : next;
  root.dataset.theme = theme;
  withStorage((storage) => storage.setItem("theme", theme));
}

/** @param {Element} button Beside the text. */
async function copy(button) {
  const text = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // There is no clipboard over plain HTTP.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/** @param {HTMLButtonElement} button In a form with a message to sign. */
async function signWithWallet(button) {
  const { message, signature } = button.form.elements;
  const digits = [...new TextEncoder().encode(message.value)].map((byte) => byte.toString(16).padStart(2, "0"));
  try {
    await window.ethereum.request({ method: "eth_requestAccounts" });
    const params = [`0x${digits.join("")}`, button.dataset.signWith];
    signature.value = await window.ethereum.request({ method: "personal_sign", params });
    button.form.requestSubmit();
  } catch {
    button.textContent = "The wallet did not sign; try again";
  }
}

/**
 * Puts the element `id` of another page in place of this one's.
 * @param {string} address
 * @param {string} id
 * @param {AbortSignal} [signal]
 * @returns {Promise<boolean>} Whether that page could be had.
 */
async function replaceFrom(address, id, signal) {
  const reply = await fetch(address, { signal });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById(id);
  if (!reply.ok || !fresh) return false;
  const old = document.getElementById(id);
  const controls = () => [...old.querySelectorAll("a, button, summary")];
  const focused = controls().find((control) => control === document.activeElement);
  const [position, words] = [controls().indexOf(focused), focused?.textContent];
  old.dataset.live = fresh.dataset.live ?? "";
  old.replaceChildren(...fresh.childNodes);
  // Someone who is tabbing through it keeps their place.
  const sameWords = controls().filter((control) => control.textContent === words);
  (sameWords.find((control) => control === controls()[position]) ?? sameWords[0])?.focus({ preventScroll: true });
  return true;
}

/** @param {HTMLElement} live Its `data-live` is the seconds between updates, for as long as it wants any. */
function keepCurrent(live) {
  if (!live.dataset.live) return;
  setTimeout(async () => {
    const isBeingRead = !getSelection().isCollapsed && live.contains(getSelection().anchorNode);
    if (!document.hidden && !isBeingRead) {
      const isFresh = await replaceFrom(location.href, live.id, AbortSignal.timeout(20_000)).catch(() => false);
      live.classList.toggle("is-stale", !isFresh);
    }
    keepCurrent(live);
  }, live.dataset.live * 1000);
}

/** @param {HTMLFormElement} form Of weights, each with a slider and a number. */
function rerankOnChange(form) {
  let pending = new AbortController();
  form.addEventListener("input", ({ target }) => {
    for (const input of target.parentElement.querySelectorAll("input")) {
      if (input !== target || target.type === "range") input.value = Math.round(target.valueAsNumber) || 0;
    }
  });
  form.addEventListener("change", async () => {
    if (!form.checkValidity()) return;
    pending.abort();
    pending = new AbortController();
    const address = `${location.pathname}?${new URLSearchParams(new FormData(form))}`;
    const isShown = await replaceFrom(address, "reranked", pending.signal).catch(() => null);
    if (isShown) history.replaceState(null, "", address);
    // The whole page says why not.
    if (isShown === false) form.requestSubmit();
  });
}

/** @param {Element} card With a search field, and a list. */
function filterOnInput(card) {
  card.addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    card.querySelector("details").open = card.querySelector("summary").hidden = wanted !== "";
    for (const item of card.querySelectorAll("li")) item.hidden = !item.textContent.toLowerCase().includes(wanted);
  });
}

// A drawing's own titles appear late, and never on a touch screen.
function showValuesAtOnce() {
  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true, ariaHidden: "true" });
  document.body.append(tip);
  const follow = ({ target, clientX, clientY }) => {
    const part = target.closest?.("svg g, .chart rect, .spark");
    const title = part?.querySelector(":scope > title");
    if (title) {
      part.dataset.tip = title.textContent;
      if (part.matches("svg")) part.ariaLabel = title.textContent;
      title.remove();
    }
    tip.textContent = part?.dataset.tip ?? "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.max(4, Math.min(clientX - tip.offsetWidth / 2, root.clientWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${clientY - tip.offsetHeight - 12}px`;
  };
  for (const event of ["pointermove", "pointerdown"]) document.addEventListener(event, follow);
  document.addEventListener("scroll", () => (tip.hidden = true));
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-theme-switch]")) switchTheme();
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-sign-with]")) signWithWallet(button);
});

// A double click must not post twice.
document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  const words = submitter?.textContent;
  form.ariaBusy = "true";
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
  const reset = () => {
    form.ariaBusy = null;
    if (submitter) submitter.textContent = words;
  };
  // Back may bring this very page again, and Stop leaves it in place.
  addEventListener("pagehide", reset, { once: true });
  setTimeout(reset, 10_000);
});

document.addEventListener("change", ({ target }) => {
  const button = target.form?.querySelector("[data-compare]");
  if (button) button.textContent = `Compare ${target.form.querySelectorAll(":checked, [data-ticked]").length || "ticked"}`;
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("[role=search] input");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("[data-reweigh]").forEach(rerankOnChange);
  document.querySelectorAll("[data-filtered]").forEach(filterOnInput);
  for (const button of document.querySelectorAll("[data-sign-with^='0x']")) button.hidden = !window.ethereum;
  // On a narrow screen the tabs scroll, and the current one may be out of sight.
  for (const link of document.querySelectorAll(".tabs [aria-current]")) {
    link.parentElement.scrollLeft = link.offsetLeft - (root.clientWidth - link.offsetWidth) / 2;
  }
  document.querySelectorAll("[data-live]").forEach(keepCurrent);
  showValuesAtOnce();
  // A private page is not stored, so if it answered a form, Back could not show it again without this.
  if (document.querySelector("[action='/sign-out']")) history.replaceState(null, "", location.href);
});
