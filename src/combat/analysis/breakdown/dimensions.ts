import type { Data } from '../../../events/event.js';
import { numeric, text } from '../../fields.js';
import { type Actor, labelOf } from '../roster.js';
import { abilityIdOf, abilityNameOf, type Entry, type Metric } from './entries.js';

export const GROUPINGS = ['actor', 'ability', 'target', 'encounter', 'source', 'cast', 'round'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export type Label = { id: string; name?: string } & Data;

interface Dimension {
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

const actorLabel = (actor: Actor | undefined): Label => (actor ? labelOf(actor) : { id: NONE });
const abilityLabel = (entry: Entry): Label => ({ id: abilityIdOf(entry) ?? NONE, name: abilityNameOf(entry) });
const roundOf = (entry: Entry) => text(entry.data.round) ?? NONE;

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

export const DIMENSIONS: Record<Exclude<Grouping, 'actor'>, () => Dimension> = {
  source: () => ({ keyOf: (entry) => entry.source?.id, label: (first) => actorLabel(first.source) }),
  target: () => ({ keyOf: (entry) => entry.target?.id ?? NONE, label: (first) => actorLabel(first.target) }),
  ability: () => ({ keyOf: (entry) => abilityIdOf(entry) ?? NONE, label: abilityLabel }),
  encounter: () => ({
    chronological: true,
    keyOf: (entry) => entry.fight.summary.id,
    label: ({ fight: { summary } }) => ({ id: summary.id, name: summary.name, outcome: summary.outcome }),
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
  return metric === 'taken' ? 'target' : 'source';
}
