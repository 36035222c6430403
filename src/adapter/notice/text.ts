import { sharingLine } from "../../collision/others.ts";
import type { Config } from "../../session/config.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { LINK_EXAMPLE } from "./news.ts";
import type { Status } from "./status.ts";

const DEFAULT_TOOLS = "bash, read, write, edit, glob and grep";

/** What the model needs to know; empty when there is nothing. It depends on the state alone, so prompt caches hold. */
export function noticeFor(status: Status, config: Config, tools: string = DEFAULT_TOOLS): string {
  const others = config.collisions === "off" ? [] : status.others.map((id) => ({ id }));
  const sharing = others.length > 0 ? [sharingLine(others)] : [];
  const lines = [...directoryLines(status, tools), ...guardLines(status), ...sharing, ...relocationLines(status)];
  const needsOpening = lines.length > 0 && status.directory === status.workspace;
  return (needsOpening ? [openingSentence(status), ...lines] : lines).join("\n");
}

export function openingSentence({ directory, workspace }: Pick<Status, "directory" | "workspace">): string {
  return `The working directory is ${directory === workspace ? "the workspace, " : ""}${quoted(directory)}.`;
}

/** For hosts where earlier notices stay in the conversation. */
export function clearedNotice(status: Status): string {
  return `${openingSentence(status)} Earlier notices about it no longer apply.`;
}

function directoryLines(status: Status, tools: string): string[] {
  const { directory, workspace, broken } = status;
  if (directory === workspace) return [];
  return [
    `${openingSentence(status)} Relative paths in ${tools} follow it.`,
    ...(broken ? [`It cannot be used: ${broken}. Change to another directory before anything else.`] : []),
    `Links in your reply, the sandbox, project instructions, skills and storage stay with the workspace, ${quoted(workspace)}.`,
    isWithin(directory, workspace)
      ? `${LINK_EXAMPLE} ${quoted(`${pathBelow(directory, workspace)}/notes.md`)}.`
      : "Use absolute paths in links.",
  ];
}

function guardLines({ guard, fence }: Status): string[] {
  if (fence) {
    return [
      `A fence keeps this session from writing the repository's checkouts other than ${quoted(fence)}. A \`cd\` out, on its own, lifts it.`,
    ];
  }
  if (guard === null) return [];
  if (guard.error) return ["This session's guard is damaged, so every call is refused until the user sets it again."];
  const list = (paths: string[]): string => [...new Set(paths)].map(quoted).join(", ");
  const reads = guard.read ? `, and read only ${list([...guard.read, ...guard.write])} and system files` : "";
  return [
    `A guard lets this session write only ${guard.write.length > 0 ? `in ${list(guard.write)} and ` : ""}temporary files${reads}. ` +
      '"Permission denied" elsewhere comes from that guard, which only the user can change.',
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
export function quoted(path: string): string {
  return `"${printable(path.replace(/["\\]/g, "\\$&"))}"`;
}
