// The entry for browsers, which fetches the WebAssembly from beside it.

import { adapt } from "./adapt.js";
import init from "./native.js";

const response = await fetch(new URL("native_bg.wasm", import.meta.url));
if (!response.ok) throw new Error(`cannot fetch ${response.url}: status ${response.status}`);
await init({ module_or_path: adapt(new Uint8Array(await response.arrayBuffer())) });

export * from "./api.js";
