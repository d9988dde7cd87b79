// Which part of the world the map shows. A fight in one arena has one scene; a dungeon has one for each stretch.
import type { TrackPoint } from '../../../combat/analysis/positions.js';
import { groupBy } from '../../../common/collections.js';

/** A square of the world, by its centre and side, which is shown from `atMs` until the next scene. */
export interface Scene {
  atMs: number;
  x: number;
  y: number;
  span: number;
}

const PERIOD_MS = 5000;
const MARGIN = 1.2;
const SMALLEST_SPAN = 20;
/** A scene may be this many times as wide as the group usually stands. */
const MAX_SPREAD = 3;

interface Box {
  atMs: number;
  left: number;
  right: number;
  top: number;
  bottom: number;
}

const union = (a: Box, b: Box): Box => ({
  atMs: Math.min(a.atMs, b.atMs),
  left: Math.min(a.left, b.left),
  right: Math.max(a.right, b.right),
  top: Math.min(a.top, b.top),
  bottom: Math.max(a.bottom, b.bottom),
});

const boxOf = (points: TrackPoint[]) =>
  points.map(({ atMs, x, y }) => ({ atMs, left: x, right: x, top: y, bottom: y })).reduce(union);

const spanOf = ({ left, right, top, bottom }: Box) => Math.max(SMALLEST_SPAN, right - left, bottom - top);

const medianBy = <Item>(items: Item[], read: (item: Item) => number) =>
  items.toSorted((a, b) => read(a) - read(b))[items.length >> 1];

/** Leaves out those who are far from the rest, as after a release to a graveyard. */
function nearTheGroup(points: TrackPoint[], reach: number): TrackPoint[] {
  const middle = medianBy(points, ({ x, y }) => x + y);
  return points.filter(({ x, y }) => middle && Math.hypot(x - middle.x, y - middle.y) <= reach);
}

/** Oldest first. The view stands still for as long as it can, since movement is hard to judge on a map that moves. */
export function scenesOf(points: TrackPoint[]): Scene[] {
  const inOrder = points.toSorted((a, b) => a.atMs - b.atMs);
  const periods = [...groupBy(inOrder, ({ atMs }) => Math.floor(atMs / PERIOD_MS)).values()];
  const usualSpan = medianBy(periods.map(boxOf).map(spanOf), (span) => span) ?? SMALLEST_SPAN;
  const maxSpan = MAX_SPREAD * usualSpan;
  const boxes: Box[] = [];
  for (const period of periods) {
    const [last, box] = [boxes.at(-1), boxOf(nearTheGroup(period, maxSpan))];
    if (last && spanOf(union(last, box)) <= maxSpan) boxes[boxes.length - 1] = union(last, box);
    else boxes.push(box);
  }
  return boxes.map((box) => ({
    atMs: box.atMs,
    x: (box.left + box.right) / 2,
    y: (box.top + box.bottom) / 2,
    span: MARGIN * spanOf(box),
  }));
}

export const sceneAt = (scenes: Scene[], atMs: number): Scene =>
  scenes.findLast((scene) => scene.atMs <= atMs) ?? scenes[0] ?? { atMs, x: 0, y: 0, span: SMALLEST_SPAN };
