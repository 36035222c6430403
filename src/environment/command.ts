import { isDirectory, realPath } from "../system/files.ts";
import { resolve } from "../system/paths.ts";
import { type Plan, planEnvironment } from "./plan.ts";

/** For where a command starts, or for the directory that its opening `cd PATH &&` names. It holds one character a byte. */
export async function planForCommand(script: string | null, start: string, workspace: string): Promise<Plan | null> {
  const opening = script?.includes("cd") && script.includes("&&") ? await openingTarget(script) : null;
  const target = opening === null ? null : realPath(resolve(start, opening));
  return planEnvironment(target !== null && isDirectory(target) ? target : start, workspace);
}

async function openingTarget(script: string): Promise<string | null> {
  const [first] = (await import("../script/parser.ts")).parseCommands(script) ?? [];
  const { leadsWithAnd, literalTarget } = await import("../script/directory-commands.ts");
  return first && !first.inSubshell && leadsWithAnd(script, first) ? literalTarget(first) : null;
}
