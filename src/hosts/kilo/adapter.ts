import type { Adapter } from "../../adapter/contract.ts";
import { toolsOfKind } from "../../call/tool-call.ts";
import { adapterFor } from "../opencode/adapter.ts";
import type { Brand } from "../opencode/home.ts";

/** Kilo is a fork of OpenCode, and takes the same plugin. */
export const KILO: Brand = { name: "kilo", title: "Kilo" };

export const adapter: Adapter = adapterFor(KILO, {
  background_process: { kind: "shell", workdir: "workdir", hasOwnShell: true },
  ...toolsOfKind("harmless", "board_post board_read cancel_wakeup kilo_local_recall schedule_wakeup suggest"),
});
