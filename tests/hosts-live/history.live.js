// A call lands where the model was last told that it is, after the host has forked, rewound or moved the conversation.
import { expect, test } from "bun:test";
import * as copilot from "./hosts/copilot.js";
import * as kilo from "./hosts/kilo.js";
import * as qwen from "./hosts/qwen.js";
import { PATIENCE, waitFor } from "./lab.js";
import { HostRig, ONLY_SESSION } from "./rig.js";
import { User } from "./user.js";

/** Types a command, and then presses Enter at each of these screens but the last. */
async function choose(user, command, ...screens) {
  await user.enter(command);
  await user.see(screens[0]);
  for (const [index, next] of screens.slice(1).entries()) await user.confirm(screens[index], next);
}

const WAYS = [
  {
    host: copilot,
    fork: (user) => choose(user, "/fork", "Forked from"),
    rewind: (user) => choose(user, "/rewind", "Rewind to a previous point", "Conversation only", "Rewound"),
  },
  {
    host: kilo,
    async fork(user) {
      await choose(user, "/fork", "Full session", { test: (screen) => !screen.includes("Full session") });
      await waitFor("the fork", () => user.rig.sessions().length === 2);
    },
    rewind: (user) => choose(user, "/undo", "1 message reverted"),
  },
  {
    host: qwen,
    // Its /branch, /cd and /rewind take themselves for a reply in progress and refuse, with or without cdsh.
    async fork(user) {
      await user.quit();
      await user.start({ resume: true, args: ["--fork-session"] });
    },
    async rewind(user) {
      const [turns, question] = [/Rewind Conversation/, /conversation only|\(y\/n\)/i];
      let looks = 0;
      // Two presses count only if they come close together, which a busy machine can spoil.
      await waitFor("the list of turns", () => {
        if (turns.test(user.screen())) return true;
        if ([0, 2].includes(looks++ % 50)) user.press("Escape");
        return false;
      });
      await user.confirm(turns, question);
      await user.confirm(question, /rewound/i);
    },
  },
];

async function movedToSub(host) {
  const user = new User(new HostRig(host));
  await user.start();
  await user.turn(host.tools.shell("echo earlier"));
  await user.turn(host.tools.shell("cd sub"));
  return user;
}

async function expectNextCallIn(user, directory) {
  const step = user.rig.host.tools.shell(`touch next ${user.rig.root}/escaped`);
  await user.turn(step);
  user.rig.expectPlaces({ next: directory });
  expect(user.rig.noticesBefore(step).at(-1)).toBe(directory);
}

for (const { host, fork, rewind } of WAYS) {
  test(
    `${host.name}: a fork has the source's directory and guard`,
    async () => {
      const user = await movedToSub(host);
      user.run(`cdsh guard set --write ${user.rig.ws} ${ONLY_SESSION}`);
      await fork(user);
      await expectNextCallIn(user, user.rig.sub);
      user.rig.expectPlaces({ escaped: null });
      expect(user.rig.sessions()).toHaveLength(2);
    },
    PATIENCE,
  );

  test(
    `${host.name}: after a rewind to before a move, the session stays and the model is told`,
    async () => {
      const user = await movedToSub(host);
      await rewind(user);
      // The prompt that was taken back is offered again.
      await user.see("script:turn1x");
      user.press("C-e", "C-u");
      await expectNextCallIn(user, user.rig.sub);
      expect(user.rig.requests("turn2x")[0]).not.toContain("end-of-turn1x");
    },
    PATIENCE,
  );
}

test(
  "copilot: its own /cd takes the session along",
  async () => {
    const user = await movedToSub(copilot);
    await user.enter(`/cd ${user.rig.other}`);
    await user.see(/Changed working directory/i);
    await expectNextCallIn(user, user.rig.other);
    expect(user.rig.sessions()).toMatchObject([{ workspace: user.rig.other }]);
  },
  PATIENCE,
);

test(
  "kilo: /cd moves the session at once",
  async () => {
    const user = await movedToSub(kilo);
    await user.enter(`/cd ${user.rig.deep}`);
    await waitFor("the move", () => user.rig.sessions()[0].directory === user.rig.deep);
    await user.idle();
    await expectNextCallIn(user, user.rig.deep);
  },
  PATIENCE,
);
