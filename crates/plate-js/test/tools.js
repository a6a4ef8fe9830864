// What the tests, the records and the benchmark share.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const fixture = name => fileURLToPath(new URL(`../../../fixtures/${name}`, import.meta.url));

export const ffmpeg = (...options) => execFileSync("ffmpeg", ["-v", "error", ...options], { maxBuffer: 1 << 26 });

/** Starts the browser that $CHROMIUM names, or else the `chromium` on the path. */
export function launch(...args) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args });
}

/**
 * Runs `work(page)` in Chromium. The page has the package in `folder` as the global `plate`, and
 * fetches the nth of `photos` as "/n".
 */
export async function inChromium(folder, photos, work) {
  const types = { js: "text/javascript", wasm: "application/wasm" };
  const server = createServer(async (request, response) => {
    const name = basename(request.url);
    const body = await readFile(photos[name] ?? join(folder, "dist", name)).catch(() => "");
    response.writeHead(200, {
      "Content-Type": types[name.split(".").pop()] ?? "text/html",
      // An isolated page has a finer clock.
      "Cross-Origin-Opener-Policy": "same-origin",
      "Cross-Origin-Embedder-Policy": "require-corp",
    });
    response.end(body);
  });
  await new Promise(resolve => server.listen(0, "127.0.0.1", resolve));
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await page.evaluate(async () => void (globalThis.plate = await import("/browser.js")));
    return await work(page);
  } finally {
    await browser.close();
    server.close();
  }
}
