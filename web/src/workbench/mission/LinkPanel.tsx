// The state of the link and of the vehicle, and the ways to connect.

import { useEffect, useState } from "preact/hooks";
import * as format from "../../components/format";
import { FilesDialog } from "../Files";
import { JobForm } from "../JobForm";
import { cancelJob } from "../jobs";
import { duration } from "../JobStatus";
import { Dialog, Facts, Problem, toastError } from "../ui";
import { setParams } from "../view";
import { stamped, useWorkspace } from "../workspace";
import { type Link, type Summary, listenToRehearsal } from "./link";

const follow = (log: unknown) => setParams({ log: String(log) }, "push");

function Connect({ link, onClose }: { link: Link; onClose: () => void }) {
  const [gateway = ""] = useWorkspace().vehicles;
  const colon = gateway.lastIndexOf(":");
  const [fresh] = useState(() => `${stamped("shore")}.jsonl`);
  const initial = {
    host: gateway.slice(0, colon),
    port: gateway.slice(colon + 1),
    log: fresh,
    ...(!link.rehearsal && link.listener?.settings),
  };
  return (
    <Dialog title="Connect to a vehicle" onClose={onClose} wide>
      <p class="muted">
        Messages go through the DUNE that has your modem. The workbench reaches only a gateway that
        it was started with, as in <code>fulmar serve --vehicle 10.0.30.1:6006</code>.
      </p>
      <JobForm
        command="shore listen"
        action="Listen"
        tag={`listen ${fresh}`}
        initial={initial}
        first={["host", "port", "key", "vehicle", "via", "log"]}
        more={["model", "thumbnails", "gateway-id"]}
        onStart={({ settings }) => {
          follow(settings.log || fresh);
          onClose();
        }}
      />
    </Dialog>
  );
}

function LinkState({ link: { summaries, open, listener, rehearsal } }: { link: Link }) {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const times = summaries.map(({ heard }) => Date.parse(heard) / 1000).sort((a, b) => a - b);
  const gaps = times
    .slice(1)
    .map((time, index) => time - (times[index] ?? 0))
    .sort((a, b) => a - b);
  const age = Math.max(0, now / 1000 - (times.at(-1) ?? NaN));
  const silent = age > 5 + 3 * (gaps[gaps.length >> 1] ?? 60);
  const [state, hue] = !open
    ? [listener?.state === "failed" && !rehearsal?.ended ? "Broken" : "Closed", ""]
    : times.length === 0
      ? ["Listening", "running"]
      : silent
        ? ["Silent", "failed"]
        : ["In contact", "done"];
  return (
    <div class="row" role="group" aria-label="Link state">
      <span class={`badge ${state === "Broken" ? "failed" : hue}`}>{state}</span>
      <span class="muted">
        {times.length
          ? `${times.length} heard, the last ${age < 10 ? `${Math.round(age)} s` : duration(age)} ago`
          : "nothing heard yet"}
      </span>
    </div>
  );
}

function Vehicle({ summary }: { summary: Summary }) {
  const facts = {
    control: summary.control,
    phase: format.words(summary.phase ?? ""),
    depth: `${format.measure(summary.depth_m)} m`,
    battery: summary.battery_percent === undefined ? "–" : `${summary.battery_percent}%`,
    imaged: format.volume(summary.volume_l ?? 0),
  };
  return (
    <>
      <Facts label="Vehicle" of={facts} />
      <Problem>
        {summary.note &&
          `The vehicle reports: ${summary.note.split(" ").map(format.words).join(", ")}.`}
      </Problem>
      <table aria-label="Counts">
        {summary.counts.map(({ label, count, per_l }) => (
          <tr>
            <td>{label}</td>
            <td class="numeric">{format.count(count)}</td>
            <td class="numeric muted">{format.measure(per_l)} per L</td>
          </tr>
        ))}
      </table>
    </>
  );
}

export function LinkPanel({ link, summary }: { link: Link; summary: Summary | undefined }) {
  const [dialog, setDialog] = useState("");
  const { rehearsal, listener } = link;
  const rehearsing = rehearsal?.state === "running" ? rehearsal : undefined;
  const ending = rehearsing ?? (link.open ? listener : undefined);
  return (
    <div class="stack">
      <div class="row">
        <span class="heading grow">{rehearsal ? "Shore link, rehearsed" : "Shore link"}</span>
        {ending && (
          <button class="link" onClick={() => cancelJob(ending.id).catch(toastError)}>
            {rehearsing ? "End the rehearsal" : "Disconnect"}
          </button>
        )}
      </div>
      {link.log ? (
        <LinkState link={link} />
      ) : (
        <p class="muted">Listen to a vehicle at sea to follow it and give it orders.</p>
      )}
      <Problem>
        {link.problem ??
          (rehearsal?.ended
            ? rehearsal.state === "failed" && rehearsal.error
            : listener?.state === "failed" && listener.error)}
      </Problem>
      {summary && <Vehicle summary={summary} />}
      {!link.open && (
        <div class="chips">
          {rehearsing && (
            <button class="primary" onClick={() => listenToRehearsal(rehearsing).catch(toastError)}>
              Listen
            </button>
          )}
          <button onClick={() => setDialog("connect")}>Connect…</button>
          <button onClick={() => setDialog("log")}>Replay a shore log…</button>
          {link.others.map(({ settings }) => (
            <button onClick={() => follow(settings.log)}>Follow {String(settings.log)}</button>
          ))}
        </div>
      )}
      {dialog === "connect" && <Connect link={link} onClose={() => setDialog("")} />}
      {dialog === "log" && (
        <FilesDialog
          title="A shore log"
          endings={[".jsonl"]}
          onChoose={(log) => {
            follow(log);
            setDialog("");
          }}
          onClose={() => setDialog("")}
        />
      )}
    </div>
  );
}
