/** The WebAssembly's bytes, which `bundle.js` puts into the page. */
declare module "wasm-bytes" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
