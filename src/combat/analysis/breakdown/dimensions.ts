import { hpLeftOf } from '../../../common/fight-labels.js';
import { localDate } from '../../../common/text.js';
import type { Data } from '../../../events/event.js';
import { numeric, text } from '../../fields.js';
import type { Fight } from '../fight.js';
import { type Actor, labelOf } from '../roster.js';
import { abilityIdOf, abilityNameOf, type Entry } from './entry.js';
import { isAboutVictims, isTally, type Metric } from './metrics.js';

export const GROUPINGS = ['actor', 'ability', 'target', 'encounter', 'source', 'cast', 'round'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export type Label = { id: string; name?: string } & Data;

export interface Dimension {
  /** Entries without a key have no row. Called in log order. */
  keyOf(entry: Entry): string | undefined;
  label(first: Entry, entries: Entry[]): Label;
  /** Rows go by time and not by total. */
  chronological?: true;
}

/** Where a game does not number its casts, hits by one source and action this close together are one cast. */
const ONE_CAST_MS = 500;
const LISTED_TARGETS = 8;
const NONE = 'none';

const abilityLabel = (entry: Entry): Label => ({ id: abilityIdOf(entry) ?? NONE, name: abilityNameOf(entry) });
const roundOf = (entry: Entry) => text(entry.data.round) ?? NONE;

function actorLabel(party: 'source' | 'target'): Dimension['label'] {
  return ({ [party]: actor }, entries) => {
    if (!actor) return { id: NONE };
    // Solo Shuffle changes the teams every round.
    const changedTeams = actor.team !== undefined && entries.some((entry) => entry[party]?.team !== actor.team);
    return changedTeams ? { ...labelOf(actor), team: undefined, hostile: undefined } : labelOf(actor);
  };
}

export function encounterLabel({ summary }: Fight): Label {
  const { id, name, startedAt, outcome, deaths } = summary;
  return { id, name, date: localDate(startedAt), startedAt, outcome, bossHpPercent: hpLeftOf(summary), deaths };
}

/** An enemy has a new id in each pull, so a tally knows it by its name. */
function actorKey(actor: Actor | undefined, metric: Metric): string | undefined {
  return actor?.enemy && actor.name !== undefined && isTally(metric) ? `named ${actor.name}` : actor?.id;
}

function byCast(): Dimension {
  const latest = new Map<string, { startMs: number; key: string }>();
  return {
    chronological: true,
    keyOf(entry) {
      const use = `${entry.fight.summary.id} ${entry.source?.id} ${abilityIdOf(entry)}`;
      const sequence = text(entry.data.sequence);
      if (sequence !== undefined) return `${use} #${sequence}`;
      const previous = latest.get(use);
      if (previous && entry.fromMs - previous.startMs <= ONE_CAST_MS) return previous.key;
      const key = `${use} ${entry.fromMs}`;
      latest.set(use, { startMs: entry.fromMs, key });
      return key;
    },
    label(first, entries) {
      const targets = [...new Set(entries.flatMap((entry) => entry.target ?? []))];
      return {
        ...abilityLabel(first),
        elapsedMs: first.fromMs,
        sourceName: first.source?.name,
        targetCount: numeric(first.data.targetCount) ?? targets.length,
        targets: targets.slice(0, LISTED_TARGETS).map((target) => target.name ?? target.id),
      };
    },
  };
}

export const DIMENSIONS: Record<Exclude<Grouping, 'actor'>, (metric: Metric) => Dimension> = {
  source: (metric) => ({
    keyOf: (entry) => actorKey(entry.source, metric),
    label: actorLabel('source'),
  }),
  target: (metric) => ({
    keyOf: (entry) => actorKey(entry.target, metric) ?? NONE,
    label: actorLabel('target'),
  }),
  ability: () => ({ keyOf: (entry) => abilityIdOf(entry) ?? NONE, label: abilityLabel }),
  encounter: () => ({
    chronological: true,
    keyOf: (entry) => entry.fight.summary.id,
    label: (first) => encounterLabel(first.fight),
  }),
  round: () => ({
    chronological: true,
    keyOf: roundOf,
    label: (first) => ({ id: roundOf(first), name: `Round ${roundOf(first)}` }),
  }),
  cast: byCast,
};

export function resolveGrouping(grouping: Grouping, metric: Metric): Exclude<Grouping, 'actor'> {
  if (grouping !== 'actor') return grouping;
  return isAboutVictims(metric) ? 'target' : 'source';
}
