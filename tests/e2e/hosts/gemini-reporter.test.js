// Under `cdsh run` no hook runs after a command, and its shell starts a reporter.
import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { awaitReporters, GeminiStandIn, UNHOOKED, wrapped } from "../../support/gemini.js";
import { until } from "../../support/scratch.js";

let gemini;

beforeEach(() => {
  gemini = new GeminiStandIn();
  Object.assign(gemini.env, UNHOOKED);
  gemini.git("init", "-q");
  gemini.write("ws/draft", "unsaved\n");
  gemini.hook("SessionStart", { source: "startup" });
});

const changed = () =>
  JSON.parse(gemini.user("changes", "--json")).map(({ files }) => files.map(({ path }) => basename(path)));
const openCalls = () => readdirSync(`${gemini.state}/undo/v2/open`);
const run = (command) => gemini.call([gemini.bash, "-c", wrapped(command, gemini.jobs)]);

/** A loop that ends when the file `hold` goes, as it does with the scratch folder. */
const holding = () => `while [ -e ${gemini.write("hold", "")} ]; do sleep 0.02; done`;

/** Starts a command that writes `made`, and then holds. */
async function startWaiting(end) {
  const command = `touch made; ${holding()}; ${end}`;
  gemini.before("run_shell_command", { command });
  const options = { cwd: gemini.ws, env: gemini.environment(), stderr: "pipe", detached: true };
  const shell = Bun.spawn([gemini.bash, "-c", wrapped(command, gemini.jobs)], options);
  await until(() => existsSync(`${gemini.ws}/made`), "the command starts");
  return shell;
}

test("the command's status, output and descriptors are those of the real shell", () => {
  const command = 'ls /dev/fd/; printf "no newline"; wait; echo error >&2; exit 3';
  const { code, stdout, stderr } = gemini.call(["/bin/bash", "-c", wrapped(command, gemini.jobs)]);
  expect(gemini.shell(command)).toMatchObject({ code, stdout, stderr });
  expect(code).toBe(3);
});

test("a job that is left running does not hold the call up, and is listed", () => {
  const { stdout } = gemini.shell(`${holding()} >/dev/null 2>&1 & echo $!`);
  expect(readFileSync(gemini.jobs, "utf8")).toBe(stdout);
});

test("a call ends with its command, under a guard too, and also after one that the user declined", () => {
  gemini.before("run_shell_command", { command: "touch declined" });
  gemini.user("guard", "set", "--write", gemini.ws);
  expect(gemini.shell("rm draft; mkdir new && cd new").stderr).toMatch(
    /cdsh undo 1 --yes[\s\S]*The working directory is/,
  );
  gemini.write("ws/draft", "the user's\n");
  expect(gemini.shell("touch next").stderr).toBe("");
  expect(changed()).toEqual([["next"], ["draft", "new"]]);
});

test("a plain write ends by itself, and a look still brings news", () => {
  gemini.shell("echo agent > draft");
  gemini.write("ws/draft", "the user's\n");
  expect(gemini.cdsh("undo", "--yes", "--session", gemini.id).stderr).toContain("changed since");
  gemini.user("guard", "set", "--write", gemini.ws);
  expect(["ls", "ls"].map((command) => gemini.shell(command).stderr)).toEqual([expect.stringContaining("guard"), ""]);
});

test("a call that the user has approved is no longer shown as a question", () => {
  gemini.hook("BeforeAgent", { prompt: "go on" });
  gemini.hook("Notification");
  const activity = () => JSON.parse(gemini.user("status", "--json")).activity;
  expect(activity()).not.toBe("working");
  gemini.shell("ls");
  expect(activity()).toBe("working");
});

test("it is found when Gemini CLI has taken a `bash -c` off", () => {
  gemini.before("run_shell_command", { command: '/bin/bash -c "rm \\"draft\\""' });
  expect(run('rm "draft"').stderr).toContain("cdsh undo");
});

test("a command that is killed with all its children is recorded at once", async () => {
  const shell = await startWaiting("true");
  process.kill(-shell.pid, "SIGKILL");
  await until(() => openCalls().length === 0, "the call ends");
  awaitReporters(gemini);
  expect(changed()).toEqual([["made"]]);
});

test("a command in the background does not use up the notice", async () => {
  const shell = await startWaiting("cd sub");
  gemini.write(`home/.gemini/tmp/background-processes/background-${shell.pid}.log`, "");
  rmSync(`${gemini.root}/hold`);
  expect(await shell.stderr.text()).not.toContain("The working directory");
  expect(gemini.shell("true").stderr).toContain(`The working directory is "${gemini.sub}"`);

  gemini.before("run_shell_command", { command: `rm ${gemini.ws}/draft; cd ${gemini.deep}`, is_background: true });
  expect(run(`rm ${gemini.ws}/draft; cd ${gemini.deep}`).stderr).not.toContain("The working directory");
  expect(gemini.shell("true").stderr).toContain(`The working directory is "${gemini.deep}"`);
  gemini.hook("AfterAgent");
  expect(changed()).toEqual([["draft"], ["made"]]);
});
