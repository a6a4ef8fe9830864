// The package as Node's users see it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Reader, Tracker } from "plate-reader";
import { ffmpeg, fixture } from "./tools.js";

const CAR = "京A12345";
const jpeg = readFileSync(fixture("car.jpg"));
const reader = new Reader();
const { width, height } = reader.read(jpeg);

const texts = ({ plates }) => plates.map(plate => plate.text);
const pixels = (format, filter = "null") =>
  ffmpeg("-i", fixture("car.jpg"), "-vf", filter, "-pix_fmt", format, "-f", "rawvideo", "-");

test("the package has the version of the workspace", () => {
  const read = path => readFileSync(new URL(path, import.meta.url), "utf8");
  assert.equal(JSON.parse(read("../package.json")).version, read("../../../Cargo.toml").match(/^version = "(.*)"/m)[1]);
});

test("every fixture gives its labels", () => {
  const labels = readFileSync(fixture("labels.tsv"), "utf8").split("\n").slice(1, -1).map(line => line.split("\t"));
  for (const file of new Set(labels.map(([file]) => file))) {
    const expected = labels.filter(([other, text]) => other === file && text).map(([, text]) => text);
    assert.deepEqual(texts(reader.read(readFileSync(fixture(file)))).sort(), expected.sort(), file);
  }
});

test("bytes may be any view, or a buffer", () => {
  const padded = Uint8Array.from([0, 0, 0, ...jpeg]);
  assert.deepEqual(texts(reader.read(padded.subarray(3))), [CAR]);
  assert.deepEqual(texts(reader.read(padded.buffer.slice(3))), [CAR]);
});

test("frames are read in every format, with their colour", () => {
  const formats = { rgb: "rgb24", bgr: "bgr24", rgba: "rgba", bgra: "bgra", yuyv: "yuyv422", nv12: "nv12", nv21: "nv21", I420: "yuv420p" };
  for (const [format, name] of Object.entries(formats)) {
    const [{ text, colour }] = reader.read({ data: pixels(name), width, height, format }).plates;
    assert.deepEqual([text, colour], [CAR, "blue"], format);
  }
});

test("a frame has its own stride and turn", () => {
  const data = pixels("gray", "transpose=cclock,pad=iw+8:ih");
  const report = reader.read({ data, width: height, height: width, format: "grey", stride: height + 8, rotate: 90 });
  assert.deepEqual([texts(report), report.width], [[CAR], width]);
});

test("options have the command's names", () => {
  const read = options => new Reader(options).read(jpeg);
  assert.deepEqual(texts(read({ home: ["京A", "沪"], region: [[0, 0], [width, 0], [width, height], [0, height]], rotate: undefined })), [CAR]);
  assert.deepEqual(texts(read({ region: [0, 0, 10, 10] })), []);
  assert.deepEqual(texts(read({ min_width: width })), []);
  assert.equal(read({ threshold: 1 }).refused[0].code, "uncertain");
  const model = readFileSync(new URL("../../plate-pipeline/models/default.model", import.meta.url));
  assert.deepEqual(read({ model }).plates, read({}).plates);
});

test("a tracker gives each vehicle once", () => {
  const frame = { data: new Uint8ClampedArray(pixels("rgba")), width, height };
  const tracker = new Tracker(reader, { patience: 1 });
  for (const time of [1, 1.25, 1.5]) assert.deepEqual(tracker.update(frame, time), []);
  const [vehicle, ...others] = tracker.wait(5);
  assert.deepEqual([texts(vehicle), vehicle.first_s, vehicle.last_s, others], [[CAR], 1, 1.5, []]);
  assert.deepEqual([...vehicle.crop.subarray(0, 2)], [0xff, 0xd8]);
  assert.deepEqual(tracker.finish(), []);
});

test("errors name their cause, and the reader works afterwards", () => {
  const grey = { data: new Uint8Array(64), width: 8, height: 8, format: "grey" };
  const freed = new Reader();
  freed.free();
  for (const [call, name, message] of [
    [() => reader.read(new Uint8Array()), "PictureError", /empty/],
    [() => reader.read(jpeg.subarray(0, 2000)), "PictureError", /truncated/],
    [() => reader.read({ ...grey, height: 9 }), "PictureError", /has 64 bytes/],
    [() => reader.read({ ...grey, width: 2 ** 31, height: 2 ** 31 }), "PictureError", /too large/],
    [() => reader.read({ ...grey, stride: 2 ** 31 }), "PictureError", /has 64 bytes/],
    [() => reader.read({ ...grey, width: 7.5 }), "ArgumentError", /width/],
    [() => reader.read({ ...grey, height: undefined }), "ArgumentError", /height/],
    [() => reader.read({ ...grey, format: "cmyk" }), "ArgumentError", /one of grey/],
    [() => reader.read({ ...grey, rotate: -90 }), "ArgumentError", /rotate/],
    [() => reader.read({ ...grey, data: new Float32Array(64) }), "TypeError", /bytes/],
    [() => reader.read("car.jpg"), "TypeError", /bytes of a file/],
    [() => freed.read(jpeg), "TypeError", /freed/],
    [() => new Reader({ minWidth: 30 }), "ArgumentError", /no option "minWidth"/],
    [() => new Reader({ model: jpeg }), "ModelError", /not a model/],
    [() => new Tracker(reader, { patience: 0 }), "ArgumentError", /patience/],
    [() => new Tracker(reader).update(grey), "ArgumentError", /time/],
  ]) {
    assert.throws(call, { name, message });
  }
  assert.deepEqual(texts(reader.read(jpeg)), [CAR]);
});
