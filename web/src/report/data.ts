import type { ComponentType } from "preact";
import { type Concentration, type Table, records } from "../components/table";

interface Report {
  title: string;
  version: string;
  written: string;
  sections: Record<string, unknown>;
}

export const report = JSON.parse(document.getElementById("report")?.textContent ?? "") as Report;

/** What the program wrote under a key, if anything. */
export const dataFor = <Data>(key: string) => report.sections[key] as Data | undefined;

/** A part of the page. It is shown if the report has data under its key. */
export interface Section<Data> {
  key: string;
  title: string;
  View: ComponentType<{ data: Data }>;
}

export interface Overview {
  totals: Table<Concentration>;
  labels_seen: number;
  parcel: "frame" | "sample";
  time_from: string;
  time_to: string;
  depth_from_m: number | null;
  depth_to_m: number | null;
  model: string;
  rule: string;
}

export const overview = dataFor<Overview>("overview");

/** The total first, then the labels, the commonest first. */
export const totals = overview ? records(overview.totals).sort((a, b) => b.count - a.count) : [];
