import { basename } from "node:path";
import { Box, useCursor } from "ink";
import type { ReactElement } from "react";
import { sharedCheckouts } from "../rows/sessions.ts";
import { allCheckoutRows, sessionLabel } from "../rows/work.ts";
import { isShortcut } from "../state/list-keys.ts";
import { pendingRelocations, rowsOf } from "../state/selection.ts";
import { type State, VIEW_NAMES, VIEWS, type View } from "../state/state.ts";
import { clipped, displayedPath, gap, paragraph, type Span, span, spread, widthOf } from "../text.ts";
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
/** The columns of the title line that the four views' names and the count use. */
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

// biome-ignore format: as above
const PRINT_HINTS: Hint[] = [["enter", "print its directory"], ["?", "keys"], ["←→", "views"]];

const RELOCATION_PHRASES = {
  "awaiting-user": span(" asks to relocate to ", "warning"),
  queued: span(" is queued to relocate to ", "plain"),
  failed: span(" failed to relocate to ", "danger"),
};

/** The whole screen: the open view, or whatever covers it. */
export function Browser({ state }: { state: State }): ReactElement {
  const overlay = overlayOf(state);
  const { setCursorPosition } = useCursor();
  setCursorPosition(overlay ? undefined : { x: widthOf(filterLine(state)), y: 0 });
  if (overlay) return overlay;
  const { columns } = state.size;
  const Body = BODIES[state.view];
  const placeholder = span(state.query === "" ? "type to filter" : "", "quiet");
  return (
    <Box flexDirection="column">
      <Lines lines={[[...filterLine(state), placeholder], titleLine(state)]} width={columns} />
      <Body state={state} />
      <Lines lines={bottomLines(state)} width={columns} />
    </Box>
  );
}

function overlayOf(state: State): ReactElement | null {
  const { dialog, confirmation, showsKeys, pager } = state;
  if (dialog) {
    const title = state.sessions.find(({ id }) => id === dialog.session)?.title;
    return <DialogView dialog={dialog} title={title} size={state.dialogSize} home={state.home} />;
  }
  if (confirmation) return <ConfirmationView state={state} confirmation={confirmation} />;
  if (showsKeys) return <KeyList state={state} />;
  return pager && <Pager state={state} pager={pager} />;
}

function filterLine({ query, size }: State): Span[] {
  return [span("> ", "accent"), ...clipped([span(query)], size.columns - 4, "tail")];
}

/** The banner and the footer. A message takes the footer's place, and a long one the banner's too. */
function bottomLines(state: State): Span[][] {
  const { message, size } = state;
  if (message === null) return [bannerLine(state), hintLine(hintsFor(state), size.columns)];
  const [first = [], ...rest] = paragraph(message, "warning", size.columns);
  return rest.length === 0 ? [bannerLine(state), first] : [first, rest.flat()];
}

function hintsFor(state: State): Hint[] {
  const quit: Hint = ["esc", "quit"];
  if (rowsOf(state).length === 0) return [state.query ? ["^U", "clear"] : ["←→", "views"], quit];
  const enterPrints = state.onlyPrints && state.view !== "changes";
  const hints = enterPrints ? PRINT_HINTS : HINTS[state.view];
  const isTextNow = ([key]: Hint): boolean => key.length === 1 && !isShortcut(state, key);
  return [...hints.filter((hint) => !isTextNow(hint)), quit];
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
  if (view === "changes" && changeScope && "root" in changeScope) {
    const checkout = allCheckoutRows(state).find(({ key }) => key === changeScope.root);
    return [span(` in ${checkout?.name ?? basename(changeScope.root)}`)];
  }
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
  if (!first?.relocation) return sharedCheckoutLine(state);
  const right = [
    span(more.length > 0 ? `+${more.length} more  ` : "", "quiet"),
    span("^T", "strong"),
    span(" review ", "quiet"),
  ];
  const who = [span("! ", "warning"), ...clipped([span(first.title ?? first.id, "strong")], Math.floor(columns / 5))];
  const phrase = columns < MIN_COLUMNS_FOR_PHRASE ? span(" → ", "warning") : RELOCATION_PHRASES[first.relocation.state];
  const lead = [...who, phrase];
  const room = columns - widthOf(lead) - widthOf(right) - 1;
  const target = clipped([span(displayedPath(first.relocation.target, state.home), "strong")], room, "tail");
  return spread([...lead, ...target], right, columns);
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
