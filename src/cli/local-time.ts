/** Formats a time in the local zone, with the day unless that is today. */
export function shownTime(at: number): string {
  const local = (time: number): string => new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString();
  const isToday = local(at).slice(0, 10) === local(Date.now()).slice(0, 10);
  return local(at)
    .slice(isToday ? 11 : 0, 16)
    .replace("T", " ");
}
