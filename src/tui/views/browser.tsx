import { basename } from "node:path";
import { Box, useCursor } from "ink";
import type { ReactElement } from "react";
import { sharedCheckouts } from "../rows/sessions.ts";
import { allCheckoutRows, sessionLabel } from "../rows/work.ts";
import { pendingRelocations, rowsOf, selectedChange, selectedCheckout } from "../state/selection.ts";
import { type Size, type State, VIEW_NAMES, VIEWS, type View } from "../state/state.ts";
import { clipped, displayedPath, gap, type Span, span, spread, widthOf } from "../text.ts";
import { ChangesView } from "./changes.tsx";
import { ConfirmationView } from "./confirmation.tsx";
import { DialogView } from "./dialog.tsx";
import { HistoryView } from "./history.tsx";
import { KeyList } from "./key-list.tsx";
import { type Hint, hintLine, Lines, rule, titled } from "./lines.tsx";
import { Pager } from "./pager.tsx";
import { SessionsView } from "./sessions.tsx";
import { WorkView } from "./work.tsx";

const BODIES = { work: WorkView, changes: ChangesView, sessions: SessionsView, history: HistoryView };
/** In a narrower window, only the open view is named. */
const MIN_COLUMNS_FOR_TABS = 70;
/** What the names of the four views, and the count, take of the title line. */
const TAB_COLUMNS = 50;
const MIN_NAME_COLUMNS = 18;
const MIN_COLUMNS_FOR_PHRASE = 60;
const FENCED_LABEL = ", fenced";

// biome-ignore format: one view a line
const HINTS: Record<View, Hint[]> = {
  work: [["enter", "diff"], ["?", "keys"], ["←→", "views"], ["^L", "land"], ["^X", "remove"], ["!", "shell"], ["+", "new"], ["^Y", "resume"]],
  changes: [["enter", "diff"], ["?", "keys"], ["←→", "views"], ["^Z", "undo"]],
  sessions: [["enter", "history"], ["?", "keys"], ["←→", "views"], ["-", "back"], ["^F", "guard"], ["^X", "forget"], ["^Y", "resume"]],
  history: [["enter", "go there"], ["?", "keys"], ["←→", "views"], ["-", "back"], ["^O", "make it the workspace"]],
};

const RELOCATION_PHRASES = {
  "awaiting-user": span(" asks to relocate to ", "warning"),
  queued: span(" is queued to relocate to ", "plain"),
  failed: span(" failed to relocate to ", "danger"),
};

/**
 * The whole screen. A dialog has a `dialogSize` of its own, because a question must not be cut to fit the list's
 * height.
 */
export function Browser({ state, dialogSize }: { state: State; dialogSize: Size }): ReactElement {
  const { columns } = state.size;
  const { setCursorPosition } = useCursor();
  const filter = [span("> ", "accent"), ...clipped([span(state.query)], columns - 4, "tail")];
  setCursorPosition(
    state.dialog || state.confirmation || state.showsKeys || state.pager !== null
      ? undefined
      : { x: widthOf(filter), y: 0 },
  );
  const dialogSession = state.sessions.find(({ id }) => id === state.dialog?.session);
  if (state.dialog)
    return <DialogView dialog={state.dialog} title={dialogSession?.title} size={dialogSize} home={state.home} />;
  if (state.confirmation)
    return <ConfirmationView confirmation={state.confirmation} size={dialogSize} home={state.home} />;
  if (state.showsKeys) return <KeyList state={state} size={dialogSize} />;
  if (state.pager !== null)
    return (
      <Pager
        state={state}
        pager={state.pager}
        title={selectedCheckout(state)?.name ?? selectedChange(state)?.change.command ?? ""}
      />
    );
  const Body = BODIES[state.view];
  const prompt = state.query === "" ? [...filter, span("type to filter", "quiet")] : filter;
  const footer = state.message === null ? hintLine(hintsFor(state), columns) : [span(`  ${state.message}`, "warning")];
  return (
    <Box flexDirection="column">
      <Lines lines={[prompt, titleLine(state)]} width={columns} />
      <Body state={state} />
      <Lines lines={[bannerLine(state), footer]} width={columns} />
    </Box>
  );
}

function hintsFor(state: State): Hint[] {
  const quit: Hint = ["esc", "quit"];
  if (rowsOf(state).length === 0) return [state.query ? ["^U", "clear"] : ["←→", "views"], quit];
  const enterPrints = state.onlyPrints && state.view !== "changes";
  return [
    ...(enterPrints
      ? [["enter", "print its directory"] as const, ...HINTS[state.view].slice(1, 3)]
      : HINTS[state.view]),
    quit,
  ];
}

function titleLine(state: State): Span[] {
  const { view, size, query, unread } = state;
  const all = { work: state.checkouts, changes: state.changes, sessions: state.sessions, history: null }[view];
  const count = `${rowsOf(state).length}${all && query !== "" ? `/${all.length}` : ""}`;
  const hasTabs = size.columns >= MIN_COLUMNS_FOR_TABS;
  const subject = clipped(subjectOf(state), hasTabs ? size.columns - TAB_COLUMNS : size.columns);
  const tabs = VIEWS.filter((each) => hasTabs || each === view).flatMap((each) => [
    gap(1),
    rule(1),
    gap(1),
    ...(each === view ? [span(VIEW_NAMES[each], "accent"), ...subject] : [span(VIEW_NAMES[each], "quiet")]),
  ]);
  // The slice drops the separator before the first tab.
  return titled(tabs.slice(3), view === "sessions" && unread > 0 ? `${count}+` : count, size.columns);
}

/** The text after the open view's name, such as " of REPOSITORY". */
function subjectOf(state: State): Span[] {
  const { view, changeScope, faults, fenced, focus, sessions } = state;
  if (view === "sessions") return [span(faults.size > 0 ? `  ${faults.size} unreadable` : "", "danger")];
  if (view === "work") {
    const mainRoot = state.checkouts.find(({ isMain }) => isMain)?.root ?? state.repository;
    return mainRoot === null ? [] : [span(` of ${basename(mainRoot)}`)];
  }
  if (view === "changes" && changeScope && "root" in changeScope)
    return [
      span(
        ` in ${allCheckoutRows(state).find(({ key }) => key === changeScope.root)?.name ?? basename(changeScope.root)}`,
      ),
    ];
  const changesSession = changeScope && "session" in changeScope ? changeScope.session : null;
  const id = view === "history" ? focus : changesSession;
  const session = sessions.find((each) => each.id === id);
  if (id === null) return [];
  // The name is cut short, so that the "fenced" label always fits.
  const name = clipped(
    [span(` of ${session ? sessionLabel(session) : id}`)],
    Math.max(state.size.columns - TAB_COLUMNS - FENCED_LABEL.length - 2, MIN_NAME_COLUMNS),
  );
  return [...name, span(fenced.includes(id) ? FENCED_LABEL : "")];
}

function bannerLine(state: State): Span[] {
  const { columns } = state.size;
  const [first, ...more] = pendingRelocations(state);
  if (first?.relocation) {
    const right = [
      span(more.length > 0 ? `+${more.length} more  ` : "", "quiet"),
      span("^T", "strong"),
      span(" review ", "quiet"),
    ];
    const who = [span("! ", "warning"), ...clipped([span(first.title ?? first.id, "strong")], Math.floor(columns / 5))];
    const lead = [
      ...who,
      columns < MIN_COLUMNS_FOR_PHRASE ? span(" → ", "warning") : RELOCATION_PHRASES[first.relocation.state],
    ];
    const room = columns - widthOf(lead) - widthOf(right) - 1;
    const target = clipped([span(displayedPath(first.relocation.target, state.home), "strong")], room, "tail");
    return spread([...lead, ...target], right, columns);
  }
  return sharedCheckoutLine(state);
}

/** Warns of the first checkout in view in which several live sessions work. */
function sharedCheckoutLine(state: State): Span[] {
  const { columns } = state.size;
  const shared = [...sharedCheckouts(state)].find(
    ([root, ids]) =>
      state.view === "sessions" ||
      (state.view === "work" && state.checkouts.some((each) => each.root === root)) ||
      ids.includes(state.focus ?? ""),
  );
  if (!shared) return [];
  const [root, ids] = shared;
  const lead = span(`! ${ids.length} live sessions share the checkout `, "danger");
  return [lead, ...clipped([span(displayedPath(root, state.home))], columns - widthOf([lead]), "tail")];
}
