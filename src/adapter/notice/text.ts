import { sharingLine } from "../../collision/others.ts";
import type { Config } from "../../session/config.ts";
import { hashedName } from "../../session/store/locations.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { type Fact, type Notice, noticeText } from "./notice.ts";
import type { Status } from "./status.ts";

// The wording of the notice, which tells the model where it works.

const DEFAULT_TOOLS = "bash, read, write, edit, glob and grep";

/** What the model needs to know. The notice depends on the state alone, so prompt caches hold. */
export function noticeOf(status: Status, config: Config, tools: string = DEFAULT_TOOLS): Notice {
  const others = config.collisions === "off" ? [] : status.others.map((id) => ({ id }));
  const sharing = others.length > 0 ? [sharingLine(others)] : [];
  const lines = [...guardLines(status), ...sharing, ...relocationLines(status)];
  return { opening: openingSentence(status), facts: [...directoryFacts(status, tools), ...lines.map(factOnLine)] };
}

/** The whole notice as text. Empty when there is nothing to say. */
export function noticeFor(status: Status, config: Config, tools?: string): string {
  return noticeText(noticeOf(status, config, tools));
}

function factOnLine(line: string): Fact {
  return { id: hashedName(line), text: `\n${line}` };
}

export function openingSentence({ directory, workspace }: Pick<Status, "directory" | "workspace">): string {
  return `The working directory is ${directory === workspace ? "the workspace, " : ""}${quoted(directory)}.`;
}

/** Revokes earlier notices, for hosts where they stay in the conversation. */
export function clearedNotice(status: Status): string {
  return `${openingSentence(status)} Earlier notices about it no longer apply.`;
}

function directoryFacts({ directory, workspace, broken }: Status, tools: string): Fact[] {
  if (directory === workspace) return [];
  const lines = [
    ...(broken ? [`It cannot be used: ${broken}. Change to another directory before anything else.`] : []),
    `Links in your reply, the sandbox, project instructions, skills and storage stay with the workspace, ${quoted(workspace)}.`,
  ];
  // A single example of a link is enough, whichever folder it was given for.
  const links = isWithin(directory, workspace)
    ? { id: "link-example", text: `\nSo link "notes.md" as ${quoted(`${pathBelow(directory, workspace)}/notes.md`)}.` }
    : factOnLine("Use absolute paths in links.");
  return [{ id: "tools", text: ` Relative paths in ${tools} follow it.` }, ...lines.map(factOnLine), links];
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
