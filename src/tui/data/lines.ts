/** Yields the complete lines of each chunk as one array, so that a chunk causes one redraw, however long it is. */
export async function* linesFrom(output: ReadableStream<Uint8Array<ArrayBuffer>>): AsyncGenerator<string[]> {
  let rest = "";
  for await (const text of output.pipeThrough(new TextDecoderStream())) {
    const end = text.lastIndexOf("\n");
    if (end >= 0) yield (rest + text.slice(0, end)).split("\n");
    rest = end >= 0 ? text.slice(end + 1) : rest + text;
  }
}
