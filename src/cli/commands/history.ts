import { readHistory } from "../../session/history.ts";
import { settleInbox } from "../../session/store.ts";
import { print } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { type Command, defineCommand, JSON_OPTION, peekedSession, printJson } from "../command.ts";
import { shownTime } from "../local-time.ts";

export const history: Command = defineCommand({
  command: "history",
  describe: "List the session's moves, newest first",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: (options) => {
    const { id } = peekedSession(options).record;
    settleInbox(id);
    const visits = readHistory(id);
    if (options.json) return printJson(visits);
    // Consecutive visits to one directory are shown once: a relocation records the session's directory again.
    for (const { at, directory } of visits.filter((each, index) => each.directory !== visits[index + 1]?.directory))
      print(printable(`${shownTime(Date.parse(at))}  ${directory}`));
  },
});
