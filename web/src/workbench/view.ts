// What is on screen lies in the address, as #/sort?dataset=dive.fulmar&label=copepod, so that a
// link, a reload and the Back button restore it.

import { type Params, queryString } from "./api";
import { Store, useStore } from "./store";

export interface View {
  screen: string;
  /** Counted from the served folder. Empty if there is none yet. */
  dataset: string;
  params: URLSearchParams;
}

export function viewInAddress(): View {
  const [, screen = "", query] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const params = new URLSearchParams(query);
  return { screen, dataset: params.get("dataset") ?? "", params };
}

export const view = new Store(viewInAddress());
addEventListener("hashchange", () => view.set(viewInAddress()));

export const useView = () => useStore(view);

/** The address of a screen, on the current dataset unless `params` names another. */
export const link = (screen: string, params: Params = {}) =>
  `#/${screen}?${queryString({ dataset: view.value.dataset, ...params })}`;

type History = "push" | "replace";

export function go(screen: string, params: Params = {}, how: History = "push") {
  history[how === "push" ? "pushState" : "replaceState"](null, "", link(screen, params));
  view.set(viewInAddress());
}

/** Changes some parameters of the current screen. `undefined` removes one. */
export function setParams(changes: Params, how: History = "replace") {
  const { screen, params } = view.value;
  const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  go(screen, { ...kept, ...changes }, how);
}

/** Objects by their row ids or by their names, where no filter describes them. */
export interface ObjectList {
  ids?: number[];
  names?: string[];
}

type Shown = ObjectList & Record<string, Params[string] | number[]>;

/**
 * Opens Sort on a filter (label, status, sample, depth_from, time_to, size_from, score_to and so
 * on), or on a list. A list is too long for an address, so this tab keeps the latest one.
 */
export function showObjects({ ids, names, ...filter }: Shown, caption = "") {
  const list = ids || names ? String(Date.now()) : undefined;
  if (list) sessionStorage.setItem("fulmar.list", JSON.stringify({ list, ids, names }));
  go("sort", { ...(filter as Params), list, caption: list && caption });
}

export function shownList(list: string | null): ObjectList | undefined {
  if (!list) return undefined;
  const kept = JSON.parse(sessionStorage.getItem("fulmar.list") ?? "{}") as { list?: string };
  return kept.list === list ? (kept as ObjectList) : { ids: [] };
}
