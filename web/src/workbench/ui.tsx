// Small parts that every screen uses. Their styles are in workbench.css.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { messageOf } from "./api";
import { Store, useStore } from "./store";

/** Values under their names. One that is empty or false is left out. */
export function Facts({ label, of }: { label?: string; of: Record<string, ComponentChildren> }) {
  const known = Object.entries(of).filter(([, value]) => value);
  return (
    <dl class="facts" aria-label={label}>
      {known.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Strokes on a grid of 24. */
const icons = {
  start: "M12 5v14M5 12h14",
  sort: "M4 4h7v7H4zM14 4h6v4h-6zM14 11h6v9h-6zM4 14h7v6H4z",
  draw: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  train: "M4 4v16h16M7 16c3-8 6-9 13-9",
  results: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  mission: "M4 11l16-7-7 16-2-7z",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM8.5 13a3.5 3.5 0 107 0 3.5 3.5 0 10-7 0",
  folder: "M3 6h6l2 2h10v11H3z",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  dataset: "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  jobs: "M3 12h4l3-7 4 14 3-7h4",
  person: "M8 8a4 4 0 108 0 4 4 0 10-8 0M4 21c1-8 15-8 16 0",
  upload: "M12 16V4M7 9l5-5 5 5M4 20h16",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 13l4 4L19 7",
  undo: "M9 5L4 10l5 5M4 10h11a5 5 0 010 10h-3",
  redo: "M15 5l5 5-5 5M20 10H9a5 5 0 000 10h3",
  search: "M4 11a7 7 0 1014 0 7 7 0 10-14 0M16 16l5 5",
  filter: "M4 6h16M7 12h10M10 18h4",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  down: "M5 9l7 7 7-7",
  tag: "M4 4h8l9 9-8 8-9-9zM8 8h.01",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  question: "M8.5 9a3.5 3.5 0 115 3.2c-1 .5-1.5 1.2-1.5 2.3M12 19h.01",
  keys: "M3 6h18v12H3zM7 10h.01M11 10h.01M15 10h.01M8 14h8",
  refresh: "M20 5v5h-5M19.5 10a8 8 0 100 4.5",
};

export type IconName = keyof typeof icons;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={icons[name]} />
  </svg>
);

export const Spinner = () => <span class="spinner" role="status" aria-label="Working" />;

/** What a screen or a pane says when it has nothing to show, and what to do about it. */
export function Empty(props: { icon?: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      {props.icon && <Icon name={props.icon} />}
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export const Problem = ({ children }: { children?: ComponentChildren }) =>
  children ? (
    <p class="notice" role="alert">
      {children}
    </p>
  ) : null;

interface DialogProps {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

/** Open for as long as it is drawn. The element with `autofocus` gets the keyboard. */
export function Dialog({ title, onClose, wide, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close(); // This gives the keyboard back to where it was.
  }, []);
  return (
    <dialog
      ref={dialog}
      class={wide ? "wide" : ""}
      aria-label={title}
      onCancel={(event) => event.target === dialog.current && onClose()}
      onMouseDown={(event) => event.target === dialog.current && onClose()}
    >
      <header>
        <h2>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      <div class="stack">{children}</div>
    </dialog>
  );
}

interface Toast {
  text: string;
  failure?: boolean;
  action?: { name: string; run: () => void };
}

const shownToast = new Store<Toast | undefined>(undefined);

function show(message: Toast) {
  shownToast.set(message);
  // A failure stays until it is closed or replaced.
  if (message.failure) return;
  setTimeout(() => shownToast.value === message && shownToast.set(undefined), 4000);
}

export const toast = (text: string, action?: Toast["action"]) => show({ text, action });
export const toastError = (error: unknown) => show({ text: messageOf(error), failure: true });

export function Toasts() {
  const message = useStore(shownToast);
  return (
    <div class="toasts" role="status">
      {message && (
        <div class={message.failure ? "toast failure" : "toast"}>
          {message.text}
          {message.action && <button onClick={message.action.run}>{message.action.name}</button>}
          {message.failure && <button onClick={() => shownToast.set(undefined)}>Close</button>}
        </div>
      )}
    </div>
  );
}

/** The command that does the same in a terminal, in the served folder. */
export function CommandLine({ text }: { text: string }) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    toast("Copied. Run it in the served folder.");
  };
  return (
    <div class="command-line">
      <code aria-label="Equivalent command">
        {text.split(/(--[a-z-]+)/).map((part, index) => (index % 2 ? <span>{part}</span> : part))}
      </code>
      <button
        type="button"
        class="quiet"
        aria-label="Copy the command"
        onClick={() => copy().catch(toastError)}
      >
        <Icon name="copy" />
      </button>
    </div>
  );
}

/** Keys for a whole screen. It is not called while a dialog is open or a field is being typed in. */
export function useKeys(handle: (event: KeyboardEvent) => void) {
  const latest = useRef(handle);
  latest.current = handle;
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const typing = (event.target as Element).matches(
        "input:not([type=checkbox]), select, textarea",
      );
      if (typing || event.defaultPrevented || document.querySelector("dialog[open]")) return;
      latest.current(event);
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
