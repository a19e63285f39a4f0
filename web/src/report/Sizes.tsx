import * as Plot from "@observablehq/plot";
import { useState } from "preact/hooks";
import { Chart, palette } from "../components/Chart";
import * as format from "../components/format";
import { Card, Choice, Grid, Notice } from "../components/layout";
import { ofLabel } from "../components/leads";
import { type Table, records } from "../components/table";
import { Basis } from "./Basis";
import { type Section, useReport } from "./data";

/** A row of `fulmar table sizes`, with the unit taken off its sizes. */
interface SizeBin {
  label: string;
  size_from: number;
  size_mid: number;
  size_to: number;
  count: number;
  per_l_per?: number | null;
  ul_per_l: number | null;
  volume_share: number;
  d50: number;
  slope: number | null;
}

type Data = Table<Record<string, unknown>>;

function View({ data }: { data: Data }) {
  const { totals } = useReport();
  const [label, setLabel] = useState("all");
  const unit = data.columns.includes("d50_um") ? "µm" : "px";
  const columns = data.columns.map((name) => name.replace(/_(um|px)$/, "") as keyof SizeBin);
  const all = records<SizeBin>({ columns, rows: data.rows });
  const rows = all.filter((row) => row.label === label);
  const [first] = rows;
  if (!first) return <Notice>No object has a measured size.</Notice>;

  const perLitre = first.ul_per_l != null;
  const domain = [
    Math.min(...all.map((row) => row.size_from)),
    Math.max(...all.map((row) => row.size_to)),
  ];
  const frame: Plot.PlotOptions = {
    height: 280,
    marginLeft: 52,
    marginTop: 26,
    marginBottom: 36,
    x: { type: "log", domain, label: `equivalent diameter, ${unit}`, tickFormat: "~f", ticks: 6 },
  };
  const title = (row: SizeBin) =>
    `${format.measure(row.size_from)} to ${format.measure(row.size_to)} ${unit}\n${format.plural(row.count, "object")}`;
  const leads = {
    rows,
    name: (row: SizeBin) => title(row).replace("\n", ", "),
    // Sizes in pixels are no filter.
    filter: ({ size_from, size_to }: SizeBin) => ({
      ...ofLabel(label),
      ...(unit === "µm" && { size_from, size_to }),
    }),
  };
  const number = {
    x: "size_mid",
    y: (row: SizeBin) => row.per_l_per ?? row.count / (row.size_to - row.size_from),
  };
  const volume = (row: SizeBin) => row.ul_per_l ?? 100 * row.volume_share;
  const choices = totals
    .map((row) => row.label)
    .filter((name) => all.some((row) => row.label === name));
  return (
    <>
      <Choice name="Class" choices={choices} value={label} onChange={setLabel} />
      <Grid min={380}>
        <Card
          title="Number"
          note={first.slope != null && `slope ${first.slope.toFixed(2)} above the peak`}
        >
          <Chart
            label="Number distribution"
            leads={leads}
            options={() => ({
              ...frame,
              y: {
                type: "log",
                nice: true,
                grid: true,
                ticks: 4,
                tickFormat: format.decadeTick,
                label: perLitre ? "per litre per µm" : `objects per ${unit}`,
              },
              marks: [
                Plot.line(rows, { ...number, stroke: palette[0], strokeOpacity: 0.4 }),
                Plot.dot(rows, { ...number, fill: palette[0], title, tip: "x" }),
              ],
            })}
          />
        </Card>
        <Card title="Volume" note={`d50 ${format.measure(first.d50)} ${unit}`}>
          <Chart
            label="Volume distribution"
            leads={leads}
            options={() => ({
              ...frame,
              y: {
                grid: true,
                ticks: 5,
                tickFormat: format.tick,
                label: perLitre ? "µL per litre" : "% of the volume",
              },
              marks: [
                Plot.rectY(rows, {
                  x1: "size_from",
                  x2: "size_to",
                  y: volume,
                  fill: palette[0],
                  insetRight: 1,
                  title,
                  tip: "x",
                }),
                Plot.ruleX([first.d50], { stroke: palette[1], strokeWidth: 2, clip: true }),
              ],
            })}
          />
        </Card>
      </Grid>
      {label !== "all" && <Basis />}
    </>
  );
}

export const sizes: Section<Data> = { key: "sizes", title: "Sizes", View };
