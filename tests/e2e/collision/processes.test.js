import { describe, expect, test } from "bun:test";
import { Scratch } from "../../support/scratch.js";

const UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
const canIsolate = process.platform === "linux" && Bun.spawnSync([...UNSHARE, "true"]).success;
const hasTools = ["pgrep", "lsof", "fuser"].every((name) => Bun.which(name));

/**
 * Runs a script in process and network namespaces of its own, so that no kill can reach anything else. `one` serves its
 * worktree on port 5174, `two` serves the main checkout on 5173, and the user has a `sleep`. Returns its output by line.
 */
function play(script) {
  const box = new Scratch();
  const tree = box.worktree();
  box.write("server.js", 'Bun.serve({ port: process.argv[2], fetch: () => new Response("") });');
  box.write("idle/bash", "#!/bin/sh\n", 0o755);
  const opening = `
    ip link set lo up; export ROOT=${box.root}
    as() { cdsh --session "$1" -c "$2"; }
    verdict() { CDSH_SHELL=$ROOT/idle/bash as one "$1" 2>$ROOT/said; echo "$? $1"; }
    listening() { until (: < /dev/tcp/127.0.0.1/$1) 2>/dev/null; do sleep .02; done; }
    serve() { as $1 "(exec -a $1-server ${process.execPath} $ROOT/server.js $2) >/dev/null 2>&1 & echo \\$! > $ROOT/$1"; listening $2; }
    alive() { for name in one two user; do grep -qsE 'sleeping|running' /proc/$(cat $ROOT/$name)/status && printf '%s ' $name; done; echo; }
    cdsh --session one cd ${tree} >/dev/null 2>&1; serve one 5174; serve two 5173
    sleep 600 & echo $! > $ROOT/user`;
  const env = { CDSH_SESSION: null, PATH: `${box.env.PATH}:/usr/sbin:/sbin` };
  const { stdout, stderr } = box.call([...UNSHARE, "bash", box.write("play", `${opening}\n${script}`)], { env });
  return Object.assign(
    stdout
      .trimEnd()
      .split("\n")
      .map((line) => line.trim()),
    { stderr, box, tree },
  );
}

const verdicts = (commands) => commands.map((command) => `verdict '${command.replaceAll("'", "'\\''")}'`).join("\n");

const HARMFUL_KILLS = [
  "pkill -f server.js",
  "pkill -9 -f 'two-serv[e]r'",
  "pkill --signal KILL -ef 5173",
  "pkill sleep",
  `${"kill 4194303; ".repeat(21)}pkill sleep`,
  "killall -9 sleep",
  "killall -r '^sle'",
  "kill $(cat $ROOT/two)",
  "kill -s KILL $(pgrep -f server.js)",
  "kill `pidof sleep`",
  "pgrep -f server.js | xargs -r kill",
  "lsof -ti:5173 | xargs kill -9",
  "P=$(lsof -t -i :5173 || true); kill $P",
  "for p in $(pgrep sleep); do kill $p; done",
  "pgrep sleep | while read p; do kill $p; done",
  "ps aux | grep two-server | grep -v grep | awk '{print $2}' | xargs kill",
  "fuser -k 5173/tcp",
  "fuser -KILL -k -n tcp 5173",
  "timeout 5 bash -c 'pkill bun'",
];
const HARMLESS_KILLS = [
  "pkill -f one-server",
  "pkill -f nothing-of-that-name",
  "pkill -0 bun",
  "pkill -x slee",
  "killall slee",
  "kill $(cat $ROOT/one)",
  "kill -0 $(cat $ROOT/two)",
  "kill -l",
  "lsof -ti:5174 | xargs kill",
  "lsof -ti:5199 | xargs -r kill",
  "fuser -k 5174/tcp",
  "fuser 5173/tcp",
  "pgrep -f server.js; sleep 9 & kill $!",
  "ps aux | grep one-server | grep -v grep | awk '{print $2}' | xargs kill",
  "echo pkill -f server.js",
];

describe.if(canIsolate && hasTools)("in namespaces of their own", () => {
  test("a kill is stopped when it would reach what the session did not start, and nothing is signalled to find out", () => {
    const said = play(`${verdicts([...HARMFUL_KILLS, ...HARMLESS_KILLS])}\nalive`);
    const expected = [...HARMFUL_KILLS.map((each) => `125 ${each}`), ...HARMLESS_KILLS.map((each) => `0 ${each}`)];
    expect([...said], said.stderr).toEqual([...expected, "one two user"]);
  }, 60_000);

  test("the real programs agree [slow]", () => {
    const revive = `grep -qs two <<< "$(alive)" || serve two 5173; grep -qs one <<< "$(alive)" || serve one 5174
      grep -qs user <<< "$(alive)" || { sleep 600 & echo $! > $ROOT/user; until pgrep -x sleep >/dev/null; do :; done; }`;
    // A process that has been signalled has the signal pending, or is gone.
    const run = `verdict() { bash -c "$1" >/dev/null 2>&1; spared=yes
      for name in two user; do p=$(cat $ROOT/$name); grep -qsE '^S(hd|ig)Pnd:.*[1-9]|zombie' /proc/$p/status || ! [ -s /proc/$p/exe ] && { spared=no; while [ -e /proc/$p/exe ]; do :; done; }; done
      echo $spared; kill -9 $(cat $ROOT/one); while [ -e /proc/$(cat $ROOT/one)/exe ]; do :; done; ${revive}\n}`;
    const said = play(`exec 2>/dev/null; ${run}\n${verdicts([...HARMFUL_KILLS, ...HARMLESS_KILLS])}`);
    expect([...HARMFUL_KILLS, ...HARMLESS_KILLS].filter((_, at) => said[at] !== "yes")).toEqual(HARMFUL_KILLS);
  }, 60_000);

  test("the message names the owners and the session's own ids, and the same call then runs", () => {
    const said = play(`cat $ROOT/one; as one 'pkill -f server.j[s]' 2>&1; alive; as one 'pkill -f server.j[s]'
      while pgrep bun >/dev/null; do :; done; alive`);
    expect(said[1]).toContain('`two-server server.js` (the session "two")');
    expect(said[1]).toContain(`This session's own: ${said[0]} \`one-server server.js\``);
    expect(said.slice(-2)).toEqual(["one two user", "user"]);
  });

  test("by id, a host is stopped and the user's program is not", () => {
    const said = play(`verdict "kill $(cat $ROOT/user)"; verdict "kill $$"
      cdsh --session two turn start --pid $(cat $ROOT/user); verdict "kill $(cat $ROOT/user)"; cat $ROOT/said`);
    expect(said.slice(0, 3).map((line) => line.split(" ")[0])).toEqual(["0", "125", "125"]);
    expect(said[3]).toContain('the host of the session "two"');
  });

  test("a port that is held from another checkout is told whose it is, until the session insists", () => {
    const named = [
      "curl localhost:5173/a",
      "npx playwright test --base-url=http://127.0.0.1:5173",
      "PORT=5173 npm start",
      "./serve --port 5173",
      "URL='http://[::1]:5173' make test",
      "nc -z localhost 5173",
    ];
    const quiet = [
      "curl localhost:5174",
      "curl localhost:5199",
      "curl example.invalid:5173",
      "echo localhost:5173",
      "gh pr create -b localhost:5173",
    ];
    const said = play(`${verdicts([...quiet, ...named])}; cat $ROOT/said; ${verdicts([named[0], named[0], named[1]])}`);
    const codes = said.filter((line) => /^\d+ /.test(line)).map((line) => Number.parseInt(line, 10));
    expect(codes).toEqual([...quiet.map(() => 0), ...named.map(() => 125), 0, 0, 0]);
    expect(play(`verdict 'cd ../ws && curl localhost:5173'; cat $ROOT/said`).join("\n")).not.toContain("is held");
    expect(said.join("\n")).toContain(`port 5173 is held from another checkout, ${said.box.ws}, by`);
  });

  test("ps lists what agents started, and ends only what it is asked to", () => {
    const said =
      play(`as two 'setsid bash -c "env -i sleep 601; :" >/dev/null 2>&1 &'; until pgrep -fx 'sleep 601' >/dev/null; do :; done
      CDSH_HOME=$ROOT/elsewhere as ghost 'sleep 602 >/dev/null 2>&1 &'
      cdsh ps --json | tr -d '\\n'; echo
      cdsh ps --stop --yes; alive
      as one 'cdsh ps --stop --yes --session two' 2>&1 | head -1
      cdsh --session two session close; cdsh ps --stop >/dev/null 2>&1; alive
      as one 'cdsh ps --stop --ended --yes | cat >/dev/null; echo $?'; alive; pgrep -c sleep
      as one 'cdsh ps --stop --yes | cat >/dev/null; echo $?'; alive`);
    const listed = JSON.parse(said[0]).map(({ session, checkout, ports }) => [session, checkout, ports]);
    const { ws } = said.box;
    expect(listed).toEqual([
      ["one", said.tree, [5174]],
      ["two", ws, [5173]],
      ["two", ws, []],
      ["two", ws, []],
    ]);
    const refusal = 'cdsh: the session "two" is still at work.';
    expect(said.slice(1)).toEqual(["one two user", refusal, "one two user", "0", "one user", "2", "0", "user"]);
  });

  test("a finished subagent's server is its parent's", () => {
    const said = play(`cdsh --session one session fork kid; serve kid 5175; cdsh --session kid session close
      verdict 'pkill -f kid-server'; cdsh ps --ended --json`);
    expect([...said]).toEqual(["0 pkill -f kid-server", "[]"]);
  });

  test("lsof, which macOS uses, finds the same ports", () => {
    const source = `${import.meta.dir}/../../../src/system/listeners.ts`;
    const ask = `const m = await import("${source}"); for (const all of [m.listeners(), m.listenersByLsof()]) console.log([...all.ports].sort().join(), all.portsOf(+process.argv[1]).join())`;
    expect([...play(`${process.execPath} -e '${ask}' $(cat $ROOT/two)`)]).toEqual(["5173,5174 5173", "5173,5174 5173"]);
  });
});

test("each checkout keeps ten ports of its own, and PORT is left alone", () => {
  const box = new Scratch();
  const tree = box.worktree();
  const port = (opening = "") => box.ok("-c", `${opening}echo "$CDSH_PORT$PORT"`);
  const [main, visited] = [port(), port(`cd ${tree} && `)];
  box.ok("cd", tree);
  expect([port(), port(`cd ${box.sub} && `), port(`cd ${box.other} && `)]).toEqual([visited, main, ""]);
  expect(Math.abs(main - visited)).toBeGreaterThanOrEqual(10);
});
