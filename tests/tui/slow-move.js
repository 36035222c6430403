// Shows the dialog over a move that stays at 40% until it is cancelled, and prints how that move ended.
import { print } from "../../src/system/stdio.ts";
import { confirm } from "../../src/tui/relocation-dialog.tsx";
import { openTerminal } from "../../src/tui/terminal.ts";

const plan = { id: "one", from: "/from", to: "/to", requestId: null, changes: ["It moves."], obstacle: null };

async function move(onProgress) {
  try {
    for (; ; await Bun.sleep(10)) onProgress({ step: "copying", done: 40, total: 100 });
  } catch (error) {
    await Bun.sleep(100);
    print("rolled back");
    throw error;
  }
}

await confirm(openTerminal(), plan, move).catch((error) => process.exit(error.exitCode));
