import { expect, test } from "bun:test";
import * as kilo from "./hosts/kilo.js";
import { outside, PATIENCE } from "./lab.js";
import { HostRig, ONLY_SESSION } from "./rig.js";

const { shell, background } = kilo.tools;
const awaiting = (file) => outside(`timeout 20 sh -c 'until [ -e ${file} ]; do sleep .1; done'`);

test(
  "a background process follows the session, and is held by its guard",
  async () => {
    const rig = new HostRig(kilo);
    const guard = outside(`cdsh guard set --write ${rig.sub} ${ONLY_SESSION}`);
    const held = background(`touch ${rig.ws}/escaped\necho $(touch ${rig.ws}/expanded) "100%"\ntouch held`);
    await rig.turn([
      shell("cd sub"),
      background("touch followed"),
      awaiting(`${rig.sub}/followed`),
      guard,
      held,
      awaiting(`${rig.sub}/held`),
    ]);
    rig.expectPlaces({ followed: rig.sub, held: rig.sub, escaped: null, expanded: null });
    expect(rig.sessions()).toHaveLength(1);
  },
  PATIENCE,
);

test(
  "the user's rules hold for a background command that gets an environment",
  async () => {
    const rig = new HostRig(kilo);
    rig.call(["direnv", "allow", rig.write("ws/.envrc", "export NAME=loaded")]);
    rig.write("bin/mark", '#!/bin/sh\ntouch "$NAME"', 0o755);
    const path = "home/.config/kilo/kilo.json";
    const bash = { "*": "allow", "touch *": "deny", "cp *": "ask" };
    rig.writeJson(path, { ...JSON.parse(rig.text(path)), permission: { bash } });
    const steps = [background("touch denied"), background("cp .envrc unasked"), background(`${rig.bin}/mark`)];
    await rig.turn([...steps, awaiting(`${rig.ws}/loaded`)]);
    rig.expectPlaces({ denied: null, unasked: null, loaded: rig.ws });
  },
  PATIENCE,
);
