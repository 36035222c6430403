import { rmSync } from "node:fs";
import { type Config, DEFAULTS, withPlainBooleans } from "../session/config.ts";
import { configFile } from "../session/locations.ts";
import { ifWritable } from "../session/unusable.ts";
import { readText } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { parseToml } from "../system/user-files.ts";
import type { FileEdit } from "./contract.ts";
import { receiptsFolder, saveRecord } from "./receipts.ts";
import { editToml } from "./toml-settings.ts";

/** The settings of cdsh's own that `setup` can change. */
export const SWITCHES = ["worktrees", "environment", "fence"] as const;
export type Switch = (typeof SWITCHES)[number];

/** Null stands for a key that is not in the file. */
type StoredValue = boolean | null;
/** What `setup` has changed. */
type SwitchReceipts = Partial<Record<Switch, { from: StoredValue; to: StoredValue }>>;

/**
 * The edit of cdsh's configuration file. Removal takes back only what `setup` set, unless the user has changed that
 * since.
 */
export function switchesEdit(wanted: Pick<Config, Switch>): FileEdit {
  const record = `${receiptsFolder()}/switches.json`;
  const changed: SwitchReceipts = parseObject(readText(record) ?? "") ?? {};
  const apply = (text: string | null, name: Switch): string | null => {
    const stored = storedIn(text, name);
    if ((stored ?? DEFAULTS[name]) === wanted[name]) return text;
    const result = withStored(text, name, wanted[name] === DEFAULTS[name] ? null : wanted[name]);
    const earlier = changed[name];
    changed[name] = { from: earlier?.to === stored ? earlier.from : stored, to: storedIn(result, name) };
    return result;
  };
  const remove = (text: string | null, name: Switch): string | null => {
    const receipt = changed[name];
    return receipt?.to === storedIn(text, name) ? withStored(text, name, receipt.from) : text;
  };
  return {
    path: configFile(),
    apply: (text) => SWITCHES.reduce(apply, text),
    remove: (text) => SWITCHES.reduce(remove, text),
    onWritten: (direction) =>
      direction === "apply" ? saveRecord(record, changed) : ifWritable(() => rmSync(record, { force: true })),
  };
}

function storedIn(text: string | null, name: Switch): StoredValue {
  const value = parseToml(withPlainBooleans(text ?? ""))[name];
  return value === undefined ? null : String(value).trim().toLowerCase() === "true";
}

function withStored(text: string | null, name: Switch, value: StoredValue): string | null {
  if (storedIn(text, name) === value) return text;
  if (!text) return `${name} = ${value}\n`;
  const plain = withPlainBooleans(text);
  const assigned = editToml(plain, (settings) => Object.assign(settings, { [name]: value ?? DEFAULTS[name] }));
  if (value !== null) return assigned;
  // The key can go, unless it would take a comment along.
  const without = editToml(plain, (settings) => delete settings[name]);
  if (without.split("#").length !== text.split("#").length) return assigned;
  return without.trim() === "" ? null : without;
}
