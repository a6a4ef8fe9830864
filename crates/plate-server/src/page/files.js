// Files in and out: folders that are chosen or dropped, the server's answers, the list as CSV, the clipboard.

const PICTURE_NAME = /(^|\/)[^./][^/]*\.(jpe?g|jfif|png|webp|bmp|tiff?|gif|heic|heif|avif)$/i;
/** How often a busy server is tried. */
const TRIES = 10;

const byName = (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true });

/** Each photo as its name and its file. A file that was picked by itself counts whatever its name is. */
export function chosen(files) {
  const photos = [...files].map(file => ({ name: file.webkitRelativePath || file.name, file }));
  return photos.filter(({ name, file }) => !file.webkitRelativePath || PICTURE_NAME.test(name)).sort(byName);
}

export async function dropped(transfer) {
  // The items can be asked for only until the first await.
  const items = [...transfer.items].filter(item => item.kind === "file");
  const found = items.map(item => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? walk(entry) : chosen([item.getAsFile()]);
  });
  return (await Promise.all(found)).flat().sort(byName);
}

async function walk(entry) {
  if (entry.isFile) {
    if (!PICTURE_NAME.test(entry.name)) return [];
    const file = await new Promise(resolve => entry.file(resolve, () => resolve(null)));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const entries = [];
  // A folder comes in batches, the last of which is empty.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    entries.push(...batch);
  }
  return (await Promise.all(entries.map(walk))).flat();
}

/** The photo's record, or an object with an `error`. */
export async function read(file, preview) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    return { error: "cannot read the file" };
  }
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(`v1/read?preview=${preview}`, { method: "POST", body: file }).catch(() => null);
    if (!response) return { error: "the server did not answer" };
    if (response.status !== 503 || attempt === TRIES) {
      // A proxy in between may answer with a page of its own.
      return response.json().catch(() => ({ error: `HTTP ${response.status} ${response.statusText}` }));
    }
    await new Promise(resolve => setTimeout(resolve, 1000));
  }
}

export function saveCsv(name, rows) {
  // A spreadsheet would run a cell that begins like a formula, and needs the byte-order mark to see UTF-8.
  const cell = value => `"${String(value ?? "").replace(/^\s*[=+\-@＝＋－＠]/, "'$&").replaceAll('"', '""')}"`;
  const text = `\ufeff${rows.map(row => `${row.map(cell).join()}\r\n`).join("")}`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `navigator.clipboard` is missing where the page comes over plain HTTP from another computer. */
export function copy(text) {
  const fill = event => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  return document.execCommand("copy");
}
