// Writes the page as one file, with its script and the WebAssembly inside, so that it opens from a disk.

import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const { outputFiles: [script] } = buildSync({
  entryPoints: ["page/main.ts"],
  alias: { "wasm-bytes": "./dist/native_bg.wasm" },
  loader: { ".wasm": "binary" },
  bundle: true,
  format: "esm",
  target: "es2022",
  charset: "utf8",
  write: false,
});
const [before, after] = readFileSync("page/index.html", "utf8").split("/* main.ts */");
writeFileSync(process.argv[2], before + script.text + after);
