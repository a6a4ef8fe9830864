// The entry for browsers, which fetches the WebAssembly from beside it.

import init from "./native.js";

await init();

export * from "./api.js";
