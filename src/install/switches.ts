import { rmSync } from "node:fs";
import { type Config, DEFAULTS, withPlainBooleans } from "../session/config.ts";
import { ifWritable } from "../session/store/errors.ts";
import { configFile } from "../session/store/locations.ts";
import { readText } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { parseToml } from "../system/user-files.ts";
import type { FileEdit } from "./contract.ts";
import { receiptsFolder, writeStateJson } from "./receipts.ts";
import { editToml } from "./toml-settings.ts";

/** The settings of cdsh's own that `setup` can change. */
export const SWITCHES = ["worktrees", "environment", "fence"] as const;
export type Switch = (typeof SWITCHES)[number];

/** Null stands for a key that is not in the file. */
type StoredValue = boolean | null;
/** For each setting that `setup` has changed: the user's own value, and the value that `setup` stored. */
type SwitchReceipts = Partial<Record<Switch, { from: StoredValue; to: StoredValue }>>;

/**
 * The edit of cdsh's configuration file. Removal takes back only what `setup` set, unless the user has changed that
 * since.
 */
export function switchesEdit(wanted: Pick<Config, Switch>): FileEdit {
  const receiptFile = `${receiptsFolder()}/switches.json`;
  const receipts: SwitchReceipts = parseObject(readText(receiptFile) ?? "") ?? {};
  const apply = (text: string | null, name: Switch): string | null => {
    const stored = storedValue(text, name);
    if ((stored ?? DEFAULTS[name]) === wanted[name]) return text;
    const result = withStoredValue(text, name, wanted[name] === DEFAULTS[name] ? null : wanted[name]);
    const earlier = receipts[name];
    // If the stored value is from an earlier `setup`, the user's own value is in that run's receipt.
    const userValue = earlier?.to === stored ? earlier.from : stored;
    receipts[name] = { from: userValue, to: storedValue(result, name) };
    return result;
  };
  const remove = (text: string | null, name: Switch): string | null => {
    const receipt = receipts[name];
    return receipt?.to === storedValue(text, name) ? withStoredValue(text, name, receipt.from) : text;
  };
  return {
    path: configFile(),
    apply: (text) => SWITCHES.reduce(apply, text),
    remove: (text) => SWITCHES.reduce(remove, text),
    onWritten: (direction) =>
      direction === "apply"
        ? writeStateJson(receiptFile, receipts)
        : ifWritable(() => rmSync(receiptFile, { force: true })),
  };
}

function storedValue(text: string | null, name: Switch): StoredValue {
  const value = parseToml(withPlainBooleans(text ?? ""))[name];
  return value === undefined ? null : String(value).trim().toLowerCase() === "true";
}

function withStoredValue(text: string | null, name: Switch, value: StoredValue): string | null {
  if (storedValue(text, name) === value) return text;
  if (!text) return `${name} = ${value}\n`;
  const plain = withPlainBooleans(text);
  const assigned = editToml(plain, (settings) => Object.assign(settings, { [name]: value ?? DEFAULTS[name] }));
  if (value !== null) return assigned;
  const without = editToml(plain, (settings) => delete settings[name]);
  // Deleting a key can take its comment along. The key is then kept, with its default value.
  const wouldLoseComment = without.split("#").length !== text.split("#").length;
  if (wouldLoseComment) return assigned;
  return without.trim() === "" ? null : without;
}
