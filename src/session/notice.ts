import { relative } from "node:path";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import type { Status } from "./status.ts";

const DEFAULT_TOOLS = "bash, read, write, edit, glob and grep";

/** What the model needs to know; empty when there is nothing. It depends on the state alone, so prompt caches hold. */
export function noticeFor(status: Status, tools: string = DEFAULT_TOOLS): string {
  return [...directoryLines(status, tools), ...relocationLines(status)].join("\n");
}

/** For hosts where earlier notices stay in the conversation. */
export function clearedNotice({ workspace }: Status): string {
  return `The working directory is the workspace, ${quoted(workspace)}. Earlier notices about it no longer apply.`;
}

function directoryLines({ directory, workspace, broken }: Status, tools: string): string[] {
  if (directory === workspace) return [];
  const example = isWithin(directory, workspace)
    ? ` For example, the tools' "notes.md" is linked as ${quoted(`${relative(workspace, directory)}/notes.md`)}.`
    : " Use absolute paths in links.";
  return [
    `The working directory is ${quoted(directory)}. Relative paths in ${tools} resolve against it.`,
    ...(broken ? [`It cannot be used: ${broken}. Change to another directory before anything else.`] : []),
    `File links in your visible reply still resolve against the workspace, ${quoted(workspace)}.${example}`,
    "The sandbox, project instructions, skills and conversation storage have not moved from the workspace.",
  ];
}

export function relocationLines({ relocation }: Pick<Status, "relocation">): string[] {
  if (relocation === null) return [];
  const subject = `The move of the workspace to ${quoted(relocation.target)}`;
  switch (relocation.state) {
    case "awaiting-user":
      return [`${subject} is waiting for the user's agreement. They can approve it with \`cdsh relocate\`.`];
    case "queued":
      return [
        `${subject} is agreed and queued. It happens after this turn, once the conversation can be moved safely.`,
      ];
    case "failed":
      return [`${subject} failed, and the workspace is unchanged: ${relocation.error}`];
  }
}

/** Quoted, so that a directory's name cannot pass for an instruction. */
function quoted(path: string): string {
  return `"${printable(path.replace(/["\\]/g, "\\$&"))}"`;
}
