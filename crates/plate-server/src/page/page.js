// File names and answers are put into the page as text, never as markup.

import { translate } from "./chinese.js";
import { chosen, copy, dropped, read, saveCsv } from "./files.js";

const WORDS = {
  title: ["Licence plate reader", "车牌识别"],
  otherLanguage: ["中文", "English"],
  welcome: [
    "Reads Chinese licence plates. Choose, drop or paste photos or a whole folder. This server reads them and keeps none.",
    "识别照片中的中国车牌。可选择、拖入或粘贴多张照片，也可选择整个文件夹。照片由本服务器识别，不会保存。",
  ],
  photos: ["Choose photos", "选择照片"],
  folder: ["Choose a folder", "选择文件夹"],
  download: ["Download the list", "下载列表"],
  clear: ["Clear", "清空"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  refused: ["Not read", "未能识别"],
  waiting: ["Reading…", "正在识别…"],
  noPhotos: ["There are no photos in it", "其中没有照片"],
  "the server did not answer": ["the server did not answer", "服务器没有响应"],
  columns: [
    ["file", "text", "confidence", "colour", "kind", "refused", "reason", "error"],
    ["文件", "车牌", "置信度", "颜色", "类型", "疑似车牌", "原因", "错误"],
  ],
};
/** How many photos are on their way at once. */
const LANES = 3;
/** The confidence below which a character is underlined. */
const WEAK = 0.9;

const $ = selector => document.querySelector(selector);
let isChinese = (localStorage.language ?? navigator.language).startsWith("zh");
const word = key => WORDS[key]?.[Number(isChinese)] ?? (isChinese ? translate(key) : key);
// Rounded down, so that nothing short of certain shows as 100%.
const percent = chance => `${Math.floor(chance * 1000) / 10}%`;
const platesOf = record => [...(record?.plates ?? []), ...(record?.refused ?? [])];

/** Each has a name, a file, a row in the list and, once it is read, a record. */
let photos = [];
let waiting = [];
let busyLanes = 0;
let selected;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

/** Pointing at a plate's line or at its outline marks both. */
function tie(part, photo, index) {
  const mark = isMarked => {
    const outline = photo === selected ? document.querySelectorAll(".outline")[index] : null;
    for (const each of [outline, photo.row.querySelectorAll(".plate")[index]]) each?.classList.toggle("marked", isMarked);
  };
  return Object.assign(part, { onpointerenter: () => mark(true), onpointerleave: () => mark(false) });
}

function plateLine({ text, confidence, colour, kind, characters, reason }, index) {
  const letters = characters.map(({ char, confidence }) => element(confidence < WEAK ? "u" : "span", { title: percent(confidence) }, char));
  const button = element("button", { className: "copy" }, word("copy"));
  button.onclick = () => {
    button.textContent = word(copy(text) ? "copied" : "copy");
    setTimeout(() => { button.textContent = word("copy"); }, 1500);
  };
  const facts = reason ? [word("refused"), word(reason)] : [percent(confidence), word(colour), word(kind)];
  return element("div", { className: reason ? "plate refused" : "plate" },
    element("span", { className: "number" }, index + 1),
    element("b", {}, ...letters),
    ...(reason ? [] : [button]),
    element("small", {}, facts.join(" · ")));
}

function showRow(photo) {
  const { name, record, row } = photo;
  const lines = platesOf(record).map((plate, index) => tie(plateLine(plate, index), photo, index));
  const note = element("p", { className: record?.error ? "error" : "" }, word(record ? record.error ?? "no plate" : "waiting"));
  row.replaceChildren(element("button", { className: "name" }, name), ...(lines.length ? lines : [note]));
}

/** Draws the photo, turned so that its best plate is upright. */
function showPicture(photo, { preview, width, height }) {
  const plates = platesOf(photo.record);
  const [[x0, y0], [x1, y1]] = plates[0]?.corners ?? [[0, 0], [1, 0]];
  const quarters = Math.round(Math.atan2(y1 - y0, x1 - x0) / (Math.PI / 2));
  const [across, down] = quarters % 2 ? [height, width] : [width, height];
  const { clientWidth, clientHeight } = $("svg");
  const radius = 11 * Math.max(across / clientWidth, down / clientHeight);
  const outline = ({ corners, reason }, index) => tie(shape("g", { class: reason ? "outline refused" : "outline" },
    shape("polygon", { points: corners.join(" ") }),
    shape("g", { transform: `translate(${corners[0]}) rotate(${90 * quarters})` },
      shape("circle", { r: radius }),
      shape("text", { "font-size": 1.3 * radius }, index + 1))), photo, index);
  $("svg").setAttribute("viewBox", `${-across / 2} ${-down / 2} ${across} ${down}`);
  $("svg").setAttribute("aria-label", photo.name);
  $("svg").replaceChildren(shape("g", { transform: `rotate(${-90 * quarters}) translate(${-width / 2} ${-height / 2})` },
    shape("image", { href: preview, width, height, preserveAspectRatio: "none" }),
    ...plates.map(outline)));
}

function showStatus() {
  const done = photos.length - waiting.length - busyLanes;
  $("#status").textContent = photos.length > 1 ? `${Math.max(done, 0)} / ${photos.length}` : "";
  $("#welcome").hidden = photos.length > 0;
  for (const selector of ["main", "#download", "#clear"]) $(selector).hidden = photos.length === 0;
}

function showWords() {
  document.documentElement.lang = isChinese ? "zh-CN" : "en";
  document.title = word("title");
  for (const labelled of document.querySelectorAll("[data-word]")) labelled.textContent = word(labelled.dataset.word);
  photos.forEach(showRow);
}

/** Only the selected photo's picture is fetched, so that thousands of photos take little memory. */
async function readPhoto(photo) {
  const { preview, ...record } = await read(photo.file, photo === selected);
  if (!record.error || !photo.record) photo.record = record;
  showRow(photo);
  if (preview && photo === selected) showPicture(photo, { preview, ...record });
}

function select(photo) {
  selected?.row.setAttribute("aria-current", false);
  selected = photo;
  photo.row.setAttribute("aria-current", true);
  $("svg").replaceChildren();
}

async function runLane() {
  busyLanes++;
  while (waiting.length) {
    await readPhoto(waiting.shift());
    showStatus();
  }
  busyLanes--;
  showStatus();
}

/** New photos go to the top of the list, where they show without scrolling. */
function add(added) {
  if (!added.length) {
    $("#status").textContent = word("noPhotos");
    return;
  }
  const rows = new DocumentFragment();
  for (const photo of added) {
    photo.row = rows.appendChild(element("li", {}));
    photo.row.onclick = () => {
      if (photo === selected) return;
      select(photo);
      readPhoto(photo);
    };
    showRow(photo);
  }
  photos = photos.concat(added);
  waiting = added.concat(waiting);
  $("ol").prepend(rows);
  showStatus();
  $("ol").scrollTop = 0;
  select(added[0]);
  for (let lane = busyLanes; lane < LANES && waiting.length; lane++) runLane();
}

function tableRows({ name, record }) {
  const row = ({ text, confidence, colour, kind, reason }) =>
    reason ? [name, "", "", "", "", text, word(reason), ""] : [name, text, confidence.toFixed(3), word(colour), word(kind), "", "", ""];
  const rows = platesOf(record).map(row);
  const error = record ? record.error : "waiting";
  return rows.length ? rows : [[name, "", "", "", "", "", error ? "" : word("no plate"), error && word(error)]];
}

$("#choosePhotos").onclick = () => $("#photos").click();
$("#chooseFolder").onclick = () => $("#folder").click();
$("#photos").onchange = $("#folder").onchange = ({ target }) => {
  add(chosen(target.files));
  target.value = "";
};
$("#download").onclick = () => saveCsv("plates.csv", [word("columns"), ...photos.flatMap(tableRows)]);
$("#clear").onclick = () => {
  photos = [];
  waiting = [];
  $("ol").replaceChildren();
  showStatus();
};
$("#language").onclick = () => {
  isChinese = !isChinese;
  localStorage.language = isChinese ? "zh" : "en";
  showWords();
};
document.onpaste = event => add(chosen(event.clipboardData.files));
document.ondragover = event => {
  event.preventDefault();
  document.body.className = "dragging";
};
document.ondragleave = () => { document.body.className = ""; };
document.ondrop = async event => {
  event.preventDefault();
  document.ondragleave();
  add(await dropped(event.dataTransfer));
};
showWords();
