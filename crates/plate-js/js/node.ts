// The entry for Node, which reads the WebAssembly from the file beside it.

import { readFileSync } from "node:fs";
import { adapt } from "./adapt.js";
import { initSync } from "./native.js";

initSync({ module: adapt(readFileSync(new URL("native_bg.wasm", import.meta.url))) });

export * from "./api.js";
