import * as format from "../components/format";
import { Card, type Column, DataTable, Notice } from "../components/layout";
import { type Table, records } from "../components/table";
import type { Section } from "./data";

type Sample = Record<"name" | "instrument" | "time" | "status", string> &
  Record<"pixel_size_um" | "path_length_mm" | "volume_l" | "subsample_fraction", number | null>;
type Model = Record<"name" | "sha256" | "bundled", string>;
type Run = Record<"time" | "command" | "version" | "settings", string>;

interface Data {
  samples: Table<Sample>;
  sample_count: number;
  models: Table<Model>;
  runs: Table<Run>;
}

const SAMPLE_COLUMNS: Column<Sample>[] = [
  { name: "Sample", cell: (row) => row.name },
  { name: "Instrument", cell: (row) => row.instrument },
  { name: "Time, UTC", cell: (row) => format.time(row.time) },
  { name: "Pixel, µm", cell: (row) => row.pixel_size_um ?? "–", numeric: true },
  { name: "Path, mm", cell: (row) => row.path_length_mm ?? "–", numeric: true },
  { name: "Volume, L", cell: (row) => row.volume_l ?? "–", numeric: true },
  { name: "Imaged", cell: (row) => format.percent(row.subsample_fraction), numeric: true },
  { name: "Status", cell: (row) => row.status },
];

const MODEL_COLUMNS: Column<Model>[] = [
  { name: "Model", cell: (row) => row.name },
  { name: "SHA-256 or source", cell: (row) => <code>{row.sha256}</code> },
];

const RUN_COLUMNS: Column<Run>[] = [
  { name: "Time, UTC", cell: (row) => format.time(row.time), numeric: true },
  { name: "Command", cell: (row) => row.command },
  { name: "Version", cell: (row) => row.version },
  { name: "Settings", cell: (row) => <code>{row.settings.replaceAll(',"', ', "')}</code> },
];

function View({ data }: { data: Data }) {
  const samples = records(data.samples);
  const models = records(data.models);
  return (
    <>
      <Card
        title="Calibration"
        note={
          samples.length < data.sample_count &&
          `the first ${samples.length} of ${format.count(data.sample_count)}`
        }
      >
        <DataTable columns={SAMPLE_COLUMNS} rows={samples} />
      </Card>
      {models.length > 0 && (
        <Card title="Models">
          <DataTable columns={MODEL_COLUMNS} rows={models} />
        </Card>
      )}
      {models.some((model) => model.bundled === "1") && (
        <Notice>
          The bundled model learnt from another instrument's images. Check its classes in the
          gallery before you rely on them.
        </Notice>
      )}
      <Card title="Commands" note="the latest first">
        <DataTable columns={RUN_COLUMNS} rows={records(data.runs)} />
      </Card>
    </>
  );
}

export const provenance: Section<Data> = { key: "provenance", title: "Provenance", View };
