// Errors are named "ArgumentError", "PictureError" or "ModelError", or are a TypeError.

import * as native from "./native.js";
import type { Point, Report, Vehicle } from "./records.js";

export type * from "./records.js";

/** Any view of bytes, such as a Node `Buffer`. */
export type Bytes = Uint8Array | Uint8ClampedArray | ArrayBuffer;

export type Rotation = 0 | 90 | 180 | 270;

/** Pixels at 8 bits a sample. An `ImageData` from a canvas is one. */
export interface Frame {
  data: Bytes;
  width: number;
  height: number;
  /** By default "rgba". The planes of a YUV format follow one another in `data`. */
  format?: "grey" | "rgb" | "bgr" | "rgba" | "bgra" | "yuyv" | "nv12" | "nv21" | "i420";
  /** Bytes from the start of one row to the next, if rows are padded. */
  stride?: number;
  /** Turns this frame clockwise, in place of the reader's own `rotate`. */
  rotate?: Rotation;
}

/** The options of `plate read`. */
export interface ReaderOptions {
  /** A built-in model, or the bytes of a file from `plate train`. */
  model?: "default" | "classic" | Bytes;
  /** The confidence below which a plate is refused. */
  threshold?: number;
  /** The province, or province and office, that most local plates have, such as "川A". */
  home?: string | string[];
  /** Report only plates whose centre lies in this box of x, y, width and height, or in this polygon. */
  region?: number[] | Point[] | string;
  /** Ignore narrower plates. Below 40 pixels, search more finely. */
  min_width?: number;
  /** Turn pictures clockwise first. */
  rotate?: Rotation;
}

/** The options of `plate video`. */
export interface TrackerOptions {
  /** The seconds for which a plate must be out of sight before its vehicle has left. */
  patience?: number;
  /** Give a vehicle as soon as it is sure, and not when it leaves. */
  eager?: boolean;
  /** Give vehicles whose plates were not read, too. */
  refused?: boolean;
}

const nativeReaders = new WeakMap<Reader, native.Reader>();

/** Reads the plates in pictures. */
export class Reader {
  constructor(options: ReaderOptions = {}) {
    const { model, ...others } = options;
    const reader = isBytes(model)
      ? new native.Reader(view(model), namesAndValues(others))
      : new native.Reader(undefined, namesAndValues(options));
    nativeReaders.set(this, reader);
  }

  /** Reads the bytes of a JPEG, PNG, WebP, BMP, TIFF or GIF file, or a frame. */
  read(picture: Bytes | Frame): Report {
    const reader = nativeReader(this);
    return JSON.parse(isBytes(picture) ? reader.read_bytes(view(picture)) : reader.read_pixels(pixels(picture)));
  }

  /** Frees its memory now, and not when the garbage collector gets to it. */
  free(): void {
    nativeReaders.get(this)?.free();
    nativeReaders.delete(this);
  }
}

/** Follows the plates in the frames of one video, and gives one record for each vehicle. */
export class Tracker {
  #tracker: native.Tracker;

  /** It reads frames as `reader` does, and a vehicle needs that reader's threshold. */
  constructor(reader: Reader = new Reader(), options: TrackerOptions = {}) {
    this.#tracker = new native.Tracker(nativeReader(reader), namesAndValues(options));
  }

  /** Reads the frame at `time` seconds, and returns the vehicles that are due. */
  update(frame: Frame, time: number): Vehicle[] {
    return this.#tracker.update(pixels(frame), time).map(vehicle);
  }

  /** Says that it is `time` and no frame has come, and returns the vehicles that have become due. */
  wait(time: number): Vehicle[] {
    return this.#tracker.wait(time).map(vehicle);
  }

  /** Ends the video, and returns the vehicles still in view. Another video may follow. */
  finish(): Vehicle[] {
    return this.#tracker.finish().map(vehicle);
  }

  /** Frees its memory now, and not when the garbage collector gets to it. */
  free(): void {
    this.#tracker.free();
  }
}

/** A record's `colour`, `kind` or `reason` in Chinese, or the message of a PictureError. */
export function inChinese(text: string): string {
  return native.in_chinese(String(text));
}

function nativeReader(reader: Reader): native.Reader {
  const found = nativeReaders.get(reader);
  if (!found) throw new TypeError("expected a Reader that has not been freed");
  return found;
}

function isBytes(value: unknown): value is Bytes {
  return value instanceof ArrayBuffer || (ArrayBuffer.isView(value) && (value as Uint8Array).BYTES_PER_ELEMENT === 1);
}

function view(bytes: Bytes): Uint8Array {
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function pixels(frame: Frame): native.Pixels {
  if (!isBytes(frame?.data)) {
    throw new TypeError("expected the bytes of a file, or a frame whose data is bytes, such as an ImageData");
  }
  const { data, format = "rgba", width, height, stride = 0, rotate } = frame;
  return new native.Pixels(view(data), String(format), width, height, stride, rotate);
}

/** Options as the command line takes them: a list of homes is repeated, and a region is joined by commas. */
function namesAndValues(options: object): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    const values = name === "home" ? [value].flat() : [value];
    return values.flatMap(value => (value == null ? [] : [name, String(value)]));
  });
}

function vehicle(answer: native.Vehicle): Vehicle {
  const record = { ...JSON.parse(answer.json), crop: answer.crop };
  answer.free();
  return record;
}
