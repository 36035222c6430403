import { listCheckouts } from "../../checkout/listing.ts";
import type { Config } from "../../session/config.ts";
import type { Holdings } from "../../worktree/list.ts";
import { liveSummaries } from "../rows/sessions.ts";
import { selectedDiffQuery } from "../state/selection.ts";
import type { State, TuiEvent } from "../state/state.ts";
import { infoOf } from "../state/state.ts";
import { PolledQuery } from "./polled-query.ts";
import type { DiffQuery, HelperQuery } from "./protocol.ts";

const RELIST_MS = 1000;
const BATCH_MS = 80;
const DIFF_DEBOUNCE_MS = 100;
const MAX_FENCE_SESSIONS = 200;

type QueryOf<Kind> = Extract<HelperQuery, { kind: Kind }>;

/** Reads what the open view shows of checkouts and changes. Only the checkouts' names are read in this process. */
export class WorkFeed {
  private readonly config: Config;
  private readonly dispatch: (event: TuiEvent) => void;
  private readonly batch = new Map<string, Holdings>();
  private listed = { repository: "", at: 0 };

  private readonly holdings = new PolledQuery<QueryOf<"holdings">>({
    // A hundred checkouts answer one by one, and each event costs a frame.
    onAnswers: (answers) => {
      if (this.batch.size === 0) setTimeout(() => this.flushHoldings(), BATCH_MS);
      for (const [root, holdings] of answers) this.batch.set(root, holdings);
    },
    onFault: (message) => this.dispatch({ type: "message", message }),
  });
  private readonly processes = new PolledQuery<QueryOf<"processes">>({
    onAnswers: ([processes]) => this.dispatch({ type: "work-data", data: { processes } }),
  });
  private readonly fenced = new PolledQuery<QueryOf<"fenced">>({
    onAnswers: ([fenced]) => this.dispatch({ type: "work-data", data: { fenced } }),
  });
  private readonly changes = new PolledQuery<QueryOf<"changes">>({
    onAnswers: ([changes]) => this.dispatch({ type: "work-data", data: { changes } }),
    onFault: (message) => this.dispatch({ type: "message", message }),
  });
  private readonly diff = new PolledQuery<DiffQuery>({
    onAnswers: ([diff], query) => diff && this.dispatch({ type: "work-data", data: { diff: { ...diff, query } } }),
    onFault: (fault, query) =>
      this.dispatch({ type: "work-data", data: { diff: { query, lines: [], parts: [], fault } } }),
    debounceMs: DIFF_DEBOUNCE_MS,
  });
  private readonly queries = [this.holdings, this.processes, this.fenced, this.changes, this.diff];

  constructor(config: Config, dispatch: (event: TuiEvent) => void) {
    this.config = config;
    this.dispatch = dispatch;
  }

  list({ view, repository }: State): void {
    if (view !== "work" || repository === null) return;
    if (repository === this.listed.repository && Date.now() - this.listed.at < RELIST_MS) return;
    this.listed = { repository, at: Date.now() };
    this.dispatch({ type: "work-data", data: { checkouts: listCheckouts(repository) } });
  }

  follow(state: State): void {
    const { view, repository, checkouts, directories, holdings, changeScope, diff, pager } = state;
    const isWork = view === "work" && repository !== null && pager === null;
    const isUnresponsive = (root: string): boolean =>
      directories.has(root) ? directories.get(root) === "slow" : holdings.get(root)?.state === "unreachable";
    const roots = checkouts.map(({ root }) => root);
    this.holdings.want(isWork ? { kind: "holdings", repository, roots, skipped: roots.filter(isUnresponsive) } : null);
    this.processes.want(isWork ? { kind: "processes" } : null);
    this.changes.want(view === "changes" && changeScope ? { kind: "changes", scope: changeScope } : null);

    const sessions = this.config.fence ? liveSummaries(state).slice(0, MAX_FENCE_SESSIONS) : [];
    const answering = sessions.filter(({ directory }) => infoOf(directories, directory)).map(({ id }) => id);
    this.fenced.want(answering.length > 0 ? { kind: "fenced", sessions: answering.sort() } : null);

    // A change's diff is final, and a diff must not move while the user reads it.
    const wanted = selectedDiffQuery(state);
    const isSettled = Bun.deepEquals(diff?.query, wanted) && (wanted?.kind === "change-diff" || pager !== null);
    this.diff.want(isSettled || (wanted?.kind === "work-diff" && isUnresponsive(wanted.root)) ? null : wanted);
  }

  /** Reads everything again, after the user has changed something. */
  refresh(): void {
    this.listed.at = 0;
    for (const query of this.queries) query.restart();
  }

  stop(): void {
    for (const query of this.queries) query.want(null);
  }

  private flushHoldings(): void {
    this.dispatch({ type: "holdings", holdings: new Map(this.batch) });
    this.batch.clear();
  }
}
