import type { Section } from "./data";
import { depth, samples, time } from "./Concentrations";
import { gallery } from "./Gallery";
import { health } from "./Health";
import { currents } from "./mission/Currents";
import { map } from "./mission/Map";
import { strategies } from "./mission/Strategies";
import { track } from "./mission/Track";
import { water } from "./mission/Water";
import { summary } from "./Overview";
import { provenance } from "./Provenance";
import { sizes } from "./Sizes";

/** In the order of the page. To add one, list it here and write JSON under its key. */
export const sections = [
  summary,
  depth,
  time,
  samples,
  sizes,
  gallery,
  track,
  map,
  strategies,
  currents,
  water,
  health,
  provenance,
] as Section<unknown>[];
