import * as Plot from "@observablehq/plot";
import { useState } from "preact/hooks";
import { Chart, palette } from "../../components/Chart";
import * as format from "../../components/format";
import { Card, Choice, Notice } from "../../components/layout";
import { ofLabel } from "../../components/leads";
import { type Table, records } from "../../components/table";
import { Basis } from "../Basis";
import type { Section } from "../data";

/** A row of `fulmar table spectrum`. */
interface VolumeClass {
  label: string;
  biovolume_from_mm3: number;
  esd_from_um: number;
  esd_to_um: number;
  count: number;
  normalised_per_m3: number | null;
  in_fit: boolean;
  slope: number | null;
  slope_low: number | null;
  slope_high: number | null;
}

const x = (row: VolumeClass) => Math.SQRT2 * row.biovolume_from_mm3;
const y = (row: VolumeClass) => row.normalised_per_m3 ?? row.count;
/** The line of that slope which holds as much as the classes that it was fitted to. */
function fittedLine(rows: VolumeClass[], slope: number) {
  const fitted = rows.filter((row) => row.in_fit);
  const sum = (value: (row: VolumeClass) => number) =>
    fitted.reduce((total, row) => total + value(row), 0);
  const level = sum(y) / sum((row) => x(row) ** slope);
  return fitted.map((row) => [x(row), level * x(row) ** slope]);
}

function View({ data }: { data: Table<VolumeClass> }) {
  const [label, setLabel] = useState("all");
  const all = records(data);
  const rows = all.filter((row) => row.label === label);
  const [first] = rows;
  if (!first) return <Notice>No object has a measured size.</Notice>;
  const seen = rows.filter((row) => row.count > 0);
  const name = (row: VolumeClass) =>
    `${format.length(row.esd_from_um)} to ${format.length(row.esd_to_um)} as a sphere`;
  const note =
    first.slope == null
      ? "too few objects for a slope"
      : `slope ${first.slope.toFixed(2)} (${first.slope_low?.toFixed(2)} to ${first.slope_high?.toFixed(2)})`;
  return (
    <>
      <Choice
        name="Class"
        choices={[...new Set(all.map((row) => row.label))]}
        value={label}
        onChange={setLabel}
      />
      <Card title="Normalised biovolume" note={note}>
        <Chart
          label="Normalised biovolume size spectrum"
          leads={{
            rows: seen,
            name,
            filter: (row) => ({
              ...ofLabel(label),
              size_from: row.esd_from_um,
              size_to: row.esd_to_um,
            }),
          }}
          options={() => ({
            height: 320,
            marginLeft: 56,
            marginTop: 26,
            marginBottom: 36,
            x: {
              type: "log",
              nice: true,
              tickFormat: format.decadeTick,
              label: "body volume, mm³",
            },
            y: {
              type: "log",
              nice: true,
              grid: true,
              ticks: 4,
              tickFormat: format.decadeTick,
              label: first.normalised_per_m3 == null ? "objects" : "mm³ per mm³ per m³",
            },
            marks: [
              first.slope != null &&
                Plot.line(fittedLine(rows, first.slope), { stroke: palette[1], strokeWidth: 2 }),
              Plot.dot(seen, {
                x,
                y,
                r: 4,
                stroke: palette[0],
                fill: (row: VolumeClass) => (row.in_fit ? palette[0] : "none"),
                title: (row: VolumeClass) => `${name(row)}\n${format.plural(row.count, "object")}`,
                tip: "x",
              }),
            ].filter((mark) => mark !== false),
          })}
        />
      </Card>
      <p class="muted">
        Each class spans a doubling of volume. The slope is the likeliest for the filled classes,
        which lie above the peak, with its 95% interval. At −1 every class holds the same biovolume.
      </p>
      {label !== "all" && <Basis />}
    </>
  );
}

export const spectrum: Section<Table<VolumeClass>> = {
  key: "spectrum",
  title: "Size spectrum",
  View,
};
