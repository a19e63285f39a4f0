const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

type Maybe = number | null | undefined;

export const measure = (value: Maybe) => (value == null ? "–" : significant.format(value));
export const count = (value: Maybe) => (value == null ? "–" : whole.format(value));
export const percent = (share: Maybe) => (share == null ? "–" : `${measure(100 * share)}%`);
export const tick = (value: number) =>
  value !== 0 && Math.abs(value) < 0.001
    ? Number(value.toPrecision(2)).toExponential()
    : compact.format(value);
/** Labels only the powers of ten. */
export const decadeTick = (value: number) =>
  Math.abs(Math.log10(value) % 1) < 1e-9 ? tick(value) : "";

export const plural = (amount: number, noun: string) =>
  `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const length = (um: number) =>
  um < 1000 ? `${measure(um)} µm` : `${measure(um / 1000)} mm`;

export const volume = (litres: number) =>
  litres < 1 ? `${measure(1000 * litres)} mL` : `${measure(litres)} L`;

export const time = (iso: string) => iso.slice(0, 19).replace("T", " ");

export const words = (name: string) => name.replaceAll("_", " ");
