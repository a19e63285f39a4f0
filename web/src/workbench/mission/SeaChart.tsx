// The sea as a plane in metres, with a graticule. Nothing is loaded, so it has no coast.

import type { ComponentChildren } from "preact";
import * as format from "../../components/format";
import { roundBelow } from "../../components/roundNumbers";
import { useStore } from "../store";
import type { Camera } from "../surface/camera";
import { type Point, boxAround, pathThrough } from "../surface/geometry";
import { type Gesture, Pinned, type Press, Surface } from "../surface/Surface";

export type Position = [latitude: number, longitude: number];

export interface Zones {
  area: Position[];
  keepOut: Position[][];
  home?: Position;
}

const wrapped = (degrees: number) => degrees - 360 * Math.round(degrees / 360);

/** For showing only: metres east and south of an origin, good to some metres over ten kilometres. */
export function planeAround([latitude, longitude]: Position) {
  const cosine = (times: number) => Math.cos((times * latitude * Math.PI) / 180);
  const north = 111132.92 - 559.82 * cosine(2);
  const east = Math.max(111412.84 * cosine(1) - 93.5 * cosine(3), 1000);
  return {
    toPoint: (at: Position): Point => ({
      x: wrapped(at[1] - longitude) * east,
      y: (latitude - at[0]) * north,
    }),
    toPosition: ({ x, y }: Point) =>
      [latitude - y / north, wrapped(longitude + x / east)].map(
        (degrees) => +degrees.toFixed(6),
      ) as Position,
    metresPerDegree: { north, east },
  };
}

export type Plane = ReturnType<typeof planeAround>;

export const positions = (numbers: number[]) =>
  numbers.flatMap((latitude, index): Position[] =>
    index % 2 ? [] : [[latitude, numbers[index + 1] ?? NaN]],
  );

export const describePosition = ([latitude, longitude]: Position) =>
  `${Math.abs(latitude).toFixed(4)}° ${latitude < 0 ? "S" : "N"}, ${Math.abs(longitude).toFixed(4)}° ${longitude < 0 ? "W" : "E"}`;

/** Shows these points with some water round them, or 5 km round the origin. */
export function fitChart(camera: Camera, points: Point[]) {
  const { x, y, width, height } = boxAround(points.length ? points : [{ x: 0, y: 0 }]);
  const margin = points.length > 1 ? Math.max(width, height, 1000) / 12 : 2500;
  camera.fit({
    x: x - margin,
    y: y - margin,
    width: width + 2 * margin,
    height: height + 2 * margin,
  });
}

function Graticule({ camera, plane }: { camera: Camera; plane: Plane }) {
  const { x, y, width, height, scale } = camera.value;
  const [latitude, longitude] = plane.toPosition({ x, y: y + height });
  const lines = (from: number, span: number, metresPerDegree: number) => {
    const step = roundBelow(220 / scale / metresPerDegree);
    return Array.from({ length: Math.ceil(span / metresPerDegree / step) }, (_, index) => {
      const degrees = (Math.ceil(from / step) + index) * step;
      return {
        metres: (degrees - from) * metresPerDegree,
        text: `${+wrapped(degrees).toFixed(6)}°`,
      };
    });
  };
  return (
    <g class="graticule">
      {lines(longitude, width, plane.metresPerDegree.east).map(({ metres, text }) => (
        <Pinned at={{ x: x + metres, y }} scale={scale}>
          <path d="M0 0V9999" />
          <text x={4} y={14}>
            {text}
          </text>
        </Pinned>
      ))}
      {lines(latitude, height, plane.metresPerDegree.north).map(({ metres, text }) => (
        <Pinned at={{ x, y: y + height - metres }} scale={scale}>
          <path d="M0 0H9999" />
          <text x={5} y={-4}>
            {text}
          </text>
        </Pinned>
      ))}
    </g>
  );
}

interface Props {
  camera: Camera;
  plane: Plane;
  zones: Zones;
  onPress: (press: Press) => Gesture;
  onDoubleClick?: () => void;
  /** The corners of a polygon that is being drawn. */
  corners?: Point[];
  aiming?: boolean;
  beneath?: ComponentChildren;
  legend?: ComponentChildren;
  children?: ComponentChildren;
}

export function SeaChart({ camera, plane, zones, corners = [], ...props }: Props) {
  const { scale } = useStore(camera);
  const ring = (places: Position[]) =>
    places.length ? `${pathThrough(places.map(plane.toPoint))}z` : "";
  const bar = roundBelow(130 / scale);
  return (
    <Surface
      label="Chart"
      camera={camera}
      onPress={props.onPress}
      onDoubleClick={props.onDoubleClick}
      crosshair={props.aiming}
      underPointer={(at) =>
        corners.length > 0 && <path class="drawing" d={pathThrough([...corners, at])} />
      }
      overlay={(at) => (
        <>
          <div class="readout">
            <span class="scale-bar">
              {bar < 1000 ? `${bar} m` : `${format.measure(bar / 1000)} km`}
              <i style={{ width: `${bar * scale}px` }} />
            </span>
            {at && describePosition(plane.toPosition(at))}
          </div>
          {props.legend && <div class="readout legend">{props.legend}</div>}
        </>
      )}
    >
      <path class="area" d={ring(zones.area)} />
      {props.beneath}
      {props.beneath && <path class="area bare" d={ring(zones.area)} />}
      <Graticule camera={camera} plane={plane} />
      {zones.keepOut.map((zone) => (
        <path class="keep-out" d={ring(zone)} />
      ))}
      {props.children}
      <path class="drawing" d={pathThrough(corners)} />
      {zones.home && (
        <Pinned at={plane.toPoint(zones.home)} scale={scale}>
          <path class="home" d="M-7 7V-1l7-7 7 7v8z" />
          <text x={11} y={5}>
            home
          </text>
        </Pinned>
      )}
    </Surface>
  );
}
