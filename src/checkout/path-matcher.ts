import { uniqueName } from "../system/atomic.ts";
import type { ByteString } from "../system/text.ts";
import type { Checkout } from "./checkout.ts";
import type { FilterlessGit } from "./filterless.ts";
import { joinNul, splitNul, unlessRefused } from "./git.ts";
import type { DirtyFile } from "./status.ts";

type Place = Pick<Checkout, "root" | "gitDirectory">;
type Candidate = Pick<DirtyFile, "path" | "inHead" | "inIndex">;

/** Has git match pathspecs and ignore patterns against a list of files. Git reads them from a scratch index, and scans nothing. */
export class PathMatcher {
  private readonly filterless: FilterlessGit;
  private readonly place: Place;
  private readonly files: Candidate[];
  private readonly index: string;
  private indexWritten: Promise<string> | undefined;

  constructor(filterless: FilterlessGit, place: Place, files: Candidate[]) {
    this.filterless = filterless;
    this.place = place;
    this.files = files;
    this.index = `${filterless.scratch}/paths-${uniqueName()}`;
  }

  /** The paths that these pathspecs select when git runs in `directory`. Where git refuses one of them, none. */
  async selectedBy(pathspecs: string[], directory: string): Promise<Set<ByteString>> {
    if (pathspecs.length === 0) return new Set(this.files.map(({ path }) => path));
    return await this.listFiles(["--", ...pathspecs], directory);
  }

  /** The paths that these lines of a `.gitignore` at the checkout's top would match. */
  async ignoredBy(patterns: string[]): Promise<Set<ByteString>> {
    if (patterns.length === 0) return new Set();
    return await this.listFiles(["--ignored", ...patterns.map((pattern) => `--exclude=${pattern}`)], this.place.root);
  }

  private async listFiles(args: string[], directory: string): Promise<Set<ByteString>> {
    const variables = { GIT_INDEX_FILE: this.index };
    this.indexWritten ??= this.filterless.run(
      ["-c", "core.protectNTFS=false", "update-index", "-z", "--index-info"],
      { variables, input: joinNul(this.files.map((file) => this.indexLine(file))) },
      this.place,
    );
    await this.indexWritten;
    const listing = ["ls-files", "-z", "--cached", "--full-name", ...args];
    const found = new Set(
      splitNul(await unlessRefused(this.filterless.run(listing, { variables }, { ...this.place, directory }))),
    );
    return new Set(this.files.map(({ path }) => path).filter((path) => found.has(path.replace(/\/$/, ""))));
  }

  /**
   * A line for `update-index --index-info`. A path may be a file in HEAD, the index or the working tree and a folder in
   * another of them, so each of the three gets its own merge stage.
   */
  private indexLine({ path, inHead, inIndex }: Candidate): string {
    const mode = path.endsWith("/") ? "160000" : "100644";
    const stage = 1 + [inHead, inIndex, path].findIndex((version) => version !== undefined);
    return `${mode} ${this.filterless.placeholderId} ${stage}\t${path.replace(/\/$/, "")}`;
  }
}
