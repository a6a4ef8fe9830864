// The module holds a kernel for relaxed SIMD, which is twice as fast, and one for engines without it.
// Those refuse a module that so much as contains a relaxed instruction, and a second module would
// double the download. So for them each is overwritten by a plain one of the same length and type.

const SIMD_PREFIX = 0xfd;

/** Each relaxed instruction in the module and its plain stand-in, by the two bytes after the prefix. */
const STAND_INS = new Map([
  // `v128.bitselect` for the byte dot product. The module's probe gets a wrong product, and picks the other kernel.
  [0x9302, 0xd200],
  // `f32x4.pmin` and `pmax` for `relaxed_min` and `relaxed_max`, which the compiler uses to clamp. They give the same.
  [0x8d02, 0xea01],
  [0x8e02, 0xeb01],
]);

const HEADER_BYTES = 8;
const CODE_SECTION = 10;

/** Changes the module's bytes in place, if this engine needs it, and returns them. */
export function adapt(module: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  if (WebAssembly.validate(module)) return module;
  const code = codeSection(module);
  for (let at = code.indexOf(SIMD_PREFIX); at >= 0; at = code.indexOf(SIMD_PREFIX, at + 1)) {
    const standIn = STAND_INS.get((code[at + 1] << 8) | code[at + 2]);
    if (standIn) code.set([standIn >> 8, standIn & 255], at + 1);
  }
  return module;
}

/** Each section is its id, its size in LEB128, and its content. */
function codeSection(module: Uint8Array): Uint8Array {
  let at = HEADER_BYTES;
  while (at < module.length) {
    const id = module[at++];
    let size = 0;
    for (let weight = 1, hasMore = true; hasMore; weight *= 128) {
      size += (module[at] & 127) * weight;
      hasMore = module[at++] >= 128;
    }
    if (id === CODE_SECTION) return module.subarray(at, at + size);
    at += size;
  }
  throw new Error("native_bg.wasm is not the reader's WebAssembly module");
}
