import { loadConfig } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { type HookEvent, reply } from "./event.ts";
import { unmarked } from "./marker.ts";
import { noticeAt } from "./notice.ts";
import { caughtUp, sessionFor } from "./sessions.ts";
import { SEARCH_TOOLS } from "./tools.ts";

/** What the host's own result needs: a replacement, and a word to the model. */
export interface Amendment {
  output?: JsonObject;
  note?: string;
}

const MARKER_LOST =
  "Another hook rewrote this command, so it ran in the main agent's directory. Start commands with `cd DIRECTORY &&`.";
const RESET = "Shell cwd was reset to ";

export async function afterTool(event: HookEvent): Promise<JsonObject | null> {
  const config = loadConfig();
  const response = isObject(event.raw.tool_response) ? event.raw.tool_response : {};
  const before = await sessionFor(event, config);
  const { marker, command } = unmarked(String(event.input.command ?? ""));
  const relayed =
    marker.relay && !marker.background
      ? (await import("./relayed.ts")).applyRelayed(before, marker.relay, response, event.raw.error)
      : { session: before, output: undefined };
  const session = await caughtUp(relayed.session, event, config);
  const { directory } = sessionPosition(session.record, config);

  let amendment: Amendment = {};
  if (event.tool === "Bash" && String(response.stderr).includes(RESET)) {
    const start = sessionPosition(before.record, config).directory;
    amendment = (await import("./amendments.ts")).afterReset(command, start, directory, event.directory);
  } else if (event.tool === "Bash" && event.agent !== undefined && !marker.relay && directory !== event.directory) {
    amendment = { note: MARKER_LOST };
  } else if (SEARCH_TOOLS.includes(event.tool) && directory !== event.directory) {
    amendment = (await import("./amendments.ts")).afterSearch(response, event.directory);
  }
  const context = [relayed.note, noticeAt(event, session, config), amendment.note].filter(Boolean).join("\n");
  const output = relayed.output ?? amendment.output;
  if (context === "" && output === undefined) return null;
  return reply(event, { additionalContext: context || undefined, updatedToolOutput: output });
}
