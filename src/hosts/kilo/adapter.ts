import type { Adapter } from "../../adapter/contract.ts";
import { toolsOfKind } from "../../call/tool-call.ts";
import { adapterFor } from "../opencode/adapter.ts";
import { KILO } from "./brand.ts";

export const adapter: Adapter = adapterFor(KILO, {
  background_process: { kind: "shell", workdir: "workdir", hasOwnShell: true },
  ...toolsOfKind("harmless", "board_post board_read cancel_wakeup kilo_local_recall schedule_wakeup suggest"),
});
