import * as Plot from "@observablehq/plot";
import { useLayoutEffect, useRef } from "preact/hooks";

/** The colour bar of a scale. */
export function Key({ color }: { color: Plot.ScaleOptions }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    host.current?.replaceChildren(
      Plot.legend({ color, width: 250, ticks: 4, marginLeft: 12, marginRight: 16 }),
    );
  }, [color]);
  return <div class="key" ref={host} />;
}
