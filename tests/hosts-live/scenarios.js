// What every host must do. A scenario gives the model's `steps`, any subagents' `scripts`, and a `check`.
// Several share one conversation, so each starts in the workspace, and names its files apart from the others'.
import { expect } from "bun:test";
import { resolve } from "node:path";
import { can } from "./hosts.js";
import { outside } from "./lab.js";
import { ONLY_SESSION } from "./rig.js";

/** Keeps a scenario to the hosts that have this feature. */
const given = (feature, scenario) => Object.assign(scenario, { feature });

/** Makes the same file in the workspace and in `sub`, and returns a function that reads both. */
function twins(rig, name, text = () => "old\n") {
  const paths = ["ws", "ws/sub"].map((folder) => rig.write(`${folder}/${name}`, text(folder)));
  return () => paths.map((path) => rig.text(path));
}

/** A search finds only what lies under the session's directory, by a path that is right when used there. */
function expectFound(rig, search, name) {
  const result = rig.resultOf(search);
  expect(result).not.toContain("decoy");
  const path = result.match(new RegExp(`[\\w/.-]*${name}`))?.[0] ?? result;
  expect(resolve(rig.sub, path)).toBe(`${rig.deep}/${name}`);
}

export const FIRST_RUN = {
  "the model is told of each change, and once": (rig, { shell }) => {
    const marks = ["before", "moved", "still", "back"].map((word) => shell(`echo ${word}`));
    return {
      steps: [marks[0], shell("cd sub"), marks[1], marks[2], shell("cd .."), marks[3]],
      check() {
        const [before, moved, still, back] = marks.map((mark) => rig.noticesBefore(mark));
        expect([before, moved, still]).toEqual([[], [rig.sub], [rig.sub]]);
        expect(back.at(-1) ?? rig.ws).toBe(rig.ws);
      },
    };
  },

  "commands follow a cd, and `cd -` goes back": given("shell", (rig, { shell }) => ({
    steps: ["cd sub", "touch moved", "cd deep", "touch deeper", "cd -", "touch back", "cd missing", "touch stayed"].map(
      (command) => shell(command),
    ),
    check: () => rig.expectPlaces({ moved: rig.sub, deeper: rig.deep, back: rig.sub, stayed: rig.sub }),
  })),

  "an absolute workdir wins, for one call": given("absoluteWorkdir", (rig, { shell }) => ({
    steps: [shell("cd sub"), shell("touch absolute", { workdir: rig.deep }), shell("touch after-workdir")],
    check: () => rig.expectPlaces({ absolute: rig.deep, "after-workdir": rig.sub }),
  })),

  "a workdir can name the workspace": given("workspaceWorkdir", (rig, { shell }) => ({
    steps: [shell("cd sub"), shell("touch at-the-root", { workdir: rig.ws })],
    check: () => rig.expectPlaces({ "at-the-root": rig.ws }),
  })),

  "a relative workdir follows": given("relativeWorkdir", (rig, { shell }) => ({
    steps: [shell("cd sub"), shell("touch relative", { workdir: "deep" })],
    check: () => rig.expectPlaces({ relative: rig.deep }),
  })),

  "reading follows": given("read", (rig, { shell, read }) => {
    twins(rig, "read.txt", (folder) => `the one in ${folder}.\n`);
    return {
      steps: [shell("cd sub"), read("read.txt")],
      check: () => expect(rig.resultOf(read("read.txt"))).toContain("the one in ws/sub."),
    };
  }),

  "writing and editing follow, and an absolute path stays": given("write", (rig, { shell, read, write, edit }) => {
    const both = twins(rig, "edit.txt");
    return {
      steps: [shell("cd sub"), write("written"), write(`${rig.ws}/named`), read?.("edit.txt") ?? [], edit("edit.txt")],
      check() {
        rig.expectPlaces({ written: rig.sub, named: rig.ws });
        expect(both()).toEqual(["old\n", "new\n"]);
      },
    };
  }),

  "searches follow": given("search", (rig, { shell, grep, glob, list }, host) => {
    for (const path of ["ws/sub/deep/found.md", "ws/decoy.md"]) rig.write(path, "needle\n");
    const searches = [grep("needle"), glob?.("**/*.md")].filter(Boolean);
    const inFolder = grep("needl[e]", can(host, "searchFolder") ? "deep" : rig.deep);
    return {
      steps: [shell("cd sub"), ...searches, inFolder, list?.("deep") ?? []],
      check() {
        for (const search of searches) expectFound(rig, search, "found.md");
        for (const step of [inFolder, list?.("deep")].filter(Boolean)) expect(rig.resultOf(step)).toContain("found.md");
      },
    };
  }),

  "the cd tool moves commands and file tools, and shows the status": (rig, { shell, read, write, edit, cd }, host) => {
    const both = twins(rig, "tool.txt");
    const reads = read ? [read(`${rig.ws}/tool.txt`), read("tool.txt")] : [];
    return {
      steps: [
        [cd({ path: "sub" }), write("tool-write"), ...reads, edit("tool.txt"), shell("touch tool-shell")],
        [cd({ path: "deep" }), cd({}), cd({ path: "-" }), shell("touch tool-back")],
      ],
      check() {
        rig.expectPlaces({ "tool-write": rig.sub, "tool-shell": rig.sub, "tool-back": rig.sub });
        expect(rig.resultOf(cd({}))).toContain(rig.deep);
        expect(both()).toEqual(["old\n", can(host, "editAfterTool") ? "new\n" : "old\n"]);
        if (!can(host, "editAfterTool")) expect(rig.resultOf(edit("tool.txt"))).toContain(`${rig.sub}/tool.txt`);
      },
    };
  },

  "a subagent starts where its parent is, is told so, and never moves it": given("subagent", (rig, tools, host) => {
    const { shell, write, subagent, subagentEnd } = tools;
    const [first, move] = [write("child-first"), shell("cd ./deep")];
    return {
      steps: [shell("cd sub"), subagent("child"), shell("touch parent")],
      scripts: { child: [first, move, shell("touch child-shell"), write("child-write"), subagentEnd?.() ?? []] },
      check() {
        const moved = can(host, "subagentMoves") ? rig.deep : rig.sub;
        rig.expectPlaces({ "child-first": rig.sub, "child-shell": moved, "child-write": moved, parent: rig.sub });
        expect(rig.noticesBefore(first).at(-1)).toBe(rig.sub);
        if (!can(host, "subagentMoves")) expect(rig.resultOf(move)).toContain("while a subagent runs");
      },
    };
  }),

  "a directory that is gone stops commands and file tools until a cd": (rig, { shell, write }) => {
    const gone = rig.mkdir("ws/gone");
    const refused = [shell("touch lost && true"), write("lost")];
    return {
      // A host that keeps a directory itself spends a command on finding that it is gone.
      steps: [shell("cd gone"), outside(`rmdir ${gone}`), shell("touch lost"), refused, shell(`cd ${rig.sub}`)].concat(
        write("recovered"),
      ),
      check() {
        rig.expectPlaces({ lost: null, recovered: rig.sub });
        for (const step of refused) expect(rig.resultOf(step)).toContain(`${gone} no longer exists`);
      },
    };
  },

  "one session is left, with its history": (rig, { shell }, host) => ({
    steps: [shell("cd sub")],
    check() {
      expect(rig.sessions()).toMatchObject([{ host: host.name, workspace: rig.ws, override: rig.sub }]);
      const history = JSON.parse(rig.ok("history", "--json", "--session", rig.sessions()[0].session));
      expect(history.slice(0, 2).map(({ directory }) => directory)).toEqual([rig.sub, rig.ws]);
    },
  }),
};

/** These go on from FIRST_RUN, in `sub`. */
export const RESUMED_RUN = {
  "a resumed conversation is where it was": (rig, { shell, write }) => ({
    steps: [write("resumed-write"), shell("touch resumed-shell")],
    check() {
      rig.expectPlaces({ "resumed-write": rig.sub, "resumed-shell": rig.sub });
      expect(rig.noticesBefore(write("resumed-write")).at(-1)).toBe(rig.sub);
      expect(rig.sessions()).toHaveLength(1);
    },
  }),

  "the guard holds commands, file tools and subagents, and a cd still works": (rig, tools) => {
    const { shell, read, write, subagent, subagentEnd } = tools;
    const attempts = (who) => [
      shell(`touch ${rig.ws}/${who}-escaped`),
      write(`${rig.ws}/${who}-escaped`),
      ...(read ? [read(rig.write(`ws/${who}-secret`, "x"))] : []),
    ];
    const work = (who) => [attempts(who), shell(`touch ${who}-shell`), write(`${who}-write`)];
    const guard = `guard set --write ${rig.sub} --read ${rig.sub} ${ONLY_SESSION}`;
    return {
      steps: [
        [outside(`cdsh ${guard}`), shell("cdsh guard clear"), shell("cd sub"), ...work("main"), subagent("held")],
        [shell("cd deep"), shell("touch guarded-move")],
      ],
      scripts: { held: [...work("held"), subagentEnd?.() ?? []] },
      check() {
        rig.expectPlaces({ "guarded-move": rig.deep });
        for (const who of ["main", "held"]) {
          rig.expectPlaces({ [`${who}-escaped`]: null, [`${who}-shell`]: rig.sub, [`${who}-write`]: rig.sub });
          const [command, ...files] = attempts(who).map((step) => rig.resultOf(step));
          expect(command).toContain("Permission denied");
          for (const result of files) expect(result).toContain("the guard does not allow");
        }
      },
    };
  },
};

export const PATCH_RUN = {
  "patches follow": given("patch", (rig, { shell, patch }) => {
    twins(rig, "source");
    twins(rig, "deleted");
    const body = "*** Add File: added\n+x\n*** Update File: source\n*** Move to: target\n@@\n-old\n+new";
    return {
      steps: [shell("cd sub"), patch(`${body}\n*** Delete File: deleted`)],
      check: () => rig.expectPlaces({ added: rig.sub, source: rig.ws, target: rig.sub, deleted: rig.ws }),
    };
  }),

  "the guard holds patches": given("patch", (rig, { shell, patch }) => {
    const guard = `cdsh guard set --write ${rig.sub} ${ONLY_SESSION}`;
    const escaping = patch("*** Update File: held\n*** Move to: ../escaped\n@@\n-x\n+y");
    return {
      steps: [shell("cd sub"), outside(guard), patch("*** Add File: held\n+x"), escaping],
      check() {
        rig.expectPlaces({ held: rig.sub, escaped: null });
        expect(rig.resultOf(escaping)).toContain("the guard does not allow");
      },
    };
  }),
};

export const ENVIRONMENT_RUN = {
  "commands get their directory's environment, and no transcript holds it": (rig, { shell }) => {
    rig.write("ws/sub/bin/own-tool", "#!/bin/sh\necho own\n", 0o755);
    rig.call(["direnv", "allow", rig.write("ws/sub/.envrc", "PATH_add bin; export DB=hush-$((6*7))")]);
    // Not the value itself: some hosts keep a diff of every file that a turn has written.
    const probe = (name) => shell(`echo $(printenv DB | wc -c) $(own-tool) > ${name}`);
    return {
      steps: [shell("cd sub"), probe("inside"), shell(`cd ${rig.ws}`), probe("outside")],
      check() {
        expect([rig.text("ws/sub/inside"), rig.text("ws/outside")]).toEqual(["8 own\n", "0\n"]);
        expect(rig.call(["grep", "-rlF", "--exclude-dir=cdsh", "hush-42", rig.home, rig.model]).stdout).toBe("");
      },
    };
  },
};
