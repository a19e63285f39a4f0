import * as Plot from "@observablehq/plot";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Okabe and Ito's colours, which stay distinct for colour-blind readers. */
export const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

interface Props {
  /** What it shows, for screen readers. */
  label: string;
  /** Called again whenever the width changes. */
  options: (width: number) => Plot.PlotOptions;
}

/** An Observable Plot that fills the width of its parent. */
export function Chart({ label, options }: Props) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = host.current;
    if (!element) return;
    let drawnWidth = -1;
    const draw = () => {
      const width = element.clientWidth;
      if (width === drawnWidth) return;
      drawnWidth = width;
      element.replaceChildren(Plot.plot({ width, ariaLabel: label, ...options(width) }));
    };
    draw();
    const observer = new ResizeObserver(() => requestAnimationFrame(draw));
    observer.observe(element);
    return () => observer.disconnect();
  }, [label, options]);
  return <div class="chart" ref={host} />;
}
