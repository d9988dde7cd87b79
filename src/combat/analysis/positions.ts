import { getOrCreate } from '../../common/collections.js';
import type { Position } from '../../events/payloads.js';
import { actorOf, dataOf, numeric, sourceOf, targetOf } from '../fields.js';
import { eventsToLoad, type Fight } from './fight.js';

/** For each event type, the function that gives the actor whom its `x` and `y` place. */
const PLACED = new Map([
  ['actor', actorOf],
  ['hp', actorOf],
  ['damage', targetOf],
  ['heal', targetOf],
  ['death', targetOf],
  ['cast_start', sourceOf],
  ['cast', sourceOf],
]);

/** An actor who stands still gets a point at most this often. */
const STILL_MS = 1000;

export const POSITION_FIELDS = 'x y sourceX sourceY';
/** The events that `tracksOf` reads. */
export const POSITION_EVENTS = eventsToLoad([...PLACED.keys()], POSITION_FIELDS);

export const NO_POSITIONS_NOTE =
  'This fight has no positions: its log gave none, or it was stored before they were kept. Importing its log with --again adds those that it has.';

export interface TrackPoint extends Position {
  atMs: number;
}

/** Where each actor was seen, by actor id and in order of time. The games give a position only when something happens. */
export function tracksOf(fight: Fight): Map<string, TrackPoint[]> {
  const tracks = new Map<string, TrackPoint[]>();
  const add = (id: string | undefined, atMs: number, x: number | undefined, y: number | undefined) => {
    if (id === undefined || x === undefined || y === undefined) return;
    const track = getOrCreate(tracks, id, (): TrackPoint[] => []);
    const last = track.at(-1);
    if (last?.x !== x || last.y !== y || atMs - last.atMs >= STILL_MS) track.push({ atMs, x, y });
  };
  for (const event of fight.events) {
    const [data, atMs] = [dataOf(event), fight.elapsedMs(event)];
    if (data.x !== undefined) add(PLACED.get(event.type)?.(data), atMs, numeric(data.x), numeric(data.y));
    if (data.sourceX !== undefined) add(sourceOf(data), atMs, numeric(data.sourceX), numeric(data.sourceY));
  }
  for (const track of tracks.values()) track.sort((a, b) => a.atMs - b.atMs);
  return tracks;
}

/** The latest point of a track at or before an instant. */
export function lastSeen(track: TrackPoint[] | undefined, atMs: number): TrackPoint | undefined {
  return track?.findLast((point) => point.atMs <= atMs);
}
