// All that the page says, in the user's language.

import { inChinese, type Plate, type RefusedPlate } from "../dist/api.js";

/** Rounded down, so that nothing short of certain shows as 100%. */
const percent = (chance: number) => `${Math.floor(chance * 1000) / 10}%`;

const english = {
  language: "en",
  title: "Licence plate reader",
  promise: "Photos and camera frames are read on this device. Nothing is uploaded.",
  choose: "Choose a photo",
  startCamera: "Use the camera",
  stopCamera: "Stop the camera",
  watching: "Point the camera at a plate.",
  tooOld: "This browser cannot run the reader. It needs WebAssembly with SIMD.",
  insecure: "The camera needs this page to be opened over HTTPS, or from a file.",
  forbidden: "The camera was not allowed. Allow it in the browser's settings.",
  noCamera: "No camera was found, or another program is using it.",
  refused: "Not read",
  noPicture: (name: string) => `${name} is not a picture that this browser can open.`,
  summary: (name: string, count: number, ms: string) =>
    `${name}: ${count || "no"} plate${count > 1 ? "s" : ""} read, in ${ms} ms`,
  details: ({ confidence, colour, kind }: Plate) => `${percent(confidence)} sure, ${colour}, ${kind}`,
  reason: ({ reason }: RefusedPlate) => reason,
};

const chinese: typeof english = {
  language: "zh-Hans",
  title: "车牌识别",
  promise: "照片和摄像头画面都在本机识别，不会上传。",
  choose: "选择照片",
  startCamera: "打开摄像头",
  stopCamera: "关闭摄像头",
  watching: "请将摄像头对准车牌。",
  tooOld: "此浏览器无法运行识别程序，需要支持 WebAssembly SIMD。",
  insecure: "使用摄像头需要通过 HTTPS 或本地文件打开本页。",
  forbidden: "未获得摄像头权限，请在浏览器设置中允许。",
  noCamera: "未找到摄像头，或摄像头正被其他程序占用。",
  refused: "未能识别",
  noPicture: name => `${name} 不是此浏览器能打开的图片。`,
  summary: (name, count, ms) => `${name}：${count ? `识别出 ${count} 个车牌` : "未识别出车牌"}，用时 ${ms} 毫秒`,
  details: ({ confidence, colour, kind }) => `置信度 ${percent(confidence)}，${inChinese(colour)}，${inChinese(kind)}`,
  reason: ({ reason }) => inChinese(reason),
};

const preferred = navigator.languages.find(language => /^(zh|en)\b/i.test(language));

export const words = preferred?.toLowerCase().startsWith("zh") ? chinese : english;
