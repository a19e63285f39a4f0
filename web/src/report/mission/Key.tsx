import * as Plot from "@observablehq/plot";
import { useLayoutEffect, useRef } from "preact/hooks";
import * as format from "../../components/format";
import { roundTicks } from "../../components/roundNumbers";

function ticksOf({ type, domain = [] }: Plot.ScaleOptions) {
  const [low = 1, high = 1] = domain as number[];
  return type !== "log" || high < 5 * low ? 4 : roundTicks(low, high);
}

/** The colour bar of a scale. */
export function Key({ color }: { color: Plot.ScaleOptions }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    host.current?.replaceChildren(
      Plot.legend({
        color,
        width: 250,
        ticks: ticksOf(color),
        tickFormat: format.tick,
        marginLeft: 12,
        marginRight: 16,
      }),
    );
  }, [color]);
  return <div class="key" ref={host} />;
}
