// Everything from the server is put into the page as text, never as markup.

import { translate } from "./chinese.js";

const WORDS = {
  title: ["Gate", "车辆出入"],
  otherLanguage: ["中文", "English"],
  plate: ["Plate", "车牌"],
  from: ["From", "从"],
  to: ["To", "到"],
  search: ["Search", "查询"],
  live: ["Live", "实时"],
  latest: ["Visits as they happen", "实时记录"],
  found: ["Search results", "查询结果"],
  more: ["The newest results; narrow the search for older ones", "仅显示最新结果，更早的请缩小查询范围"],
  nothing: ["No visit found", "没有找到记录"],
  draw: ["Draw region", "绘制识别区域"],
  save: ["Save", "保存"],
  whole: ["Whole picture", "整个画面"],
  cancel: ["Cancel", "取消"],
  howToDraw: ["Drag a box, or click each corner of the lane.", "拖出一个矩形，或依次点击车道的各个角点。"],
  tooFewCorners: ["A region needs three corners or more.", "区域至少需要三个角点。"],
  online: ["online", "在线"],
  offline: ["offline", "离线"],
  unreachable: ["The gate does not answer", "无法连接服务"],
  arrive: ["arrived", "已到达"],
  unreadable: ["unreadable", "无法识别"],
  leave: ["left", "已离开"],
  towards: ["towards", "驶近"],
  away: ["away", "驶离"],
  exact: ["On the list", "在名单中"],
  near: ["Check by eye; it may be", "请人工核对，可能是"],
  snapshot: ["Snapshot", "抓拍图"],
};
const MOST_VISITS = 200;
/** The pixels that a pointer must move for a press to be a drag. */
const DRAG = 8;

const $ = (selector, parent = document) => parent.querySelector(selector);
let isChinese = (localStorage.language ?? navigator.language).startsWith("zh");
const word = key => WORDS[key]?.[Number(isChinese)] ?? (isChinese ? translate(key) : key);

const cameras = new Map();
/** Each visit's events by its id, oldest visit first. */
const liveVisits = new Map();
let lastSeq = null;
let results = null;
/** The rows that are shown, by their visit's latest event, so that no picture is fetched twice. */
let rows = new Map();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

async function request(path, options) {
  // A page that was opened with a login in its URL may not fetch relative to that.
  const response = await fetch(new URL(path, location.origin + location.pathname), options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const getJson = async path => (await request(path)).json();

class Camera {
  constructor(name) {
    this.path = `cameras/${encodeURIComponent(name)}`;
    this.card = $("template").content.firstElementChild.cloneNode(true);
    this.region = null;
    /** The corners being drawn, or null. */
    this.draft = null;
    $("h2", this.card).textContent = name;
    $("[name=draw]", this.card).onclick = () => this.edit([]);
    $("[name=cancel]", this.card).onclick = () => this.edit(null);
    $("[name=save]", this.card).onclick = () => this.save(this.draft);
    $("[name=whole]", this.card).onclick = () => this.save(null);
    const image = $("img", this.card);
    const overlay = $("svg", this.card);
    image.onload = () => overlay.setAttribute("viewBox", `0 0 ${image.naturalWidth} ${image.naturalHeight}`);
    overlay.onpointerdown = press => this.draft && this.drawFrom(press, overlay);
    $("#cameras").append(this.card);
  }

  update({ online, region }) {
    this.region = region;
    this.card.classList.toggle("offline", !online);
    $(".state", this.card).dataset.word = online ? "online" : "offline";
    const image = $("img", this.card);
    if (online && image.complete && !document.hidden) image.src = `${this.path}/frame.jpg?${Date.now()}`;
    this.show();
  }

  drawFrom(press, overlay) {
    const place = ({ clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(overlay.getScreenCTM().inverse());
      return [Math.round(x), Math.round(y)];
    };
    const [left, top] = place(press);
    this.edit([...this.draft, [left, top]]);
    overlay.setPointerCapture(press.pointerId);
    overlay.onpointerup = () => { overlay.onpointermove = null; };
    overlay.onpointermove = move => {
      if (Math.hypot(move.clientX - press.clientX, move.clientY - press.clientY) < DRAG) return;
      const [right, bottom] = place(move);
      this.edit([[left, top], [right, top], [right, bottom], [left, bottom]]);
    };
  }

  edit(draft) {
    this.draft = draft;
    $(".doubt", this.card).textContent = "";
    this.show();
  }

  async save(region) {
    try {
      if (region?.length < 3) throw new Error(word("tooFewCorners"));
      await request(`${this.path}/region`, { method: "PUT", body: region?.join() ?? "" });
      this.region = region;
      this.edit(null);
    } catch (error) {
      $(".doubt", this.card).textContent = error.message;
    }
  }

  show() {
    this.card.classList.toggle("drawing", Boolean(this.draft));
    $("polygon", this.card).setAttribute("points", (this.draft ?? this.region ?? []).join(" "));
  }
}

function visitRow(events) {
  const { event, camera, plate, direction, match, snapshot, crop } = events.at(-1);
  const url = path => `pictures/${path.split(/[\\/]/).slice(-3).join("/")}`;
  const time = new Date(events[0].time).toLocaleString(isChinese ? "zh-CN" : "sv");
  const picture = crop ? element("img", { src: url(crop), alt: word("snapshot"), loading: "lazy" }) : word("snapshot");
  const facts = [time, camera, word(plate.colour), direction && word(direction)].filter(Boolean);
  const cells = Object.entries(match?.row ?? {}).filter(([, cell]) => cell).map(cell => cell.join(": "));
  const verdict = match?.exact ? word("exact") : `${word("near")} ${match?.text}`;
  return element("li", { className: plate.reason ? "refused" : match ? "known" : "" },
    snapshot && element("a", { href: url(snapshot), target: "_blank" }, picture),
    element("div", {},
      element("b", {}, plate.text), ` ${word(event)}`,
      element("small", {}, facts.join(" · ")),
      plate.reason && element("small", { className: "doubt" }, word(plate.reason)),
      match && element("small", { className: match.exact ? "" : "doubt" }, [verdict, ...cells].join(" · "))));
}

function addEvents(visits, events) {
  for (const event of events.filter(event => event.plate)) {
    visits.set(event.id, [...(visits.get(event.id) ?? []), event]);
  }
  return visits;
}

function show() {
  document.documentElement.lang = isChinese ? "zh-CN" : "en";
  const visits = [...(results?.visits ?? liveVisits).values()].reverse();
  const heading = !results ? "latest" : results.more ? "more" : visits.length ? "found" : "nothing";
  $("#heading").dataset.word = heading;
  for (const labelled of document.querySelectorAll("[data-word]")) {
    const text = word(labelled.dataset.word);
    if (labelled.textContent !== text) labelled.textContent = text;
  }
  const keys = visits.map(events => `${isChinese} ${events.at(-1).seq}`);
  if (keys.join() === [...rows.keys()].join()) return;
  rows = new Map(keys.map((key, index) => [key, rows.get(key) ?? visitRow(visits[index])]));
  $("#visits").replaceChildren(...rows.values());
}

async function poll() {
  try {
    const [views, events] = await Promise.all([
      getJson("cameras"),
      getJson(lastSeq === null ? "events" : `events?after=${lastSeq}`),
    ]);
    for (const view of views) {
      if (!cameras.has(view.name)) cameras.set(view.name, new Camera(view.name));
      cameras.get(view.name).update(view);
    }
    lastSeq = events.at(-1)?.seq ?? lastSeq;
    addEvents(liveVisits, events);
    [...liveVisits.keys()].slice(0, -MOST_VISITS).forEach(id => liveVisits.delete(id));
    $("#trouble").dataset.word = "";
  } catch {
    $("#trouble").dataset.word = "unreachable";
  }
  show();
  setTimeout(poll, 1000);
}

$("form").onsubmit = async submission => {
  submission.preventDefault();
  const { plate, from, to } = Object.fromEntries(new FormData(submission.target));
  const query = new URLSearchParams({ plate });
  if (from) query.set("from", new Date(from).toISOString());
  // The last minute counts whole.
  if (to) query.set("to", new Date(new Date(to).getTime() + 59_999).toISOString());
  try {
    const { events, more } = await getJson(`search?${query}`);
    results = { visits: addEvents(new Map(), events.reverse()), more };
  } catch (error) {
    $("#trouble").dataset.word = error.message;
  }
  show();
};
$("form").onreset = () => {
  results = null;
  show();
};
$("#language").onclick = () => {
  isChinese = !isChinese;
  localStorage.language = isChinese ? "zh" : "en";
  show();
};
show();
poll();
