import { expect, test } from "bun:test";
import { COLOURS } from "../../src/tui/views/lines.tsx";

/** WCAG's relative luminance of a colour in the 6x6x6 cube of a 256-colour terminal. */
function luminance(index) {
  const [red, green, blue] = [36, 6, 1]
    .map((step) => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / step) % 6] / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const THEME_RED_AND_MAGENTA = [1, 5];

test.each(Object.entries(COLOURS).filter(([, index]) => !THEME_RED_AND_MAGENTA.includes(index)))(
  "%s reads on both white and black",
  (_, index) => {
    const level = luminance(index) + 0.05;
    expect(Math.min(1.05 / level, level / 0.05)).toBeGreaterThan(3.5);
  },
);
