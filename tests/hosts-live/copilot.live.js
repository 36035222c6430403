import { test } from "bun:test";
import * as copilot from "./hosts/copilot.js";
import { outside, PATIENCE, tool } from "./lab.js";
import { HostRig } from "./rig.js";

const { shell } = copilot.tools;

test(
  "a rule that allows or denies a command still does after a cd",
  async () => {
    const rig = new HostRig(copilot);
    const args = ["--allow-tool=shell(touch)", "--allow-tool=shell(mkdir)", "--deny-tool=shell(mkdir)"];
    await rig.turn([shell("cd sub"), shell("touch allowed"), shell("mkdir denied"), shell("cp allowed unasked")], {
      args,
    });
    rig.expectPlaces({ allowed: rig.sub, denied: null, unasked: null });
  },
  PATIENCE,
);

test(
  "a rule that denies a command still does where there is an environment to load",
  async () => {
    const rig = new HostRig(copilot);
    rig.call(["direnv", "allow", rig.write("ws/.envrc", "export NAME=loaded")]);
    const args = ["--allow-all-tools", "--deny-tool=shell(mkdir)"];
    await rig.turn([shell("mkdir denied"), shell("printenv NAME | xargs touch")], { args });
    rig.expectPlaces({ denied: null, loaded: rig.ws });
  },
  PATIENCE,
);

test(
  "no command runs while cdsh is missing",
  async () => {
    const rig = new HostRig(copilot);
    await rig.turn([shell("cd sub"), outside(`rm ${rig.state}/bin/cdsh`), shell("touch astray")]);
    rig.expectPlaces({ astray: null });
  },
  PATIENCE,
);

test(
  "a subagent's cdsh command moves that subagent",
  async () => {
    const rig = new HostRig(copilot);
    const child = [shell("cdsh cd sub"), shell("touch child")];
    await rig.turn([copilot.tools.subagent("child"), shell("touch parent")], { scripts: { child } });
    rig.expectPlaces({ child: rig.sub, parent: rig.ws });
  },
  PATIENCE,
);

test(
  "a closing cd counts after long output, and once a background command's output is read",
  async () => {
    const rig = new HostRig(copilot);
    rig.env.TMPDIR = rig.mkdir("home/tmp");
    await rig.turn([
      shell("seq 1 30000; cd sub"),
      shell("touch long"),
      tool("bash", { command: "sleep 1; cd deep", description: "step", mode: "async", shellId: "job" }),
      tool("read_bash", { shellId: "job", delay: 60 }),
      shell("touch late"),
    ]);
    rig.expectPlaces({ long: rig.sub, late: rig.deep });
  },
  PATIENCE,
);
