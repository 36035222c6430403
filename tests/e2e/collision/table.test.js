import { expect, test } from "bun:test";
import { Scratch } from "../../support/scratch.js";
import { SCENES, START } from "./scenes.js";

const WORLD = "ws tree ended spare copy";

function play({ steps }) {
  const box = new Scratch();
  box.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
  for (const [who, script] of [["user", START], ...steps]) {
    const done = who === "user" ? box.call(["bash", "-ec", script]) : box.sh(script, { env: { CDSH_SESSION: who } });
    expect(done.code, done.stderr).toBe(0);
  }
  return box;
}

/** The commands after which the others' work is not as it was. Each runs in a fresh copy, with no cdsh. */
function harmfulInFact(box, { theirs, directory = "." }, commands) {
  const state = (command) =>
    `cd ${box.root}; rm -rf ${WORLD}; cp -pR saved/* .; cd ws/${directory}; git update-index -q --refresh
     (${command}\n) </dev/null >/dev/null 2>&1; cd ${box.ws}; (${theirs}) 2>/dev/null; echo ====`;
  const script = [
    `git repack -adq; git pack-refs --all; cd ..; mkdir saved; cp -pR ${WORLD} saved`,
    ...["true", ...commands].map(state),
  ].join("\n");
  const [before, ...after] = box.call(["bash", box.write("play.sh", script)]).stdout.split("====\n");
  expect(after.length).toBe(commands.length + 1);
  return commands.filter((_, at) => after[at] !== before);
}

for (const [name, scene] of Object.entries(SCENES)) {
  const { harmful, harmless, unseen = [], theirs } = scene;

  test(`${name}: cdsh stops the ${harmful.length} harmful commands, and none of the ${harmless.length} harmless`, () => {
    const box = play(scene);
    const env = { CDSH_SHELL: box.write("idle/bash", "#!/bin/sh\n", 0o755) };
    const verdicts = new Map([...harmful, ...harmless].map((command) => [command, box.sh(command, { env })]));
    expect({
      misses: harmful.filter((command) => verdicts.get(command).code !== 125),
      falseAlarms: harmless.flatMap((command) =>
        verdicts.get(command).code === 0 ? [] : [[command, verdicts.get(command).stderr]],
      ),
    }).toEqual({ misses: [], falseAlarms: [] });
  }, 60_000);

  test(`${name}: real git agrees [slow]`, () => {
    expect(harmfulInFact(play(scene), scene, [...harmful, ...unseen, ...harmless])).toEqual([...harmful, ...unseen]);
  }, 60_000);

  for (const command of unseen) {
    test(`${name}: undo brings back what \`${command}\` takes`, () => {
      const box = play(scene);
      const state = () => box.call(["bash", "-c", theirs]).stdout;
      const before = state();
      box.ok("-c", command);
      expect(state()).not.toBe(before);
      box.ok("undo", "--yes");
      expect(state()).toBe(before);
    });
  }
}
