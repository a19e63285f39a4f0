// One object with its history; or, with none picked, what everybody has done lately.

import * as format from "../../components/format";
import { useCheck } from "../JobForm";
import { useStore } from "../store";
import { CommandLine, Facts, Icon } from "../ui";
import { link } from "../view";
import { type Action, type Item, byPerson, cropUrl, sizeUm } from "./model";
import { useLive, useSession } from "./session";

interface ObjectEvent {
  time: number | null;
  person: string;
  label: string;
  status: string;
  picked: string;
  inferred: boolean;
  by_undo: boolean;
}

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const byline = (person: string, time: number | null) =>
  [person, time != null && clock.format(1000 * time)].filter(Boolean).join(" · ");

function Details({ item }: { item: Item }) {
  const session = useSession();
  const pinned = useStore(session.pinned);
  const history = () => session.get<{ events: ObjectEvent[] }>("history", { id: item.id });
  const { data, loading } = useLive(session, history, item.id);
  const labelling = { dataset: session.dataset, object: item.name, label: item.label };
  const { command_line } = useCheck("label", labelling);
  const size = sizeUm(item);
  const facts = {
    Model: item.predicted && `${item.predicted} ${item.score?.toFixed(2) ?? ""}`,
    Size: size != null ? format.length(size) : item.esd_px && `${format.measure(item.esd_px)} px`,
    Depth: item.depth_m != null && `${format.measure(item.depth_m)} m`,
    Time: item.time != null && format.time(new Date(1000 * item.time).toISOString()),
    Sample: item.sample,
    Tags: item.tags.join(", "),
    "Model's tags": item.predicted_tags.join(", "),
  };
  return (
    <>
      {item.width_px > 0 && (
        <a href={cropUrl(session.dataset, item.id, 1e5)} target="_blank" title="Open at full size">
          <img class="enlarged" src={cropUrl(session.dataset, item.id, 256)} alt={item.name} />
        </a>
      )}
      <div>
        <div class="row">
          <h3 class="grow">{item.label}</h3>
          <span class={`badge ${item.status}`}>
            {item.inferred && byPerson(item) ? "inferred" : format.words(item.status)}
          </span>
        </div>
        <p class="muted object-name">{item.name}</p>
      </div>
      <Facts of={facts} />
      <div class="row tight">
        <button
          aria-pressed={pinned.includes(item.id)}
          disabled={item.width_px === 0}
          onClick={() => session.togglePin(item.id)}
        >
          Pin <kbd>P</kbd>
        </button>
        {item.frame_id != null && (
          <a class="button" href={link("draw", { frame: item.frame_id, object: item.id })}>
            In its frame
          </a>
        )}
      </div>
      <span class="heading">History</span>
      <ol class="events" aria-label="History" aria-busy={loading}>
        {data?.events.map((event) => (
          <li>
            <span>
              {event.label} {event.status}
              {event.inferred && ", unseen"}
              {event.by_undo && ", by an undo"}
            </span>
            <small>{byline(event.person || event.picked, event.time)}</small>
          </li>
        ))}
        {data?.events.length === 0 && <li class="muted">Nobody has labelled it yet.</li>}
      </ol>
      {command_line && (
        <>
          <span class="heading">To label it in the terminal</span>
          <CommandLine text={command_line} />
        </>
      )}
    </>
  );
}

function Activity() {
  const session = useSession();
  const { data } = useLive(session, () => session.get<{ actions: Action[] }>("actions"));
  return (
    <>
      <span class="heading">Activity</span>
      <ol class="events" aria-label="Activity">
        {data?.actions.map(({ id, objects, summary, person, time, undone }) => (
          <li key={id} class={undone ? "undone" : ""}>
            <span>
              <b>{format.count(objects)}</b> {summary}
            </span>
            <small>{byline(person, time)}</small>
            {!undone && (
              <button
                class="quiet"
                title="Undo this"
                aria-label={`Undo: ${summary}`}
                onClick={() => session.edit("undo", { action: id })}
              >
                <Icon name="undo" />
              </button>
            )}
          </li>
        ))}
        {data?.actions.length === 0 && (
          <li class="muted">
            Select crops, then validate or relabel them. Each step is saved at once, is listed here
            with who and when, and can be undone.
          </li>
        )}
      </ol>
    </>
  );
}

export function Inspector({ item }: { item: Item | undefined }) {
  const session = useSession();
  const pinned = useStore(session.pinned);
  return (
    <aside class="side inspector" aria-label="Details">
      {pinned.length > 0 && (
        <>
          <span class="heading">Pinned</span>
          <div class="examples">
            {pinned.map((id) => (
              <button title="Unpin" aria-label="Unpin" onClick={() => session.togglePin(id)}>
                <img src={cropUrl(session.dataset, id, 100)} alt="" />
              </button>
            ))}
          </div>
        </>
      )}
      {item ? <Details item={item} /> : <Activity />}
    </aside>
  );
}
