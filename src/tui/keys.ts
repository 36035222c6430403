import type { Key as InkKey } from "ink";

// Turns what Ink reads from the keyboard into the keys of the reducer.

export type KeyAction =
  | "accept"
  | "back"
  | "quit"
  | "up"
  | "down"
  | "page-up"
  | "page-down"
  | "first"
  | "last"
  | "erase"
  | "erase-word"
  | "erase-all"
  | "switch-view"
  | "left"
  | "right"
  | "land"
  | "undo"
  | "resume"
  | "relocate"
  | "review"
  | "complete"
  | "guard"
  | "remove";

/** Text is `typed` when it came as one key press. Pasted text never answers a question or acts as a command. */
export type Key = { action: KeyAction } | { text: string; typed: boolean };

const CONTROL_KEYS: Record<string, KeyAction | undefined> = {
  c: "quit",
  f: "guard",
  g: "quit",
  h: "erase",
  i: "complete",
  j: "down",
  k: "up",
  l: "land",
  m: "accept",
  n: "down",
  o: "relocate",
  p: "up",
  r: "switch-view",
  t: "review",
  u: "erase-all",
  w: "erase-word",
  x: "remove",
  y: "resume",
  z: "undo",
};

const NAMED_KEYS: [keyof InkKey, KeyAction][] = [
  ["escape", "back"],
  ["return", "accept"],
  ["upArrow", "up"],
  ["downArrow", "down"],
  ["leftArrow", "left"],
  ["rightArrow", "right"],
  ["pageUp", "page-up"],
  ["pageDown", "page-down"],
  ["home", "first"],
  ["end", "last"],
];

export function keysOf(input: string, key: InkKey): Key[] {
  if (key.tab) return [{ action: key.shift ? "up" : "complete" }];
  if (key.backspace) return [{ action: key.meta ? "erase-word" : "erase" }];
  const named = NAMED_KEYS.find(([name]) => key[name]);
  if (named) return [{ action: named[1] }];
  if (key.meta) return [];
  if (key.ctrl) return controlKey(input);
  // Quick typing, or a slow link, delivers several keys as one piece. In it, Ctrl+A is code 1, Ctrl+B is 2, and so on.
  return [...input].flatMap((character): Key[] => {
    const code = character.charCodeAt(0);
    if (code === 0x7f) return [{ action: "erase" }];
    return code < 0x20 ? controlKey(String.fromCharCode(code + 0x60)) : [{ text: character, typed: true }];
  });
}

export function pasted(text: string): Key {
  return { text: text.replace(/\s+/g, " ").trim(), typed: false };
}

function controlKey(letter: string): Key[] {
  const action = CONTROL_KEYS[letter];
  return action ? [{ action }] : [];
}
