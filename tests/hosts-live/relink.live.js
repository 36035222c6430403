// Hosts whose own test files have no move of a stored conversation.
import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { HOSTS } from "./hosts.js";
import { PATIENCE } from "./lab.js";
import { HostRig } from "./rig.js";

for (const host of HOSTS.filter(({ name }) => ["copilot", "kilo", "qwen"].includes(name))) {
  const { shell } = host.tools;
  const expectHistory = (rig) => expect(rig.requests()[0]).toContain("echo earlier");

  test(
    `${host.name} continues in a renamed folder after relink, in the directory where it was`,
    async () => {
      const rig = new HostRig(host);
      await rig.turn([shell("echo earlier"), shell("cd sub")]);
      const cwd = `${rig.root}/renamed`;
      renameSync(rig.ws, cwd);
      rig.ok("relink", "--yes", { cwd });
      await rig.turn([shell("touch continued")], { resume: true, cwd });
      expectHistory(rig);
      rig.expectPlaces({ continued: `${cwd}/sub` });
    },
    PATIENCE,
  );

  test(
    `${host.name} continues in another project after a relocation`,
    async () => {
      const rig = new HostRig(host);
      await rig.turn([shell("echo earlier")]);
      rig.ok("relocate", rig.other, "--yes", "--session", rig.sessions()[0].session);
      await rig.turn([shell("touch continued")], { resume: true, cwd: rig.other });
      expectHistory(rig);
      rig.expectPlaces({ continued: rig.other });
    },
    PATIENCE,
  );
}
