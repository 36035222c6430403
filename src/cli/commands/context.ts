import { noticeFor } from "../../adapter/notice.ts";
import { statusOf } from "../../adapter/status.ts";
import { loadConfig } from "../../session/config.ts";
import { print } from "../../system/output.ts";
import { type Command, defineCommand, peekedSession } from "../command.ts";

export const context: Command = defineCommand({
  command: "context",
  describe: "Print what the model should be told about its directory, if anything",
  handler: (options) => {
    const config = loadConfig();
    const notice = noticeFor(statusOf(peekedSession(options), config), config);
    if (notice) print(notice);
  },
});
