import type { ComponentChildren } from "preact";

interface CardProps {
  title?: ComponentChildren;
  note?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, children }: CardProps) {
  return (
    <div class="card">
      {title && (
        <div class="card-head">
          <h3>{title}</h3>
          {note && <span class="muted">{note}</span>}
        </div>
      )}
      {children}
    </div>
  );
}

/** As many columns of at least `min` pixels as fit. */
export function Grid({ min, children }: { min: number; children: ComponentChildren }) {
  return (
    <div class="grid" style={{ "--min": `${min}px` }}>
      {children}
    </div>
  );
}

export function Stat({ name, value, note }: { name: string; value: string; note?: string }) {
  return (
    <div class="card stat">
      <span class="muted">{name}</span>
      <strong>{value}</strong>
      <span class="muted">{note}</span>
    </div>
  );
}

export function Notice({ children }: { children: ComponentChildren }) {
  return <p class="notice">{children}</p>;
}

interface ChoiceProps {
  name: string;
  choices: string[];
  value: string;
  onChange: (value: string) => void;
}

/** Buttons for a few choices, and a menu for many. */
export function Choice({ name, choices, value, onChange }: ChoiceProps) {
  if (choices.length > 4) {
    return (
      <select
        class="choice"
        aria-label={name}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {choices.map((choice) => (
          <option>{choice}</option>
        ))}
      </select>
    );
  }
  return (
    <div class="choice" role="group" aria-label={name}>
      {choices.map((choice) => (
        <button aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {choice}
        </button>
      ))}
    </div>
  );
}

export interface Column<Row> {
  name: string;
  cell: (row: Row) => ComponentChildren;
  numeric?: boolean;
}

export function DataTable<Row>({ columns, rows }: { columns: Column<Row>[]; rows: Row[] }) {
  return (
    <div class="scroll" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ name, numeric }) => (
              <th class={numeric ? "numeric" : ""}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map(({ cell, numeric }) => (
                <td class={numeric ? "numeric" : ""}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
