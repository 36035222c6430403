import { beforeEach, describe, expect, test } from "bun:test";
import { Scratch } from "../../support/scratch.js";
import { CdshTerminal, KEY } from "../../support/terminal.js";

/** Runs a program with a FUSE mount over `path` that nothing serves, so that every access waits for good. */
const withDeadMount = (path) => [
  ...["unshare", "-m", "sh", "-c"],
  'exec 9<>/dev/fuse && mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 dead "$0" && exec "$@"',
  path,
];

const canMount = Bun.which("unshare") !== null && Bun.spawnSync([...withDeadMount("/mnt"), "true"]).success;

let box;
let mount;
beforeEach(() => {
  box = new Scratch();
  mount = box.mkdir("nfs");
});

const visit = (...names) => names.map((name) => box.ok("cd", box.mkdir(name)));
const open = (options) => new CdshTerminal(box, ["ui"], { prefix: withDeadMount(mount), ...options });

describe.if(canMount)("a dead mount", () => {
  test("in the history is marked, holds up no other row and cannot be chosen", async () => {
    box.worktree();
    visit("tree", "nfs/a", "nfs/b", "nfs/c", "ws/sub");
    const terminal = open();
    await terminal.see(/~\/tree +fix/);
    await terminal.see(/~\/nfs\/c +no answer/);
    terminal.type("-");
    await terminal.see("does not answer");
    terminal.type(`tree${KEY.enter}`);
    expect(await terminal.finished()).toEqual({ code: 0, stdout: `${box.root}/tree\n` });
  });

  test("under a worktree is marked, and holds up neither the keys nor the other worktrees", async () => {
    box.worktree("nfs/tree");
    box.git("worktree", "add", "-qb", "sound", `${box.root}/sound`);
    box.write("sound/new", "its text");
    const terminal = open({ env: { CDSH_SESSION: null } });
    await terminal.see(/fix +no answer.*\n +sound +1/);
    terminal.type(KEY.down + KEY.ctrl("x"));
    await terminal.see(/Remove fix.*does not answer/s);
    terminal.type(KEY.enter + KEY.down);
    await terminal.see("+its text");
    terminal.type(KEY.escape);
    expect((await terminal.finished()).code).toBe(130);
  });

  test("cannot be chosen before it is marked, either", async () => {
    visit("nfs/a", "nfs/b", "nfs/c", "nfs/d", "ws/sub");
    const terminal = open();
    await terminal.see("quit");
    terminal.type(`nfs/a${KEY.enter}`);
    await terminal.see("does not answer");
    terminal.type(KEY.ctrl("c"));
    expect((await terminal.finished()).code).toBe(130);
    expect(box.where()).toBe(box.sub);
  });

  test("as the session's directory can be left", async () => {
    visit("other", "nfs/a");
    const terminal = open();
    await terminal.see(/~\/nfs\/a +no answer/);
    terminal.type("-");
    await terminal.see("● ~/other");
    terminal.type(`ws${KEY.enter}`);
    expect(await terminal.finished()).toEqual({ code: 0, stdout: `${box.ws}\n` });
  });

  test("as the workspace stops a move that would touch it, with the reason", async () => {
    box.ok("session", "open", box.mkdir("nfs/project"));
    box.ok("guard", "set", "--write", ".");
    visit("ws/sub");
    box.ok("cd", box.other, "--workspace");
    const terminal = open({ env: { CDSH_DEFAULT_DIR: "." } });
    await terminal.see("asks to relocate");
    terminal.type("-");
    await terminal.see("does not answer");
    terminal.type(KEY.ctrl("t"));
    await terminal.see((screen) => screen.includes("╭") && screen.includes("does not answer"));
    terminal.type(KEY.ctrl("c"));
    expect((await terminal.finished()).code).toBe(130);
  });
});
