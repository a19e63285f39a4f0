/** The largest of 1, 2 or 5 times a power of ten that is at most `most`. */
export function roundBelow(most: number) {
  const decade = 10 ** Math.floor(Math.log10(most));
  return decade * ([5, 2].find((step) => step * decade <= most) ?? 1);
}

/** Ticks for a logarithmic scale: powers of ten, with 2 and 5 between them if there is room. */
export function roundTicks(low: number, high: number) {
  const steps = high < 100 * low ? [1, 2, 5] : [1];
  return Array.from({ length: 30 }, (_, decade) => steps.map((step) => step * 10 ** (decade - 12)))
    .flat()
    .filter((tick) => tick >= low && tick <= high);
}
