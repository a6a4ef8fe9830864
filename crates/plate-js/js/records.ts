/** A character that a place may hold instead of the best guess. */
export interface Guess {
  char: string;
  confidence: number;
}

/** One character of a plate. It is "?" if it cannot be seen. */
export interface Character extends Guess {
  alternatives?: Guess[];
}

export type Point = [x: number, y: number];

/** One reading. */
export interface Plate {
  text: string;
  /** The chance that the whole text is right. */
  confidence: number;
  /** What the plate is issued for, such as "ordinary" or "new-energy". */
  kind: string;
  /** The colour of its ground, such as "blue", or "unknown". */
  colour: string;
  colour_confidence: number;
  /** Clockwise from the top left, in the upright picture. */
  corners: [Point, Point, Point, Point];
  characters: Character[];
}

/** What looks like a plate and falls short. Its text is only a guess. */
export interface RefusedPlate extends Plate {
  /** A word that will not change, such as "covered". */
  code: string;
  /** A sentence in English. */
  reason: string;
}

/** What was read in one picture: a line of `plate read --format jsonl`. */
export interface Report {
  file: string;
  width: number;
  height: number;
  decode_ms: number;
  read_ms: number;
  /** Best first. */
  plates: Plate[];
  refused: RefusedPlate[];
}

/** One vehicle: a line of `plate video --format jsonl`, with one plate that is read or refused. */
export interface Vehicle extends Report {
  first_s: number;
  last_s: number;
  best_s: number;
  frames: number;
  /** The mean of the plate's views, as a JPEG file. */
  crop: Uint8Array<ArrayBuffer>;
}
