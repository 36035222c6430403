import type { Command } from "./command.ts";
import { cd } from "./commands/cd.ts";
import { context } from "./commands/context.ts";
import { doctor } from "./commands/doctor.ts";
import { hook, mcp } from "./commands/entry-points.ts";
import { exec } from "./commands/exec.ts";
import { guard } from "./commands/guard.ts";
import { history } from "./commands/history.ts";
import { init } from "./commands/init.ts";
import { pwd } from "./commands/pwd.ts";
import { relink } from "./commands/relink.ts";
import { relocate } from "./commands/relocate.ts";
import { resolve } from "./commands/resolve.ts";
import { run } from "./commands/run.ts";
import { session } from "./commands/session.ts";
import { setup } from "./commands/setup.ts";
import { status } from "./commands/status.ts";
import { turn } from "./commands/turn.ts";
import { ui } from "./commands/ui.ts";
import { worktree } from "./commands/worktree.ts";

/** In the order of `--help`. */
// biome-ignore format: one a line
export const COMMANDS: Command[] = [
  cd,
  worktree,
  pwd,
  status,
  history,
  ui,
  resolve,
  context,
  exec,
  session,
  turn,
  relocate,
  relink,
  guard,
  setup,
  init,
  doctor,
  run,
  hook,
  mcp,
];
