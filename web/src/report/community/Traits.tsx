import * as Plot from "@observablehq/plot";
import { useState } from "preact/hooks";
import { Chart, palette } from "../../components/Chart";
import * as format from "../../components/format";
import { Card, Grid, Notice } from "../../components/layout";
import { ofLabel } from "../../components/leads";
import { roundTicks } from "../../components/roundNumbers";
import { type Table, records } from "../../components/table";
import { Basis } from "../Basis";
import { type Section, useReport } from "../data";
import { readName } from "./names";

/** A row of `fulmar table distributions`. */
interface Spread {
  label: string;
  trait: string;
  count: number;
  p5: number;
  p25: number;
  median: number;
  p75: number;
  p95: number;
}

const SHOWN = 6;

const roundSizes = (rows: Spread[]) =>
  roundTicks(Math.min(...rows.map((row) => row.p5)), Math.max(...rows.map((row) => row.p95)));

function Boxes({ rows, trait }: { rows: Spread[]; trait: string }) {
  const { name, unit } = readName(trait);
  const isWide = /^(esd|body_length|biovolume)_/.test(trait);
  const title = (row: Spread) =>
    `${row.label}\nmedian ${format.measure(row.median)} ${unit}\nhalf from ${format.measure(row.p25)} to ${format.measure(row.p75)}\n${format.plural(row.count, "object")}`;
  return (
    <Card title={name} note={unit}>
      <Chart
        label={`${name} by class`}
        leads={{ rows, name: (row) => row.label, filter: (row) => ofLabel(row.label) }}
        options={() => ({
          height: 36 + 20 * rows.length,
          marginLeft: 112,
          marginRight: 16,
          marginTop: 6,
          x: {
            type: isWide ? "log" : "linear",
            nice: !isWide,
            grid: true,
            ticks: isWide ? roundSizes(rows) : 4,
            tickFormat: isWide ? "~s" : format.tick,
            label: null,
          },
          y: { domain: rows.map((row) => row.label), label: null },
          marks: [
            Plot.axisY({ lineWidth: 10, textOverflow: "ellipsis-middle", tickSize: 0 }),
            Plot.ruleY(rows, { y: "label", x1: "p5", x2: "p95", stroke: palette[0] }),
            Plot.barX(rows, { y: "label", x1: "p25", x2: "p75", fill: palette[5], inset: 2 }),
            Plot.tickX(rows, { y: "label", x: "median", strokeWidth: 2, title, tip: "y" }),
          ],
        })}
      />
    </Card>
  );
}

function View({ data }: { data: Table<Spread> }) {
  const { totals } = useReport();
  const [everything, setEverything] = useState(false);
  const rank = (row: Spread) => totals.findIndex(({ label }) => label === row.label);
  const rows = records(data);
  const traits = [...new Set(rows.map((row) => row.trait))];
  if (traits.length === 0) return <Notice>No object has an outline to measure.</Notice>;
  return (
    <>
      <Grid min={320}>
        {traits.slice(0, everything ? undefined : SHOWN).map((trait) => (
          <Boxes
            trait={trait}
            rows={rows.filter((row) => row.trait === trait).sort((a, b) => rank(a) - rank(b))}
          />
        ))}
      </Grid>
      {traits.length > SHOWN && !everything && (
        <div class="choice">
          <button onClick={() => setEverything(true)}>Show {traits.length - SHOWN} more</button>
        </div>
      )}
      <p class="muted">
        A box holds half of a class and its line nine tenths, in a random draw of up to 400.
      </p>
      <Basis />
    </>
  );
}

export const traits: Section<Table<Spread>> = { key: "traits", title: "Traits", View };
