// The package's speed in Chromium and in Node, beside the `plate` command:  bench.js PLATE PHOTO...
// Each time is the median over the photos, and then over the rounds, which take turns.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as plate from "plate-reader";
import { inChromium } from "./test/tools.js";

const ROUNDS = 7;
const [command, ...photos] = process.argv.slice(2);
const median = values => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Times whole calls, with the copy into WebAssembly's memory and the parsing of the record. */
function timeCalls(reader, files, frames) {
  const time = picture => {
    const start = performance.now();
    const { read_ms } = reader.read(picture);
    return [performance.now() - start, read_ms];
  };
  const fromFiles = files.map(time);
  return { file: fromFiles.map(([call]) => call), planes: fromFiles.map(([, read]) => read), rgba: frames.map(frame => time(frame)[0]) };
}

function timeCommand() {
  const { stdout } = spawnSync(command, ["read", "--jobs", "1", "--format", "jsonl", ...photos], { encoding: "utf8", maxBuffer: 1 << 28 });
  const records = stdout.trim().split("\n").map(line => JSON.parse(line));
  return { file: records.map(record => record.decode_ms + record.read_ms), planes: records.map(record => record.read_ms), rgba: [] };
}

async function loadInPage(count) {
  const blobs = await Promise.all(Array.from({ length: count }, async (_, index) => (await fetch(`/${index}`)).blob()));
  globalThis.files = await Promise.all(blobs.map(blob => blob.arrayBuffer()));
  globalThis.frames = [];
  for (const blob of blobs) {
    const photo = await createImageBitmap(blob);
    const context = new OffscreenCanvas(photo.width, photo.height).getContext("2d", { willReadFrequently: true });
    context.drawImage(photo, 0, 0);
    globalThis.frames.push(context.getImageData(0, 0, photo.width, photo.height));
  }
  globalThis.reader = new plate.Reader();
}

const reader = new plate.Reader();
const files = photos.map(photo => readFileSync(photo));
const rounds = await inChromium(fileURLToPath(new URL(".", import.meta.url)), photos, async page => {
  await page.evaluate(loadInPage, photos.length);
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const Chromium = await page.evaluate(`(${timeCalls})(reader, files, frames)`);
    rounds.push({ Native: timeCommand(), Chromium, Node: timeCalls(reader, files, []) });
  }
  return rounds;
});

const time = (host, input) => median(rounds.map(round => median(round[host][input])));
console.log(`| ${photos.length} photos, in ms | JPEG to text | YUV planes to text | Over native | RGBA to text, with its copy |\n|---|--:|--:|--:|--:|`);
for (const host of Object.keys(rounds[0])) {
  const cells = [time(host, "file"), time(host, "planes"), time(host, "planes") / time("Native", "planes"), time(host, "rgba")];
  console.log(`| ${host} | ${cells.map(cell => cell?.toFixed(2) ?? "").join(" | ")} |`);
}
