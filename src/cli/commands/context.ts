import { statusOf } from "../../adapter/notice/status.ts";
import { noticeFor } from "../../adapter/notice/text.ts";
import { loadConfig } from "../../session/config.ts";
import { print } from "../../system/stdio.ts";
import { type CliCommand, defineCommand, peekedSession } from "../command.ts";

export const context: CliCommand = defineCommand({
  command: "context",
  describe: "Print what the model should be told about its directory, if anything",
  handler: (options) => {
    const config = loadConfig();
    const notice = noticeFor(statusOf(peekedSession(options), config), config);
    if (notice) print(notice);
  },
});
