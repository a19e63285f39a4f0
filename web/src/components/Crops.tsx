import * as format from "./format";
import { roundBelow } from "./roundNumbers";

export interface Crop {
  label: string;
  id: string;
  status: string;
  score: number | null;
  pixel_size_um: number | null;
  esd_um: number | null;
  depth_m: number | null;
  width_px: number;
  height_px: number;
  url: string;
}

/** How many micrometres a screen pixel shows; for crops without a calibration, how many pixels. */
export interface Scale {
  perPixel: number;
  calibrated: boolean;
}

/** A crop's pixel in the unit of its scale. */
export const pixelSize = (crop: Crop) => crop.pixel_size_um ?? 1;

function describe(crop: Crop) {
  return [
    crop.id,
    crop.status === "predicted"
      ? `predicted, score ${format.measure(crop.score)}`
      : format.words(crop.status),
    crop.esd_um != null && `${format.length(crop.esd_um)} across`,
    crop.depth_m != null && `at ${format.measure(crop.depth_m)} m`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function ScaleBar({ perPixel, calibrated }: Scale) {
  const size = roundBelow(110 * perPixel);
  return (
    <span class="scale-bar">
      {calibrated ? format.length(size) : `${size} px`}
      <i style={{ width: `${size / perPixel}px` }} />
    </span>
  );
}

/** Crops side by side, all at one true scale. */
export function Crops({ crops, perPixel }: { crops: Crop[]; perPixel: number }) {
  return (
    <div class="crops">
      {crops.map((crop) => (
        <img
          src={crop.url}
          alt={crop.label}
          title={describe(crop)}
          class={crop.status}
          style={{
            width: `${(crop.width_px * pixelSize(crop)) / perPixel}px`,
            height: `${(crop.height_px * pixelSize(crop)) / perPixel}px`,
          }}
        />
      ))}
    </div>
  );
}
