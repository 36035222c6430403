import { moveSession } from "../call/move.ts";
import { existingDirectory } from "../session/directory.ts";
import { describeMove } from "../session/move/move.ts";
import { libc } from "../system/libc.ts";
import { processDirectory } from "../system/native-files.ts";
import { exitWith, tell } from "../system/stdio.ts";
import { type CallSnapshot, NOT_SAVED } from "./capture.ts";

// Saves the move of a session whose command has ended in another directory. capture.ts adds the call that leads here.

/** Run by the shell in its new directory. The real stderr comes as descriptor 9, to hide a crash of the runtime. */
export async function recordMove([json = "", shellPid]: string[]): Promise<never> {
  libc.dup2(9, 2);
  try {
    const snapshot: CallSnapshot = JSON.parse(json);
    if (snapshot.inSubshell || process.ppid === Number(shellPid)) await save(snapshot);
  } catch (error) {
    exitWith(error, NOT_SAVED);
  }
  process.exit(0);
}

async function save(snapshot: CallSnapshot): Promise<void> {
  const { state, endsInCd } = snapshot;
  process.env.CDSH_HOME = state;
  // The snapshot's config already has the default directory, and the command may have changed this variable.
  process.env._DEFAULT_WORKING_DIR = "";
  if (!endsInCd && processDirectory() === null) {
    tell("this command has removed the directory that it ended in, so the session stays where it was");
    return;
  }
  await announceMove(snapshot, existingDirectory("."));
}

export async function announceMove({ opening, config, call }: CallSnapshot, target: string): Promise<void> {
  const result = await moveSession(opening, { target, byAgent: true, call }, config);
  if (result.outcome === "stayed") return;
  tell(describeMove(result));
  result.remarks.forEach(tell);
}
