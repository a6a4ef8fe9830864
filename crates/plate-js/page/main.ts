// The page: reads a photo, or follows the plates in front of the camera.

import wasm from "wasm-bytes";
import { adapt } from "../dist/adapt.js";
import { type Plate, Reader, type RefusedPlate, Tracker, type Vehicle } from "../dist/api.js";
import init from "../dist/native.js";
import { words } from "./words.js";

/** Larger photos are shrunk, since a canvas on iOS holds no more than 4096 x 4096 pixels. */
const LONGEST_SIDE = 4096;
/** The vehicles that stay in the list. */
const MOST_VEHICLES = 50;

const input = document.querySelector("input")!;
const canvas = document.querySelector("canvas")!;
const video = document.querySelector("video")!;
const list = document.querySelector("ul")!;
const status = document.querySelector("#status")!;
const chooseButton = document.querySelector<HTMLButtonElement>("#choose")!;
const cameraButton = document.querySelector<HTMLButtonElement>("#camera")!;
const context = canvas.getContext("2d", { willReadFrequently: true })!;

document.documentElement.lang = words.language;
document.title = words.title;
for (const element of document.querySelectorAll<HTMLElement>("[data-word]")) {
  element.textContent = words[element.dataset.word as keyof typeof words] as string;
}

await init({ module_or_path: adapt(wasm) }).catch(error => {
  status.textContent = words.tooOld;
  throw error;
});
const reader = new Reader();
const tracker = new Tracker(reader, { eager: true, refused: true });
let camera: MediaStream | undefined;
let nextFrame = 0;

function capture(source: CanvasImageSource, width: number, height: number): ImageData {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  canvas.width = Math.ceil(width * scale);
  canvas.height = Math.ceil(height * scale);
  // What lies under transparency is invisible to people, so it must not be read.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(source, 0, 0, canvas.width, canvas.height);
  return context.getImageData(0, 0, canvas.width, canvas.height);
}

function item(plate: Plate | RefusedPlate): HTMLLIElement {
  const isRefused = "reason" in plate;
  const heading = document.createElement("b");
  heading.textContent = isRefused ? words.refused : plate.text;
  const item = document.createElement("li");
  item.classList.toggle("refused", isRefused);
  item.append(heading, isRefused ? words.reason(plate) : words.details(plate));
  return item;
}

function outline(plate: Plate | RefusedPlate) {
  context.strokeStyle = "reason" in plate ? "#d97706" : "#1a9c4b";
  context.lineWidth = Math.max(canvas.width, canvas.height) / 200;
  context.beginPath();
  for (const [x, y] of plate.corners) context.lineTo(x, y);
  context.closePath();
  context.stroke();
}

async function readPhoto(file?: File) {
  if (!file) return;
  const photo = await createImageBitmap(file).catch(() => undefined);
  stopCamera();
  list.replaceChildren();
  canvas.hidden = !photo;
  if (!photo) {
    status.textContent = words.noPicture(file.name);
    return;
  }
  const { plates, refused, read_ms } = reader.read(capture(photo, photo.width, photo.height));
  photo.close();
  const found = [...plates, ...refused];
  found.forEach(outline);
  list.append(...found.map(item));
  status.textContent = words.summary(file.name, plates.length, read_ms.toFixed(0));
}

function showVehicle({ plates, refused, crop }: Vehicle) {
  const picture = new Image();
  picture.alt = "";
  picture.src = URL.createObjectURL(new Blob([crop], { type: "image/jpeg" }));
  picture.onload = () => URL.revokeObjectURL(picture.src);
  const shown = item(plates[0] ?? refused[0]);
  shown.prepend(picture);
  list.prepend(shown);
  list.children[MOST_VEHICLES]?.remove();
}

function readFrame(now: number) {
  const frame = capture(video, video.videoWidth, video.videoHeight);
  tracker.update(frame, now / 1000).forEach(showVehicle);
  nextFrame = video.requestVideoFrameCallback(readFrame);
}

async function startCamera() {
  if (!navigator.mediaDevices) {
    status.textContent = words.insecure;
    return;
  }
  cameraButton.disabled = true;
  try {
    const wanted = { facingMode: "environment", width: 1280, height: 720 };
    camera = await navigator.mediaDevices.getUserMedia({ video: wanted });
  } catch (error) {
    status.textContent = (error as Error).name === "NotAllowedError" ? words.forbidden : words.noCamera;
    return;
  } finally {
    cameraButton.disabled = false;
  }
  camera.getTracks()[0].onended = stopCamera;
  list.replaceChildren();
  canvas.hidden = true;
  video.hidden = false;
  video.srcObject = camera;
  cameraButton.textContent = words.stopCamera;
  status.textContent = words.watching;
  nextFrame = video.requestVideoFrameCallback(readFrame);
  await video.play();
}

function stopCamera() {
  if (!camera) return;
  video.cancelVideoFrameCallback(nextFrame);
  for (const track of camera.getTracks()) track.stop();
  camera = undefined;
  video.hidden = true;
  cameraButton.textContent = words.startCamera;
  status.textContent = "";
  tracker.finish().forEach(showVehicle);
}

chooseButton.onclick = () => input.click();
cameraButton.onclick = () => (camera ? stopCamera() : startCamera());
input.onchange = () => {
  readPhoto(input.files?.[0]);
  input.value = "";
};
document.onpaste = event => readPhoto(event.clipboardData?.files[0]);
document.ondragover = event => event.preventDefault();
document.ondrop = event => {
  event.preventDefault();
  readPhoto(event.dataTransfer?.files[0]);
};
chooseButton.disabled = false;
cameraButton.disabled = false;
