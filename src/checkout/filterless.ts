import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { makePrivateDirectory } from "../system/atomic.ts";
import { type GitOptions, git, type RunOptions, runGit, settingsOf } from "./git.ts";

/** The settings that affect how files are read and written, but name no program. */
const HARMLESS_KEYS =
  "^(core\\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|attributesfile|excludesfile|sparsecheckout(cone)?)" +
  "|checkout\\.workers)$";
const FORMAT_KEYS = "^extensions\\.(objectformat|refstorage)$";
const FILTER_KEYS = "^filter\\.";

const SYMLINKED_NAMES = ["refs", "packed-refs", "reftable", "info", "shallow", "worktrees"];

const NO_OTHER_SETTINGS = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_COUNT: "0",
  GIT_CONFIG_PARAMETERS: "",
};

/** A checkout or, with no `root`, the repository alone. */
export interface GitPlace {
  root?: string;
  gitDirectory: string;
  /** Where in the checkout git runs. The default is its root. */
  directory?: string;
}

/**
 * Git for any of a repository's checkouts, with a configuration of its own. So it starts no filter, merge driver or other
 * program, whatever an agent writes meanwhile. The objects that it makes go to a scratch folder, and are thrown away.
 */
export class FilterlessGit implements Disposable {
  readonly commonDirectory: string;
  readonly scratch: string;
  /** Whether the user's own git has filters configured, which this one does not run. */
  readonly lacksFilters: boolean;
  /** An id of the right length that names no object, for an index entry whose content does not matter. */
  readonly placeholderId: string;
  private readonly settings: string[];

  /** The scratch folder is made in `parent`. */
  constructor(commonDirectory: string, parent: string) {
    const settings = settingsOf(commonDirectory, [HARMLESS_KEYS, FORMAT_KEYS, FILTER_KEYS].join("|"));
    const matching = (keys: string): [string, string][] => [...settings].filter(([key]) => new RegExp(keys).test(key));
    this.commonDirectory = commonDirectory;
    this.lacksFilters = matching(FILTER_KEYS).length > 0;
    this.placeholderId = "1".repeat(settings.get("extensions.objectformat") === "sha256" ? 64 : 40);
    this.settings = matching(HARMLESS_KEYS).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
    makePrivateDirectory(parent);
    this.scratch = mkdtempSync(`${parent}/cdsh-git-`);
    const format = matching(FORMAT_KEYS).map(([key, value]) => `${key.split(".")[1]} = ${value.replace(/\W/g, "")}\n`);
    writeFileSync(`${this.scratch}/config`, `[core]\nrepositoryformatversion = 1\n[extensions]\n${format.join("")}`);
    for (const name of SYMLINKED_NAMES) symlinkSync(`${commonDirectory}/${name}`, `${this.scratch}/${name}`);
    symlinkSync(`${commonDirectory}/objects`, `${this.scratch}/borrowed`);
    mkdirSync(`${this.scratch}/objects/info`, { recursive: true });
    writeFileSync(`${this.scratch}/objects/info/alternates`, "../borrowed\n");
  }

  /** Unless the options say otherwise, names and contents are bytes, one character each. */
  run(args: string[], options: RunOptions = {}, place?: GitPlace): Promise<string> {
    return runGit(...this.invocation(args, options, place));
  }

  runSync(args: string[], options: GitOptions = {}, place?: GitPlace): string {
    return git(...this.invocation(args, options, place));
  }

  async lines(args: string[], input: string[] = []): Promise<string[]> {
    const output = await this.run(args, { input: input.map((line) => `${line}\n`).join(""), encoding: "utf8" });
    return output.split("\n").slice(0, -1);
  }

  forSubmodule(commonDirectory: string): FilterlessGit {
    return new FilterlessGit(commonDirectory, this.scratch);
  }

  [Symbol.dispose](): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }

  private invocation(args: string[], options: RunOptions, place?: GitPlace): [string, string[], RunOptions] {
    const root = place?.root ?? this.scratch;
    const variables = {
      ...NO_OTHER_SETTINGS,
      GIT_DIR: place?.gitDirectory ?? this.commonDirectory,
      GIT_COMMON_DIR: this.scratch,
      GIT_WORK_TREE: root,
      GIT_OPTIONAL_LOCKS: "0",
      ...options.variables,
    };
    return [place?.directory ?? root, [...this.settings, ...args], { encoding: "latin1", ...options, variables }];
  }
}
