import { useEffect, useState } from "preact/hooks";
import { saveFile } from "../../components/figure";
import * as format from "../../components/format";
import { Choice } from "../../components/layout";
import { Fields, settingsOf, useCheck } from "../JobForm";
import { type Values, startJob, useJob } from "../jobs";
import { JobStatus, duration } from "../JobStatus";
import { CommandLine, Facts, Icon, Problem, toastError } from "../ui";
import { go } from "../view";
import { refreshWorkspace, stamped } from "../workspace";
import { listenToRehearsal } from "./link";
import type { MissionPlan, Survey } from "./Plan";
import { type Position, positions } from "./SeaChart";

const FIRST = ["label", "hours", "survey-hours", "max-depth"];
const LABELS = {
  label: "Target",
  hours: "Duration",
  "survey-hours": "Survey",
  "max-depth": "Deepest",
  seed: "Ocean",
};
const DRAWN = ["area", "keep-out", "home"];
const WAYS = {
  Live: {
    command: "simulate rehearsal",
    own: ["pace", "loss", "fps", "seed"],
    about: "The real onboard service flies a simulated vehicle, and you can give it orders.",
  },
  "At once": {
    command: "simulate mission",
    own: ["seed"],
    about: "The whole mission in seconds, beside a plain lawnmower, to be replayed.",
  },
};

/** One position moves the chart there. Three or more are the area. */
function typedPlace(text: string): Partial<MissionPlan> {
  const places = positions(
    text
      .split(/[\s,;]+/)
      .filter(Boolean)
      .map(Number),
  );
  const [origin] = places;
  if (
    !origin ||
    places.length === 2 ||
    !places.every(([north, east]) => Math.abs(north) <= 90 && Math.abs(east) <= 360)
  ) {
    throw new Error(
      "Type a latitude and a longitude in decimal degrees, such as 63.44, 10.35; or three or more such pairs.",
    );
  }
  return places.length > 1
    ? { origin, area: places }
    : { origin, area: [], keepOut: [], home: undefined };
}

/** As `plan --zones` has it: the first polygon is the area; its holes and the others are kept out of. */
function zonesIn(geoJson: string): Partial<MissionPlan> {
  const rings: Position[][] = [];
  JSON.parse(
    geoJson,
    (_, value: { type?: string; coordinates: number[][][] & number[][][][] } | null) => {
      if (value?.type !== "Polygon" && value?.type !== "MultiPolygon") return value;
      for (const ring of value.type === "Polygon"
        ? value.coordinates
        : (value.coordinates.flat() as number[][][])) {
        rings.push(
          ring.slice(0, -1).map(([longitude, latitude]) => [latitude, longitude] as Position),
        );
      }
    },
  );
  const [area, ...keepOut] = rings;
  if (!area) throw new Error("The file holds no polygon.");
  return { ...typedPlace(area.join()), keepOut, home: undefined };
}

interface Props {
  plan: MissionPlan;
  settings: Values;
  survey: Survey | undefined;
  problem: string;
  onChange: (changes: Partial<MissionPlan>) => void;
}

function Place({ plan, onChange }: Pick<Props, "plan" | "onChange">) {
  const attempt = async (read: () => Partial<MissionPlan> | Promise<Partial<MissionPlan>>) =>
    onChange(await read());
  const text = (plan.area.length ? plan.area : [plan.origin]).map((at) => at.join(", ")).join("; ");
  return (
    <div class="field">
      <label for="place">Place</label>
      <div class="row tight">
        <input
          id="place"
          key={text}
          class="grow"
          defaultValue={text}
          onChange={({ currentTarget: { value } }) =>
            attempt(() => typedPlace(value)).catch(toastError)
          }
        />
        <label class="button" title="Read the area and the zones to keep out of from GeoJSON">
          <Icon name="upload" />
          GeoJSON
          <input
            class="unseen"
            type="file"
            accept=".geojson,.json"
            onChange={({ currentTarget: { files } }) =>
              attempt(async () => zonesIn((await files?.[0]?.text()) ?? "{}")).catch(toastError)
            }
          />
        </label>
      </div>
      <small>Latitude, longitude to go to; or the area's corners</small>
    </div>
  );
}

export function PlanPanel({ plan, settings, survey, problem, onChange }: Props) {
  const [way, setWay] = useState<keyof typeof WAYS>("Live");
  const [simulation, setSimulation] = useState<Values>({});
  const [name, setName] = useState(() => stamped("rehearsal"));
  const [started, setStarted] = useState<number>();
  const { command, own, about } = WAYS[way];
  const chosen = Object.fromEntries(own.map((key) => [key, simulation[key]]));
  const order = { ...settings, ...chosen, out: way === "Live" ? name : `${name}.fulmar` };
  const check = useCheck(command, order);
  const job = useJob(started);
  const recording =
    job?.state === "running" &&
    job.log.some((line) => "text" in line && line.text.includes(" began "));
  useEffect(() => {
    if (job?.state === "done" && job.command === "simulate mission")
      go("mission", { dataset: String(job.settings.out), follow: 1 });
    if (job && recording) {
      Promise.all([listenToRehearsal(job), refreshWorkspace()])
        .then(() => go("mission", { dataset: `${job.settings.out}/mission.fulmar`, follow: 1 }))
        .catch(toastError);
    }
  }, [job?.state, recording]);
  const rehearse = async () => {
    setStarted((await startJob(command, order)).id);
    setName(stamped("rehearsal"));
  };

  const elsewhere = [...FIRST, ...DRAWN, ...WAYS.Live.own, "out", "port"];
  const more = settingsOf(WAYS.Live.command)
    .map((spec) => spec.name)
    .filter((key) => !elsewhere.includes(key));
  const fields = (names: string[]) => (
    <Fields
      command={WAYS.Live.command}
      names={names}
      labels={LABELS}
      values={plan.settings}
      onChange={(next) => onChange({ settings: next })}
    />
  );
  return (
    <aside class="side mission-side" aria-label="Plan">
      <Place plan={plan} onChange={onChange} />
      {fields(FIRST)}
      <details>
        <summary>Limits and planner</summary>
        {fields(more)}
      </details>
      <Problem>{problem || check.problem}</Problem>
      {survey && (
        <Facts
          label="Survey"
          of={{
            area: `${format.measure(survey.area_km2)} km²`,
            "between lanes": `${format.count(survey.lane_spacing_m)} m`,
            "all lanes": `${format.measure(survey.length_m / 1000)} km, ${duration(3600 * survey.hours)}`,
          }}
        />
      )}
      <div class="stack rehearse">
        <div class="row">
          <Choice
            name="How to rehearse"
            choices={Object.keys(WAYS)}
            value={way}
            onChange={(next) => setWay(next as keyof typeof WAYS)}
          />
          <button
            class="primary grow"
            disabled={!survey || job?.state === "running"}
            onClick={() => rehearse().catch(toastError)}
          >
            Rehearse
          </button>
        </div>
        <p class="muted">{plan.area.length ? about : "Draw an area on the chart first."}</p>
        {job && <JobStatus job={job} />}
        <details>
          <summary>Simulator and command</summary>
          <div class="stack">
            <Fields
              command={command}
              names={own}
              labels={LABELS}
              values={simulation}
              onChange={setSimulation}
            />
            {survey && check.command_line && <CommandLine text={check.command_line} />}
          </div>
        </details>
        <button
          disabled={!survey}
          title="The mission's lines for the config of fulmar onboard"
          onClick={() => saveFile("mission.toml", new Blob([survey?.config ?? ""]))}
        >
          <Icon name="download" />
          Settings for the vehicle
        </button>
      </div>
    </aside>
  );
}
