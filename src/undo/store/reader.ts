import { attempt } from "../../system/errors.ts";
import { DamagedContent, EMPTY, fileOf, hasContent, idOf, readContent } from "./contents.ts";
import { askGitIn, isPartialMirror, mirrorOf, objectsIn } from "./objects.ts";

export interface UpcomingRead {
  content?: string;
  size: number;
}

const MAX_BATCH = { contents: 4000, bytes: 8 << 20 };

/** Reads contents from the store, or else from git: the repositories' mirrors first, then the repositories. */
export class ContentReader {
  private readonly gitDirectories: string[];
  private upcoming: UpcomingRead[] = [];
  private next = 0;
  private fetched = new Map<string, Buffer>();

  /** With `where` set to `mirrors`, a repository itself is read only if its mirror is partial. */
  constructor(repositories: string[], where: "anywhere" | "mirrors" = "anywhere") {
    const originals = repositories.filter((each) => where === "anywhere" || isPartialMirror(`${each}/objects`));
    this.gitDirectories = [...repositories.map((each) => mirrorOf(`${each}/objects`)), ...originals];
  }

  /** The ids whose contents cannot be read. */
  missingAmong(ids: Iterable<string>): Set<string> {
    let missing = [...new Set(ids)].filter((id) => !hasContent(id));
    for (const gitDirectory of this.gitDirectories) {
      const present = objectsIn(gitDirectory, missing);
      missing = missing.filter((id) => !present.has(id));
    }
    return new Set(missing);
  }

  /** Says what will be read, in that order, so that one run of git serves many. */
  expect(upcoming: UpcomingRead[]): void {
    this.upcoming = upcoming;
    this.next = 0;
  }

  /** Hands over the content piece by piece, and throws if it is not what was stored. */
  read(id: string, take: (bytes: Buffer) => void): void {
    if (!this.fetched.has(id) && (id === EMPTY || fileOf(id))) readContent(id, take);
    else take(this.fromGit(id));
  }

  private fromGit(id: string): Buffer {
    if (!this.fetched.has(id)) this.fetchBatchStartingAt(id);
    const bytes = this.fetched.get(id);
    if (bytes === undefined || idOf(bytes) !== id) throw new DamagedContent();
    return bytes;
  }

  whole(id: string): Buffer {
    const pieces: Buffer[] = [];
    this.read(id, (bytes) => pieces.push(Buffer.from(bytes)));
    return Buffer.concat(pieces);
  }

  /** Null when the content has been pruned or is damaged. */
  wholeOrNull(id: string): Buffer | null {
    return attempt(() => this.whole(id));
  }

  private fetchBatchStartingAt(first: string): void {
    while (this.next < this.upcoming.length && this.upcoming[this.next]?.content !== first) this.next++;
    const ids = new Set([first]);
    for (let bytes = 0; this.next < this.upcoming.length; this.next++) {
      const { content, size } = this.upcoming[this.next] as UpcomingRead;
      bytes += size;
      if (ids.size >= MAX_BATCH.contents || (bytes > MAX_BATCH.bytes && content !== first)) break;
      if (content) ids.add(content);
    }
    this.fetched = new Map();
    for (const gitDirectory of this.gitDirectories) {
      const unfetched = [...ids].filter((id) => !this.fetched.has(id));
      if (unfetched.length > 0) for (const [id, bytes] of blobsIn(gitDirectory, unfetched)) this.fetched.set(id, bytes);
    }
  }
}

/** Yields the blobs that git has. It prints `ID TYPE SIZE` and the bytes for each object, or else `ID missing`. */
function* blobsIn(gitDirectory: string, ids: string[]): Generator<[string, Buffer]> {
  const options = { encoding: "latin1", input: `${ids.join("\n")}\n` } as const;
  const output = Buffer.from(askGitIn(gitDirectory, ["cat-file", "--buffer", "--batch"], options) ?? "", "latin1");
  for (let at = 0, end = output.indexOf("\n"); end > 0; end = output.indexOf("\n", at)) {
    const [id = "", kind, size] = output.toString("latin1", at, end).split(" ");
    at = end + 1;
    if (size === undefined) continue;
    if (kind === "blob") yield [id, output.subarray(at, at + Number(size))];
    at += Number(size) + 1;
  }
}
