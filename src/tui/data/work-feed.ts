import { listCheckouts } from "../../checkout/listing.ts";
import type { Config } from "../../session/config.ts";
import type { Holdings } from "../../worktree/list.ts";
import type { DiffQuery } from "../diff.ts";
import { diffInHand, liveSessions } from "../rows.ts";
import type { Event, State } from "../state.ts";
import type { Query } from "./queries.ts";
import { Watch } from "./watch.ts";

const RELIST_MS = 1000;
const GATHER_MS = 80;
const SCROLLING_MS = 100;
const SESSIONS_ASKED = 200;

type Asking<Kind> = Extract<Query, { kind: Kind }>;

/** Learns what the view at hand shows of checkouts and changes. Only their names are read in this process. */
export class WorkFeed {
  private readonly config: Config;
  private readonly dispatch: (event: Event) => void;
  private readonly gathered = new Map<string, Holdings>();
  private listed = { repository: "", at: 0 };

  private readonly holdings = new Watch<Asking<"holdings">>({
    // A hundred checkouts answer one by one, and each event costs a frame.
    onAnswers: (answers) => {
      if (this.gathered.size === 0) setTimeout(() => this.passOnHoldings(), GATHER_MS);
      for (const [root, holdings] of answers) this.gathered.set(root, holdings);
    },
    onFault: (message) => this.dispatch({ type: "message", message }),
  });
  private readonly processes = new Watch<Asking<"processes">>({
    onAnswers: ([processes]) => this.dispatch({ type: "learned", news: { processes } }),
  });
  private readonly fenced = new Watch<Asking<"fenced">>({
    onAnswers: ([fenced]) => this.dispatch({ type: "learned", news: { fenced } }),
  });
  private readonly changes = new Watch<Asking<"changes">>({
    onAnswers: ([changes]) => this.dispatch({ type: "learned", news: { changes } }),
    onFault: (message) => this.dispatch({ type: "message", message }),
  });
  private readonly diff = new Watch<DiffQuery>({
    onAnswers: ([diff], query) => diff && this.dispatch({ type: "learned", news: { diff: { ...diff, query } } }),
    onFault: (fault, query) =>
      this.dispatch({ type: "learned", news: { diff: { query, lines: [], parts: [], fault } } }),
    settleMs: SCROLLING_MS,
  });
  private readonly watches = [this.holdings, this.processes, this.fenced, this.changes, this.diff];

  constructor(config: Config, dispatch: (event: Event) => void) {
    this.config = config;
    this.dispatch = dispatch;
  }

  list({ view, repository }: State): void {
    if (view !== "work" || repository === null) return;
    if (repository === this.listed.repository && Date.now() - this.listed.at < RELIST_MS) return;
    this.listed = { repository, at: Date.now() };
    this.dispatch({ type: "learned", news: { checkouts: listCheckouts(repository) } });
  }

  follow(state: State): void {
    const { view, repository, checkouts, facts, holdings, changesOf, diff, pager } = state;
    const isWork = view === "work" && repository !== null && pager === null;
    const isDead = (root: string): boolean =>
      facts.has(root) ? facts.get(root) === "slow" : holdings.get(root)?.state === "unreachable";
    const roots = checkouts.map(({ root }) => root);
    this.holdings.want(isWork ? { kind: "holdings", repository, roots, skipped: roots.filter(isDead) } : null);
    this.processes.want(isWork ? { kind: "processes" } : null);
    this.changes.want(view === "changes" && changesOf ? { kind: "changes", scope: changesOf } : null);

    const sessions = this.config.fence ? liveSessions(state).slice(0, SESSIONS_ASKED) : [];
    const answering = sessions.filter(({ directory }) => typeof facts.get(directory) === "object").map(({ id }) => id);
    this.fenced.want(answering.length > 0 ? { kind: "fenced", sessions: answering.sort() } : null);

    // A change's diff is final, and one that is being read must hold still.
    const wanted = diffInHand(state);
    const isSettled = Bun.deepEquals(diff?.query, wanted) && (wanted?.kind === "change-diff" || pager !== null);
    this.diff.want(isSettled || (wanted?.kind === "work-diff" && isDead(wanted.root)) ? null : wanted);
  }

  /** After the user has changed something. */
  refresh(): void {
    this.listed.at = 0;
    for (const watch of this.watches) watch.restart();
  }

  stop(): void {
    for (const watch of this.watches) watch.want(null);
  }

  private passOnHoldings(): void {
    this.dispatch({ type: "holdings", holdings: new Map(this.gathered) });
    this.gathered.clear();
  }
}
