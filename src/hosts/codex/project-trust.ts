import { editToml } from "../../install/toml-settings.ts";
import { renamedPath } from "../../relocate/records.ts";
import type { ProjectData as Belonging, Rename } from "../../relocate/storage.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { keepingMark, readSettingsText } from "../../system/user-files.ts";
import { readConfig } from "./config-file.ts";
import { codexHome } from "./rollouts.ts";

export function projectTrust(rename: Rename): Belonging[] {
  const path = `${codexHome()}/config.toml`;
  const projects = projectsIn(readSettingsText(path, 64 << 20));
  return Object.keys(projects).flatMap((old): Belonging[] => {
    const renamed = renamedPath(old, rename);
    const subject = `codex: the trust in ${printable(old)}`;
    if (renamed === old) return [];
    if (!rename.isGone) return [{ what: `${subject} stays, because that folder is still there` }];
    if (Object.hasOwn(projects, renamed)) return [{ what: `${subject} stays, because the new name has its own` }];
    return [
      {
        what: `${subject} goes to ${printable(renamed)}`,
        edits: [{ path, apply: (text) => keepingMark(text, (plain) => rekeyed(plain, old, renamed)) }],
      },
    ];
  });
}

function rekeyed(text: string | null, old: string, renamed: string): string | null {
  if (text === null || !Object.hasOwn(projectsIn(text), old)) return text;
  return editToml(text, (settings) => {
    const entries = Object.entries(settings.projects as JsonObject);
    settings.projects = Object.fromEntries(entries.map(([path, entry]) => [path === old ? renamed : path, entry]));
  });
}

function projectsIn(text: string | null): JsonObject {
  const { projects } = readConfig(text);
  return isObject(projects) ? projects : {};
}
