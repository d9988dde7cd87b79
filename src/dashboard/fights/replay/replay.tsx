import './replay.css';
import { useMemo } from 'preact/hooks';
import type { ReplayActor } from '../../../combat/analysis/replay.js';
import { formatElapsed } from '../../../common/text.js';
import { callOwner } from '../../api.js';
import { decimal } from '../../format.js';
import { linkWith, numberParam, type PageProps } from '../../route.js';
import { Bar, Button, Empty, ErrorMessage, Pending } from '../../ui/components.js';
import { Select } from '../../ui/inputs.js';
import { type Death, type Fight, lastMomentMs, useDeaths, useFightQuery, useFightTool } from '../fight-data.js';
import { causeOf, joined, nameOf, namesAmong } from '../labels.js';
import { type Clock, useClock } from './clock.js';
import { type Figure, figureAt } from './frame.js';
import { ArenaMap, sideOf } from './map.js';

const SPEEDS = ['0.5', '1', '2', '4', '8'].map((speed) => [speed, `${speed}×`] as const);
const STEP_MS = 100;
const SKIP_MS = 5000;
/** A death is named on the map from its killing blow until this long after it. */
const CAPTION_MS = 2000;

const follow = (id?: string) => location.replace(linkWith({ follow: id }));
const withTenths = (ms: number) => `${formatElapsed(ms)}.${Math.floor(ms / 100) % 10}`;

function Controls({ clock, endMs, deaths }: { clock: Clock; endMs: number; deaths: Death[] }) {
  const { atMs, seek } = clock;
  return (
    <header>
      <Button class="primary play" onClick={clock.toggle}>
        {clock.isPlaying ? 'Pause' : 'Play'}
      </Button>
      <Button onClick={() => seek(Math.max(0, atMs - SKIP_MS))}>−5 s</Button>
      <Button onClick={() => seek(Math.min(endMs, atMs + SKIP_MS))}>+5 s</Button>
      <div class="slider">
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={withTenths(atMs)}
          max={endMs}
          step={STEP_MS}
          value={atMs}
          onInput={(event) => seek(event.currentTarget.valueAsNumber)}
        />
        <div>
          {deaths.map(({ elapsedMs }, index) => (
            <i key={index} style={{ left: `${(100 * elapsedMs) / endMs}%` }} />
          ))}
        </div>
      </div>
      <time>
        <strong>{withTenths(atMs)}</strong> / {formatElapsed(endMs)}
      </time>
      <Select
        label="Speed"
        value={String(clock.speed)}
        options={SPEEDS}
        onChange={(speed) => clock.setSpeed(Number(speed))}
      />
    </header>
  );
}

function Statuses({ fight, actor, atMs }: { fight: Fight; actor: string; atMs: number }) {
  const { data, error } = useFightTool(fight, 'combat_state', { actor, atMs });
  if (!data) return <Pending error={error} />;
  const statuses = data.actors[0]?.statuses ?? [];
  return (
    <p class="note statuses">
      {statuses.length === 0 && 'No statuses.'}
      {statuses.map(({ id, name = id, stacks = 1, debuff }, index) => (
        <span key={index} class={`badge ${debuff ? 'bad' : ''}`}>
          {name}
          {stacks > 1 && ` ×${stacks}`}
        </span>
      ))}
    </p>
  );
}

function UnitFrame({
  figure,
  tag,
  name,
  isFollowed,
}: {
  figure: Figure;
  tag: string;
  name: string;
  isFollowed: boolean;
}) {
  const { actor, hpPercent, hpEstimated, dead, cast } = figure;
  const hp = hpPercent === undefined ? '–' : `${hpEstimated ? '≈' : ''}${decimal(hpPercent)}%`;
  return (
    <Button
      class={`unit ${sideOf(actor)}`}
      aria-pressed={isFollowed}
      onClick={() => follow(isFollowed ? undefined : actor.id)}
    >
      <i>{tag}</i>
      <span>
        {name} <small>{cast ?? actor.job}</small>
      </span>
      <Bar share={dead ? 0 : (hpPercent ?? 0) / 100} />
      <small class={dead ? 'bad' : ''}>{dead ? 'Dead' : hp}</small>
    </Button>
  );
}

function Player({ fight, actors, params }: PageProps & { fight: Fight; actors: ReplayActor[] }) {
  const { data, error } = useDeaths(fight);
  const deaths = data?.deaths ?? [];
  const addressMs = numberParam(params, 'at') ?? 0;
  // The last deaths are reported after the fight's end. Until they have loaded, the address may name one of them.
  const lastMs = Math.max(fight.durationMs, data ? (deaths.at(-1)?.elapsedMs ?? 0) : addressMs);
  const endMs = STEP_MS * Math.max(1, Math.ceil(lastMs / STEP_MS));
  const clock = useClock(addressMs, endMs);
  const names = useMemo(() => {
    const [bossNames, otherNames] = [namesAmong(actors.filter(({ isBoss }) => isBoss)), namesAmong(actors)];
    return new Map(actors.map((actor) => [actor, (actor.isBoss ? bossNames : otherNames)(actor)]));
  }, [actors]);
  const nameIn = (actor: ReplayActor) => names.get(actor) ?? actor.id;
  const tagOf = (actor: ReplayActor) => (actor.enemy ? '' : String(actors.indexOf(actor) + 1));
  const figures = actors.map((actor) => figureAt(actor, clock.atMs));
  const followed = figures.find(({ actor }) => actor.id === params.get('follow'));
  const framed = [
    ...figures.filter(({ actor }) => actor.isBoss),
    ...figures.filter((figure) => !figure.actor.enemy || (figure === followed && !figure.actor.isBoss)),
  ];
  const current = deaths.filter(
    (death) => clock.atMs >= lastMomentMs(death) && clock.atMs <= death.elapsedMs + CAPTION_MS,
  );
  const dying = current.find(({ id }) => id === followed?.actor.id) ?? current.at(-1);
  function showDeath(death: Death) {
    clock.seek(lastMomentMs(death));
    follow(death.id);
  }
  return (
    <section class="card replay" aria-label="Replay">
      <Controls clock={clock} endMs={endMs} deaths={deaths} />
      <ErrorMessage error={error} />
      <div class="stage">
        <ArenaMap
          game={fight.game}
          actors={actors}
          figures={figures}
          atMs={clock.atMs}
          followed={followed}
          caption={dying && `${nameOf(dying)} dies at ${withTenths(dying.elapsedMs)}: ${causeOf(dying)}`}
          tagOf={tagOf}
          nameOf={nameIn}
          onFollow={follow}
        />
        <aside>
          {framed.map((figure) => (
            <UnitFrame
              key={figure.actor.id}
              figure={figure}
              tag={tagOf(figure.actor)}
              name={nameIn(figure.actor)}
              isFollowed={figure === followed}
            />
          ))}
          {followed && !clock.isPlaying && (
            <div class="followed-statuses">
              <h3>Statuses of {nameIn(followed.actor)}</h3>
              {Math.abs(clock.atMs - addressMs) < 1 ? (
                <Statuses key={followed.actor.id} fight={fight} actor={followed.actor.id} atMs={addressMs} />
              ) : (
                <Pending />
              )}
            </div>
          )}
          {deaths.length > 0 && <h3>Go to a death</h3>}
          {deaths.map((death, index) => (
            <Button key={index} class="jump" onClick={() => showDeath(death)}>
              <small>{formatElapsed(death.elapsedMs)}</small> {joined(nameOf(death), causeOf(death))}
            </Button>
          ))}
        </aside>
      </div>
      <p class="note">
        The log gives a position only when something happens, so movement in between is estimated. A dashed marker has
        not been seen for some seconds. Small red ones are other enemies; pets are left out.
      </p>
    </section>
  );
}

export function Replay({ fight, params }: PageProps & { fight: Fight }) {
  const { data, error } = useFightQuery(fight, 'replay', (signal) => callOwner('replay', { id: fight.id }, signal));
  if (!data) return <Pending error={error} />;
  if (data.actors.length > 0) return <Player fight={fight} actors={data.actors} params={params} />;
  return (
    <Empty title="This fight has no positions">
      <p>
        {fight.storedBy
          ? 'It was stored before positions were kept. Import its log again to add them.'
          : 'Its log does not say where anyone stood.'}
        {fight.game === 'wow' && ' WoW writes positions only with Advanced Combat Logging switched on.'}
      </p>
    </Empty>
  );
}
