import { listCheckouts } from "../../checkout/listing.ts";
import type { Config } from "../../session/config.ts";
import type { CheckoutSummary } from "../../worktree/review/list.ts";
import { liveSessionsOf } from "../rows/sessions.ts";
import { selectedDiffQuery } from "../state/selection.ts";
import { directoryInfo, type State, type TuiEvent } from "../state/state.ts";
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
  private readonly pendingHoldings = new Map<string, CheckoutSummary>();
  private lastListing = { repository: "", at: 0 };

  private readonly holdings = new PolledQuery<QueryOf<"holdings">>({
    // Answers are batched, because a hundred checkouts answer one by one and each event causes a redraw.
    onAnswers: (answers) => {
      if (this.pendingHoldings.size === 0) setTimeout(() => this.flushHoldings(), BATCH_MS);
      for (const [root, summary] of answers) this.pendingHoldings.set(root, summary);
    },
    onError: (message) => this.dispatch({ type: "message", message }),
  });
  private readonly processes = new PolledQuery<QueryOf<"processes">>({
    onAnswers: ([processes]) => this.dispatch({ type: "work-data", data: { processes } }),
  });
  private readonly fenced = new PolledQuery<QueryOf<"fenced">>({
    onAnswers: ([fenced]) => this.dispatch({ type: "work-data", data: { fenced } }),
  });
  private readonly changes = new PolledQuery<QueryOf<"changes">>({
    onAnswers: ([changes]) => this.dispatch({ type: "work-data", data: { changes } }),
    onError: (message) => this.dispatch({ type: "message", message }),
  });
  private readonly diff = new PolledQuery<DiffQuery>({
    onAnswers: ([diff], query) => diff && this.dispatch({ type: "work-data", data: { diff: { ...diff, query } } }),
    onError: (fault, query) =>
      this.dispatch({ type: "work-data", data: { diff: { query, lines: [], parts: [], fault } } }),
    debounceMs: DIFF_DEBOUNCE_MS,
  });
  private readonly queries = [this.holdings, this.processes, this.fenced, this.changes, this.diff];

  constructor(config: Config, dispatch: (event: TuiEvent) => void) {
    this.config = config;
    this.dispatch = dispatch;
  }

  refreshCheckouts({ view, repository }: State): void {
    if (view !== "work" || repository === null) return;
    if (repository === this.lastListing.repository && Date.now() - this.lastListing.at < RELIST_MS) return;
    this.lastListing = { repository, at: Date.now() };
    this.dispatch({ type: "work-data", data: { checkouts: listCheckouts(repository) } });
  }

  /** Polls for what `state` shows, and stops polling for the rest. */
  updateQueries(state: State): void {
    const { view, repository, checkouts, directories, holdings, changeScope, diff, pager } = state;
    const showsCheckouts = view === "work" && repository !== null && pager === null;
    const isUnresponsive = (root: string): boolean =>
      directories.has(root) ? directories.get(root) === "slow" : holdings.get(root)?.state === "unreachable";
    const roots = checkouts.map(({ root }) => root);
    this.holdings.want(
      showsCheckouts ? { kind: "holdings", repository, roots, skipped: roots.filter(isUnresponsive) } : null,
    );
    this.processes.want(showsCheckouts ? { kind: "processes" } : null);
    this.changes.want(view === "changes" && changeScope ? { kind: "changes", scope: changeScope } : null);

    const sessions = this.config.fence ? liveSessionsOf(state).slice(0, MAX_FENCE_SESSIONS) : [];
    const responsiveIds = sessions.filter(({ directory }) => directoryInfo(directories, directory)).map(({ id }) => id);
    this.fenced.want(responsiveIds.length > 0 ? { kind: "fenced", sessions: responsiveIds.sort() } : null);

    // A change's diff never alters, so it is read once. No diff is read again while it is open in the pager.
    const wanted = selectedDiffQuery(state);
    const isSettled = Bun.deepEquals(diff?.query, wanted) && (wanted?.kind === "change-diff" || pager !== null);
    const wouldHang = wanted?.kind === "work-diff" && isUnresponsive(wanted.root);
    this.diff.want(isSettled || wouldHang ? null : wanted);
  }

  /** Reads everything again, after the user has changed something. */
  refresh(): void {
    this.lastListing.at = 0;
    for (const query of this.queries) query.restart();
  }

  stop(): void {
    for (const query of this.queries) query.want(null);
  }

  private flushHoldings(): void {
    this.dispatch({ type: "holdings", holdings: new Map(this.pendingHoldings) });
    this.pendingHoldings.clear();
  }
}
