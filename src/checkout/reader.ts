import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { makePrivateDirectory } from "../system/atomic.ts";
import { HARMLESS_SETTINGS, NO_OTHER_SETTINGS } from "./filterless.ts";
import { type RunOptions, runGit, settingsOf } from "./git.ts";

const BORROWED = ["refs", "packed-refs", "reftable", "info", "shallow", "worktrees"];
const FORMAT = "^extensions\\.(objectformat|refstorage)$";

/** A checkout, or the repository alone. */
interface Place {
  root?: string;
  gitDirectory: string;
}

/**
 * A git for looking at any of a repository's checkouts. It has a configuration of its own, and so can start no filter,
 * merge driver or other program. What it writes goes to a scratch folder.
 */
export class Reader implements Disposable {
  readonly commonDirectory: string;
  readonly scratch: string;
  /** Whether the user's own git would run a filter on some files. */
  readonly lacksFilters: boolean;
  private readonly settings: string[];

  /** `folder` holds the scratch folder, and must be private. */
  constructor(commonDirectory: string, folder: string) {
    const found = [...settingsOf(commonDirectory, `${HARMLESS_SETTINGS}|${FORMAT}|^filter\\.`)];
    const matching = (keys: string): [string, string][] => found.filter(([key]) => new RegExp(keys).test(key));
    this.commonDirectory = commonDirectory;
    this.lacksFilters = matching("^filter\\.").length > 0;
    this.settings = matching(HARMLESS_SETTINGS).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
    this.scratch = scratchIn(folder);
    const format = matching(FORMAT).map(([key, value]) => `${key.split(".")[1]} = ${value.replace(/\W/g, "")}\n`);
    writeFileSync(`${this.scratch}/config`, `[core]\nrepositoryformatversion = 1\n[extensions]\n${format.join("")}`);
    for (const name of BORROWED) symlinkSync(`${commonDirectory}/${name}`, `${this.scratch}/${name}`);
    symlinkSync(`${commonDirectory}/objects`, `${this.scratch}/borrowed`);
    mkdirSync(`${this.scratch}/objects/info`, { recursive: true });
    writeFileSync(`${this.scratch}/objects/info/alternates`, "../borrowed\n");
  }

  /** Names and contents are bytes, one character each. */
  run(
    args: string[],
    options: RunOptions = {},
    place: Place = { gitDirectory: this.commonDirectory },
  ): Promise<string> {
    const directory = place.root ?? this.scratch;
    const variables = {
      ...NO_OTHER_SETTINGS,
      GIT_DIR: place.gitDirectory,
      GIT_COMMON_DIR: this.scratch,
      GIT_WORK_TREE: directory,
      GIT_OPTIONAL_LOCKS: "0",
      ...options.variables,
    };
    return runGit(directory, [...this.settings, ...args], { encoding: "latin1", ...options, variables });
  }

  async lines(args: string[], input: string[] = []): Promise<string[]> {
    const output = await this.run(args, { input: input.map((line) => `${line}\n`).join(""), encoding: "utf8" });
    return output.split("\n").slice(0, -1);
  }

  /** For a submodule. */
  another(commonDirectory: string): Reader {
    return new Reader(commonDirectory, this.scratch);
  }

  [Symbol.dispose](): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }
}

function scratchIn(folder: string): string {
  try {
    makePrivateDirectory(folder);
    return mkdtempSync(`${folder}/git-`);
  } catch {
    // Inside a sandbox, where only the temporary folder can be written.
    return mkdtempSync(`${tmpdir()}/cdsh-git-`);
  }
}
