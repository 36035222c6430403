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
