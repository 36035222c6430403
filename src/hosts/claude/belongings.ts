import { settingAt } from "../../install/json-settings.ts";
import { settingsByPath } from "../../relocate/belongings.ts";
import { renamedPath } from "../../relocate/records.ts";
import type { Belonging, Rename } from "../../relocate/storage.ts";
import { stat } from "../../system/files.ts";
import { isObject, parseObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { readForEditing, readSettingsText } from "../../system/user-files.ts";
import { claudeHome, projectKey, stateFile } from "./home.ts";

/** `projectsUnder` gives the directories that have conversations under one storage key. */
export function belongingsOf(rename: Rename, projectsUnder: (key: string) => string[]): Belonging[] {
  const table = settingAt(readSettingsText(stateFile(), 64 << 20), ["projects"]);
  const known = Object.keys(isObject(table) ? table : {});
  const isRenamed = (project: string): boolean => renamedPath(project, rename) !== project;
  const memories = [...new Set([...rename.projects, ...known.filter(isRenamed)])].flatMap((project): Belonging[] => {
    const renamed = renamedPath(project, rename);
    const [from, to] = [project, renamed].map((each) => `${claudeHome()}/projects/${projectKey(each)}/memory`);
    if (!from || !to || from === to || stat(from) === null) return [];
    // Two folders can share a key, and then one memory, which the other must keep.
    const key = projectKey(project);
    const sharer = [...known, ...projectsUnder(key)].find((other) => other !== project && projectKey(other) === key);
    const how = sharer ? `is copied, since ${printable(sharer)} shares it` : "moves";
    return [
      { what: `claude: the memory of ${printable(project)} ${how}`, files: [{ from, to, isShared: Boolean(sharer) }] },
    ];
  });
  const settings = settingsByPath("claude: trust, allowed tools and MCP servers", stateFile(), ["projects"], rename);
  return [...memories, ...promptHistory(rename), ...settings];
}

function promptHistory(rename: Rename): Belonging[] {
  const path = `${claudeHome()}/history.jsonl`;
  const renamedLine = (line: string): string => {
    const entry = parseObject(line);
    const project = typeof entry?.project === "string" ? renamedPath(entry.project, rename) : undefined;
    return project === undefined || project === entry?.project ? line : JSON.stringify({ ...entry, project });
  };
  const apply = (text: string | null): string | null => text?.split("\n").map(renamedLine).join("\n") ?? null;
  const text = readForEditing(path);
  return apply(text) === text ? [] : [{ what: "claude: the prompt history follows", edits: [{ path, apply }] }];
}
