// The engine's rules, through every host's wire format. What only one host does is in that host's own file.
import { describe, expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { Driver, HOSTS } from "./drivers.js";

const KID = { agent: "kid" };

describe.each(HOSTS)("%s", (host) => {
  const unless = (...hosts) => test.skipIf(hosts.includes(host));
  /** Qwen Code ignores a rewrite, and Claude Code has made the path absolute, so those calls are denied. */
  const expectToReach = ({ path, denied }, expected) =>
    denied && ["qwen", "claude"].includes(host) ? expect(denied).toContain(expected) : expect(path).toBe(expected);

  function scene() {
    const agent = new Driver(host);
    return { agent, box: agent.box };
  }

  test("a closing cd moves commands and file tools, and `cd -` goes back", () => {
    const { agent, box } = scene();
    expect(agent.write("a")).toEqual({ path: `${box.ws}/a` });
    expect(agent.shell("cd sub").said).toContain(box.sub);
    expect(agent.where()).toBe(box.sub);
    expectToReach(agent.write("a"), `${box.sub}/a`);
    expect(agent.write(`${box.other}/a`)).toEqual({ path: `${box.other}/a` });
    agent.shell("cd -");
    expect(agent.where()).toBe(box.ws);
  });

  // dsh sends the whole notice with every request.
  unless("dsh")("the notice comes once, and then its first sentence opens each turn, in case of a rewind", () => {
    const { agent, box } = scene();
    const opening = () => [agent.send({ kind: "turn-start" }).notice, agent.send({ kind: "turn-end" })][0];
    expect(opening()).toBeUndefined();
    agent.user("cd", "sub");
    expect(opening()).toContain("Relative paths");
    expect(opening()).toBe(`The working directory is "${box.sub}".`);
    agent.user("cd", "..");
    expect(opening()).toContain("no longer apply");
  });

  test("a move from outside waits for the turn's end", () => {
    const { agent, box } = scene();
    agent.send({ kind: "turn-start" });
    agent.user("cd", box.deep);
    expect(agent.status()).toMatchObject({ directory: box.ws, waitingMove: box.deep });
    agent.send({ kind: "turn-end" });
    expect(agent.status()).toMatchObject({ directory: box.deep, waitingMove: null });
  });

  test("a resume stays where it was, and a clear starts at the workspace", () => {
    const { agent, box } = scene();
    agent.shell("cd sub");
    agent.send({ kind: "close" });
    agent.root = box.ws;
    agent.send({ kind: "start", cause: "resume" });
    expect(agent.where()).toBe(box.sub);
    Object.assign(agent, { id: "two", root: box.ws });
    agent.send({ kind: "start", cause: "clear" });
    expect(agent.where()).toBe(box.ws);
  });

  // Gemini CLI's hooks cannot tell a subagent from its parent.
  unless("gemini")("a subagent starts where its parent is, moves by itself, and ends with the conversation", () => {
    const { agent, box } = scene();
    agent.shell("cd sub");
    agent.send({ kind: "subagent-start", ...KID });
    expect(agent.where(KID)).toBe(box.sub);
    agent.shell("cd deep", KID);
    expect([agent.where(KID), agent.where()]).toEqual([box.deep, box.sub]);
    agent.send({ kind: "close" });
    expect(agent.sessions()).toEqual(["one"]);
  });

  // Claude Code and Qwen Code name that place in ways of their own.
  unless(
    "gemini",
    "claude",
    "qwen",
  )("a subagent that its host starts in a worktree works there", () => {
    const { agent, box } = scene();
    const kid = { ...KID, root: box.worktree() };
    agent.shell("cd sub");
    agent.send({ kind: "subagent-start", ...kid });
    expect(agent.where(kid)).toBe(kid.root);
    expect(agent.write("a", kid)).toEqual({ path: `${kid.root}/a` });
    agent.shell("mkdir own && cd own", kid);
    expect([agent.where(kid), agent.where()]).toEqual([`${kid.root}/own`, box.sub]);
  });

  test("a directory that has gone stops commands and relative paths, until a cd leads out", () => {
    const { agent, box } = scene();
    agent.user("cd", box.deep);
    rmSync(box.deep, { recursive: true });
    expect(agent.shell("touch lost").said).toContain("no longer exists");
    expect(agent.write("lost").denied).toBeDefined();
    expect(agent.write(`${box.other}/a`)).toEqual({ path: `${box.other}/a` });
    expect(existsSync(`${box.ws}/lost`)).toBe(false);
    agent.shell(`cd ${box.sub}`);
    expect(agent.where()).toBe(box.sub);
  });

  test("a damaged record stops them too, until an absolute cd", () => {
    const { agent, box } = scene();
    box.write(agent.stateFile("session.json"), "{");
    expect(agent.shell("touch lost").said).toContain("damaged");
    expect(agent.write("lost").denied).toContain("damaged");
    expect(existsSync(`${box.ws}/lost`)).toBe(false);
    agent.shell(`cd ${box.sub}`);
    expect(agent.where()).toBe(box.sub);
  });

  test("a guard holds commands and file tools, and denies a tool of the host's that cdsh does not know", () => {
    const { agent, box } = scene();
    expect(agent.before("novelty", {}).denied).toBeUndefined();
    agent.user("guard", "set", "--write", "sub");
    agent.shell("touch denied; touch sub/allowed");
    expect([`${box.ws}/denied`, `${box.sub}/allowed`].map(existsSync)).toEqual([false, true]);
    expect(agent.write(`${box.ws}/a`).denied).toContain("guard");
    expect(agent.write(`${box.sub}/a`)).toEqual({ path: `${box.sub}/a` });
    expect(agent.before("novelty", {}).denied).toContain("novelty");
    expect(agent.before(agent.wire.foreign, {}).denied).toBeUndefined();
  });

  test("a damaged guard or a bad configuration stops tools", () => {
    const { agent, box } = scene();
    box.write(agent.stateFile("guard.json"), "{");
    expect(agent.shell("touch lost").said).toContain("damaged");
    expect(agent.write(`${box.ws}/a`).denied).toContain("damaged");
    agent.user("guard", "clear");
    box.write("home/.config/cdsh/config.toml", "follow = ");
    expect(agent.shell("touch lost").said).toContain("config.toml");
    expect(agent.write(`${box.ws}/a`).denied).toContain("config.toml");
    expect(existsSync(`${box.ws}/lost`)).toBe(false);
  });
});
