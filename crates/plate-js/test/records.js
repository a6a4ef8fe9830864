// Prints a record for each photo, as read by an installed package:  records.js node|chromium FOLDER PHOTO...

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inChromium } from "./tools.js";

const [host, folder, ...photos] = process.argv.slice(2);

async function readInNode() {
  const { Reader } = await import(pathToFileURL(join(folder, "dist/node.js")));
  const reader = new Reader();
  return photos.map(photo => reader.read(readFileSync(photo)));
}

async function readInPage(count) {
  const reader = new plate.Reader();
  const read = async index => reader.read(await (await fetch(`/${index}`)).arrayBuffer());
  return Promise.all(Array.from({ length: count }, (_, index) => read(index)));
}

const records = await (host === "node" ? readInNode() : inChromium(folder, photos, page => page.evaluate(readInPage, photos.length)));
for (const record of records) console.log(JSON.stringify(record));
