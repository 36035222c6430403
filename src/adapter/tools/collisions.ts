import { type Tool, textIn, writtenPaths } from "../../call/tool-call.ts";
import { watchWrites } from "../../collision/other-checkout.ts";
import { watchCommand } from "../../git/watch.ts";
import type { JsonObject } from "../../system/json.ts";
import { absolutePath } from "../../system/paths.ts";
import { toBytes } from "../../system/text.ts";
import type { CallContext } from "../contract.ts";
import { ownWorkdir, placedIn } from "./commands.ts";

/** Throws to stop a call that collides with others' work, or returns a line to say. `changes` are the engine's own. */
export function watchCall(
  context: CallContext,
  tool: Tool,
  changes: JsonObject = {},
): Promise<string | null> | string | null {
  const { call, session, config, directory, hostDirectory } = context;
  if (directory === null) return null;
  if (tool.kind === "shell") {
    const script = toBytes(textIn(call.input, "command"));
    return watchCommand(session, config, script, ownWorkdir(context, tool) ?? directory);
  }
  const paths = writtenPaths(tool, { ...call.input, ...changes }).map((path) =>
    absolutePath(path, () => hostDirectory),
  );
  return paths.length > 0 ? watchWrites(session, config, paths, placedIn(context) ?? directory) : null;
}
