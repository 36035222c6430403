import { MINUTE_MS } from "../system/time.ts";

/** Formats a time in the local zone, with the day unless that is today. */
export function shownTime(at: number): string {
  const { day, time } = localParts(at);
  return day === localParts(Date.now()).day ? time : `${day} ${time}`;
}

function localParts(at: number): { day: string; time: string } {
  const shifted = new Date(at - new Date(at).getTimezoneOffset() * MINUTE_MS);
  const [day = "", time = ""] = shifted.toISOString().split("T");
  return { day, time: time.slice(0, "HH:MM".length) };
}
