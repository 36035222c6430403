import { readHistory } from "../../session/store/history.ts";
import { applyInbox } from "../../session/store/store.ts";
import { print } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { type CliCommand, defineCommand, JSON_OPTION, peekedSession, printJson } from "../command.ts";
import { shownTime } from "../local-time.ts";

export const history: CliCommand = defineCommand({
  command: "history",
  describe: "List the session's moves, newest first",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: (options) => {
    const { id } = peekedSession(options).record;
    applyInbox(id);
    const visits = readHistory(id);
    if (options.json) return printJson(visits);
    // Consecutive visits to one directory are shown once: a relocation records the session's directory again.
    for (const { at, directory } of visits.filter((each, index) => each.directory !== visits[index + 1]?.directory))
      print(printable(`${shownTime(Date.parse(at))}  ${directory}`));
  },
});
