import { basename } from "node:path";
import { Box, useCursor } from "ink";
import type { ReactElement } from "react";
import { sharedCheckouts } from "../rows/sessions.ts";
import { allCheckoutRows, nameOf } from "../rows/work.ts";
import { pendingRelocations, rowsOf, selectedChange, selectedCheckout } from "../state/selection.ts";
import { type Size, type State, VIEW_NAMES, VIEWS, type View } from "../state/state.ts";
import { clipped, displayedPath, gap, type Span, span, spread, widthOf } from "../text.ts";
import { Changes } from "./changes.tsx";
import { ConfirmationView } from "./confirmation.tsx";
import { DialogView } from "./dialog.tsx";
import { History } from "./history.tsx";
import { KeyList } from "./key-list.tsx";
import { type Hint, hintLine, Lines, rule, titled } from "./lines.tsx";
import { Pager } from "./pager.tsx";
import { Sessions } from "./sessions.tsx";
import { Work } from "./work.tsx";

const BODIES = { work: Work, changes: Changes, sessions: Sessions, history: History };
/** In a narrower window, only the open view is named. */
const TABS_FROM = 70;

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
  const typed = [span("> ", "accent"), ...clipped([span(state.query)], columns - 4, "tail")];
  setCursorPosition(
    state.dialog || state.confirmation || state.showsKeys || state.pager !== null
      ? undefined
      : { x: widthOf(typed), y: 0 },
  );
  const asker = state.sessions.find(({ id }) => id === state.dialog?.session);
  if (state.dialog)
    return <DialogView dialog={state.dialog} title={asker?.title} size={dialogSize} home={state.home} />;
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
  const prompt = state.query === "" ? [...typed, span("type to filter", "quiet")] : typed;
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
  const prints = state.onlyPrints && state.view !== "changes";
  return [
    ...(prints ? [["enter", "print its directory"] as const, ...HINTS[state.view].slice(1, 3)] : HINTS[state.view]),
    quit,
  ];
}

function titleLine(state: State): Span[] {
  const { view, size, query, unread } = state;
  const all = { work: state.checkouts, changes: state.changes, sessions: state.sessions, history: null }[view];
  const count = `${rowsOf(state).length}${all && query !== "" ? `/${all.length}` : ""}`;
  const hasTabs = size.columns >= TABS_FROM;
  const subject = clipped(subjectOf(state), hasTabs ? size.columns - 50 : size.columns);
  const tabs = VIEWS.filter((each) => hasTabs || each === view).flatMap((each) => [
    gap(1),
    rule(1),
    gap(1),
    ...(each === view ? [span(VIEW_NAMES[each], "accent"), ...subject] : [span(VIEW_NAMES[each], "quiet")]),
  ]);
  return titled(tabs.slice(3), view === "sessions" && unread > 0 ? `${count}+` : count, size.columns);
}

function subjectOf(state: State): Span[] {
  const { view, changesOf, faults, fenced, focus, sessions } = state;
  if (view === "sessions") return [span(faults.size > 0 ? `  ${faults.size} unreadable` : "", "danger")];
  if (view === "work") {
    const place = state.checkouts.find(({ isMain }) => isMain)?.root ?? state.repository;
    return place === null ? [] : [span(` of ${basename(place)}`)];
  }
  if (view === "changes" && changesOf && "root" in changesOf)
    return [
      span(` in ${allCheckoutRows(state).find(({ key }) => key === changesOf.root)?.name ?? basename(changesOf.root)}`),
    ];
  const id = view === "history" ? focus : changesOf && "session" in changesOf ? changesOf.session : null;
  const session = sessions.find((each) => each.id === id);
  if (id === null) return [];
  // The name gives way, so that the fence is always seen.
  const name = clipped([span(` of ${session ? nameOf(session) : id}`)], Math.max(state.size.columns - 60, 18));
  return [...name, span(fenced.includes(id) ? ", fenced" : "")];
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
    const lead = [...who, columns < 60 ? span(" → ", "warning") : RELOCATION_PHRASES[first.relocation.state]];
    const room = columns - widthOf(lead) - widthOf(right) - 1;
    const target = clipped([span(displayedPath(first.relocation.target, state.home), "strong")], room, "tail");
    return spread([...lead, ...target], right, columns);
  }
  const [crowded] = [...sharedCheckouts(state)].filter(
    ([root, ids]) =>
      state.view === "sessions" ||
      (state.view === "work" && state.checkouts.some((each) => each.root === root)) ||
      ids.includes(state.focus ?? ""),
  );
  if (!crowded) return [];
  const lead = span(`! ${crowded[1].length} live sessions share the checkout `, "danger");
  return [lead, ...clipped([span(displayedPath(crowded[0], state.home))], columns - widthOf([lead]), "tail")];
}
