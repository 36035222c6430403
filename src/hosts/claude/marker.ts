// Only the hook knows who calls and how, so it tells the shell in a marker: a comment on the command's first line.
// Claude Code's permission rules skip comments. Installed hooks and running sessions depend on this format.

export interface Marker {
  /** The calling subagent's id. Unset for the main agent. */
  agent?: string;
  /** A secret. A sandboxed command cannot store a move, so it prints a line that is signed with this. */
  relay?: string;
  isBackground: boolean;
  /** The next line is a `cd` for the permission rules to see. The shell drops it, having started there. */
  showsCd: boolean;
  /** The host may have dropped an opening `cd`, so the result says where the command ran. */
  isHostElsewhere: boolean;
}

export const NO_MARKER: Marker = { isBackground: false, showsCd: false, isHostElsewhere: false };

const MARKER = /^# cdsh: (\S*)\n/;

export function withMarker({ agent, relay, isBackground, showsCd, isHostElsewhere }: Marker, command: string): string {
  const fields = [
    agent !== undefined && `agent=${encodeURIComponent(agent)}`,
    relay && `relay=${relay}`,
    isBackground && "background",
    showsCd && "cd",
    isHostElsewhere && "apart",
  ];
  return `# cdsh: ${fields.filter(Boolean).join(",")}\n${command}`;
}

/** The marker, and the command without what the hook put before it. */
export function splitMarker<Text extends string>(text: Text): { marker: Marker; command: Text } {
  const [line, list] = MARKER.exec(text) ?? [];
  if (line === undefined || list === undefined) return { marker: NO_MARKER, command: text };
  const fields = new Map(list.split(",").map((field) => field.split("=") as [string, string]));
  const agent = fields.get("agent");
  const marker = {
    agent: agent && decodeURIComponent(agent),
    relay: fields.get("relay"),
    isBackground: fields.has("background"),
    showsCd: fields.has("cd"),
    isHostElsewhere: fields.has("apart"),
  };
  const rest = text.slice(line.length);
  return { marker, command: (marker.showsCd ? rest.replace(/^cd [^\n]* &&\n/, "") : rest) as Text };
}
