// Renames, relocations and new conversations, for the hosts whose own test files do not cover them.
import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { HOSTS } from "./hosts.js";
import { PATIENCE, waitFor } from "./lab.js";
import { HostRig, ONLY_SESSION } from "./rig.js";
import { User } from "./user.js";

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

  test(
    `${host.name}: a relocation that the user agreed to happens when it exits`,
    async () => {
      const rig = new HostRig(host);
      rig.write("home/.config/cdsh/config.toml", 'consent = "agent"');
      const user = new User(rig);
      await user.start();
      await user.turn(shell("echo earlier"), host.tools.cd({ path: rig.other, workspace: true, confirmed: true }));
      expect(rig.sessions()[0]).toMatchObject({ workspace: rig.ws, relocation: { state: "queued" } });
      await user.quit();
      await waitFor("the move", () => rig.sessions()[0].workspace === rig.other);
      await rig.turn([shell("touch continued")], { resume: true, cwd: rig.other });
      expectHistory(rig);
      rig.expectPlaces({ continued: rig.other });
    },
    PATIENCE,
  );

  test(
    `${host.name}: a new conversation in the same host starts in the workspace, under the last one's guard`,
    async () => {
      const rig = new HostRig(host);
      const user = new User(rig);
      await user.start();
      const lastWords = await user.turn(shell("cd sub"));
      user.run(`cdsh guard set --write ${rig.ws} ${ONLY_SESSION}`);
      await user.enter(host.name === "kilo" ? "/new" : "/clear");
      await waitFor(
        () => `an empty screen:\n${user.screen()}`,
        () => !user.screen().includes(lastWords),
      );
      await user.turn(shell(`touch fresh ${rig.other}/escaped`));
      rig.expectPlaces({ fresh: rig.ws, escaped: null });
    },
    PATIENCE,
  );
}
