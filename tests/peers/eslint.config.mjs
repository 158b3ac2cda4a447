import js from "@eslint/js";

const readonly = (names) => Object.fromEntries(names.split(" ").map((name) => [name, "readonly"]));
const inBrowsers = readonly(
  "window document location history navigator localStorage matchMedia getSelection getComputedStyle setTimeout " +
    "addEventListener AbortController AbortSignal DOMParser FormData TextEncoder URLSearchParams",
);

export default [
  js.configs.recommended,
  { languageOptions: { globals: readonly("console fetch process URL") } },
  { files: ["assay.js", "browser*.mjs"], languageOptions: { globals: inBrowsers } },
];
