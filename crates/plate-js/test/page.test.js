// The page that $PLATE_PAGE names, opened from the disk in Chromium with a car in front of its camera.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Reader } from "plate-reader";
import { ffmpeg, fixture, launch } from "./tools.js";

const scratch = mkdtempSync(join(tmpdir(), "plate-"));
const film = join(scratch, "car.y4m");
ffmpeg("-i", fixture("car.jpg"), "-pix_fmt", "yuv420p", film);
const browser = await launch("--use-fake-device-for-media-stream", `--use-file-for-fake-video-capture=${film}`);
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

const car = readFileSync(fixture("car.jpg"));

/** Opens the page, and fails the test if that raises an error or asks for anything over a network. */
async function open(context, locale, permissions = []) {
  const page = await browser.newPage({ locale, permissions });
  const faults = [];
  page.on("pageerror", error => faults.push(error.message));
  page.on("request", request => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(pathToFileURL(process.env.PLATE_PAGE).href);
  await page.locator("#choose:enabled").waitFor();
  return page;
}

async function choose(page, name, buffer) {
  await page.setInputFiles("input", { name, mimeType: "image/jpeg", buffer });
  await page.getByRole("status").getByText(name).waitFor();
  return page.locator("li").allTextContents();
}

test("a photo is read, and its name stays text", async context => {
  const page = await open(context, "en-GB");
  assert.match((await choose(page, "<i>car<i>.jpg", car)).join("|"), /^京A12345[\d.]+% sure, blue, ordinary$/);
  assert.equal(await page.locator("i").count(), 0);
  assert.deepEqual(await choose(page, "note.jpg", Buffer.from("no picture")), []);
  assert.match(await page.getByRole("status").textContent(), /not a picture/);
});

test("a Chinese user reads Chinese, refusals included", async context => {
  const page = await open(context, "zh-CN");
  assert.match((await choose(page, "车.jpg", car))[0], /^京A12345置信度 [\d.]+%，蓝色，普通$/);
  const [[left], [right]] = new Reader().read(car).plates[0].corners;
  const cut = ffmpeg("-i", fixture("car.jpg"), "-vf", `crop=${Math.round(left + 0.8 * (right - left))}:ih:0:0`, "-f", "mjpeg", "-");
  assert.match((await choose(page, "半.jpg", cut))[0], /^未能识别[^a-z]+$/);
});

test("the camera gives a vehicle once, with its picture", async context => {
  const page = await open(context, "en-GB", ["camera"]);
  await page.getByText("Use the camera").click();
  await page.waitForFunction(() => document.querySelector("li img")?.naturalWidth > 0);
  await page.getByText("Stop the camera").click();
  assert.deepEqual(await page.locator("li b").allTextContents(), ["京A12345"]);
  assert.equal(await page.evaluate(() => document.querySelector("video").srcObject.active), false);
});

test("a camera that cannot be had is explained", async context => {
  const page = await open(context, "zh-CN");
  await page.getByText("打开摄像头").click();
  await page.getByRole("status").getByText("未获得摄像头权限").waitFor();
});
