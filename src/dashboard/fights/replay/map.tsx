import { useMemo, useState } from 'preact/hooks';
import type { ReplayActor } from '../../../combat/analysis/replay.js';
import type { Position } from '../../../events/payloads.js';
import { decimal, plural } from '../../format.js';
import { Button } from '../../ui/components.js';
import { type Figure, trailAt } from './frame.js';
import { sceneAt, scenesOf } from './scenes.js';

/** The map's side, in the units of its drawing. */
const SIZE = 560;
const MAX_ZOOM = 32;

/** Turns a game's position so that north is up. In WoW, x runs north and y west; in FFXIV, x east and y south. */
const northUp = (game: string | undefined) => (point: Position) =>
  game === 'wow' ? { x: -point.y, y: -point.x } : point;

/** The map follows the players, if the log has any. */
function positionsToShow(actors: ReplayActor[]) {
  const players = actors.filter(({ enemy }) => !enemy);
  return (players.length > 0 ? players : actors).flatMap(({ track }) => track);
}

const isWithin = ({ x, y }: Position, centre: Position, span: number) =>
  Math.max(Math.abs(x - centre.x), Math.abs(y - centre.y)) <= span / 2;

/** A round length that gives about eight squares. */
function gridStep(span: number): number {
  const power = 10 ** Math.floor(Math.log10(span / 8));
  return power * ([1, 2, 5].find((step) => step * power >= span / 12) ?? 10);
}

export function sideOf({ enemy, hostile, team }: ReplayActor): string {
  return enemy ? 'enemy' : hostile || team === '1' ? 'rival' : 'friend';
}

/** Later markers are drawn on top. */
const layerOf = ({ actor, dead }: Figure) => (actor.enemy ? Number(actor.isBoss) : dead ? 2 : 3);

interface Props {
  game?: string;
  actors: ReplayActor[];
  figures: Figure[];
  atMs: number;
  followed?: Figure;
  caption?: string;
  /** What stands in a player's marker. */
  tagOf(actor: ReplayActor): string;
  nameOf(actor: ReplayActor): string;
  onFollow(id: string): void;
}

export function ArenaMap({ game, actors, figures, atMs, followed, caption, tagOf, nameOf, onFollow }: Props) {
  const [zoom, setZoom] = useState(1);
  const turn = northUp(game);
  const scenes = useMemo(() => scenesOf(positionsToShow(actors)), [actors]);
  const scene = sceneAt(scenes, atMs);
  const span = scene.span / zoom;
  const focus = followed?.place && (zoom > 1 || !isWithin(followed.place, scene, span)) ? followed.place : scene;
  const away = figures.filter(
    ({ actor, place, dead }) => !actor.enemy && !dead && place && !isWithin(place, focus, span),
  );
  const centre = turn(focus);
  const scale = SIZE / span;
  const project = (point: Position) => {
    const { x, y } = turn(point);
    return { x: SIZE / 2 + (x - centre.x) * scale, y: SIZE / 2 + (y - centre.y) * scale };
  };
  const step = gridStep(span);
  const cell = step * scale;
  const trail = followed?.place ? [...trailAt(followed.actor, atMs), followed.place].map(project) : [];

  function marker(figure: Figure) {
    const { actor, place, dead, isStale } = figure;
    if (!place) return null;
    const { x, y } = project(place);
    const radius = actor.isBoss ? 17 : actor.enemy ? 6 : 10;
    const classes = ['marker', sideOf(actor), dead && 'dead', isStale && 'stale', figure === followed && 'followed'];
    return (
      // biome-ignore lint/a11y/noStaticElementInteractions: the list beside the map does the same for the keyboard.
      <g
        key={actor.id}
        class={classes.filter(Boolean).join(' ')}
        transform={`translate(${x} ${y})`}
        onClick={() => onFollow(actor.id)}
      >
        <title>{nameOf(actor)}</title>
        <circle r={radius} />
        <text>{dead ? '✕' : tagOf(actor)}</text>
        {(figure === followed || actor.isBoss) && (
          <text class="name" y={actor.isBoss ? -radius - 9 : radius + 11}>
            {nameOf(actor)}
          </text>
        )}
      </g>
    );
  }

  return (
    <div class="map">
      <svg viewBox={`0 0 ${SIZE} ${SIZE}`} role="img" aria-label="Map of positions">
        <pattern id="grid" patternUnits="userSpaceOnUse" width={cell} height={cell} {...project({ x: 0, y: 0 })}>
          <path d={`M0 ${cell}V0H${cell}`} />
        </pattern>
        <rect x={-SIZE} y={-SIZE} width={3 * SIZE} height={3 * SIZE} fill="url(#grid)" />
        <polyline class="trail" points={trail.map(({ x, y }) => `${x},${y}`).join(' ')} />
        {figures
          .toSorted((a, b) => Number(a === followed) - Number(b === followed) || layerOf(a) - layerOf(b))
          .map(marker)}
      </svg>
      {caption && <p class="bad">{caption}</p>}
      <div class="zoom">
        <Button aria-label="Zoom in" onClick={() => setZoom(Math.min(MAX_ZOOM, 2 * zoom))}>
          +
        </Button>
        <Button aria-label="Zoom out" onClick={() => setZoom(Math.max(1 / MAX_ZOOM, zoom / 2))}>
          −
        </Button>
      </div>
      <small>
        A square is {decimal(step)} {game === 'wow' ? 'yards' : game === 'ffxiv' ? 'yalms' : 'units'}
        {away.length > 0 && ` · Zoom out for ${plural(away.length, 'player')} further off`}
      </small>
    </div>
  );
}
