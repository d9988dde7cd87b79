import { getOrCreate, sumOf } from '../../../common/collections.js';
import { AfterlogError } from '../../../common/errors.js';
import { numeric, percent } from '../../fields.js';
import { asGiven } from '../../id-matcher.js';
import type { Fight } from '../fight.js';
import { untargetablePeriods } from '../intervals.js';
import { type Actor, labelOf, rootOwnerOf } from '../roster.js';
import { untilDeaths } from './death-entries.js';
import {
  DIMENSIONS,
  type Dimension,
  encounterLabel,
  type Grouping,
  type Label,
  resolveGrouping,
} from './dimensions.js';
import { type Entry, isPet, type Side, sumOfFigure } from './entry.js';
import { type Figures, MEASURES, rankedAmount, uptimeMs } from './measures.js';
import { COUNTER_TYPES, isAboutVictims, type Metric } from './metrics.js';
import { abilityMatcher, type EntryFilter, selectEntries, sideOf } from './selection.js';

export const NESTED_ROWS = 25;
/** With nested rows. Each takes about a kilobyte, and all are worked out before a page of them is chosen. */
const MAX_ROWS = 100_000;

export interface BreakdownQuery extends Omit<EntryFilter, 'side'> {
  by: Grouping;
  /** Splits each row again. */
  thenBy?: Grouping;
  side?: Side;
  bucketMs?: number;
  maxBuckets: number;
  /** For each row. Default: `NESTED_ROWS`. */
  maxNestedRows?: number;
}

export type Row = Label & Figures;

export function sideFor(fights: Fight[], { side, actor, target, abilities, metric }: BreakdownQuery): Side {
  if (side) return side;
  // Show all sides if the query names what it wants, or in a tabletop fight, where foes take turns like players.
  const named = actor ?? (isAboutVictims(metric) ? target : abilities);
  const anyDebuff = metric === 'uptime' && target !== undefined;
  return named !== undefined || anyDebuff || fights.every((fight) => fight.summary.mark === 'tracker')
    ? 'all'
    : 'players';
}

/** A tick that has a row, as by ability, keeps its shares there. They have rows of their own only where it has none. */
function keyKeepingTicksWhole(entries: Entry[], keyOf: Dimension['keyOf']): Dimension['keyOf'] {
  if (!entries.some(({ tick }) => tick)) return keyOf;
  const ownerless = new Set(entries.filter(({ source }) => source === undefined));
  return (entry) => (entry.tick && ownerless.has(entry.tick) ? keyOf(entry.tick) : undefined) ?? keyOf(entry);
}

class BreakdownTable {
  readonly #fights: Fight[];
  readonly #query: BreakdownQuery;
  #rowCount = 0;

  constructor(fights: Fight[], query: BreakdownQuery) {
    this.#fights = fights;
    this.#query = query;
  }

  durationMs(fights = this.#fights): number {
    return sumOf(fights, (fight) => fight.running(this.#query).toMs - fight.running(this.#query).fromMs);
  }

  rows(entries: Entry[], [by, thenBy]: (Grouping | undefined)[], durationMs: number, whole: number): Row[] {
    if (!by) return [];
    const { metric, maxNestedRows = NESTED_ROWS } = this.#query;
    const grouping = resolveGrouping(by, metric);
    const dimension = DIMENSIONS[grouping](metric);
    const rows = [...this.#group(entries, keyKeepingTicksWhole(entries, dimension.keyOf))].flatMap(
      ([key, group]): Row[] => {
        const [first] = group;
        if (key === undefined || !first) return [];
        const rowMs = by === 'encounter' ? this.durationMs([first.fight]) : durationMs;
        const figures = MEASURES[metric](group, rowMs, grouping);
        if (metric === 'casts' && figures.total === 0 && grouping !== 'source' && by !== 'encounter') return [];
        const nested = this.rows(group, [thenBy], rowMs, rankedAmount(figures));
        return [
          {
            ...dimension.label(first, group),
            ...(by === 'cast' ? { total: figures.total, friendlyFire: figures.friendlyFire } : figures),
            percent: metric === 'uptime' || by === 'cast' ? undefined : percent(rankedAmount(figures), whole),
            durationMs: by === 'encounter' ? rowMs : undefined,
            series: thenBy === this.#query.thenBy && by !== 'cast' ? this.series(group) : undefined,
            rowsOmitted: Math.max(0, nested.length - maxNestedRows) || undefined,
            rows: thenBy && nested.slice(0, maxNestedRows),
          },
        ];
      },
    );
    return dimension.chronological ? rows : rows.sort((a, b) => rankedAmount(b) - rankedAmount(a));
  }

  /** A player who sat out some of the fights also gets a rate over the others. */
  withAttendance(row: Row): Row {
    const present = this.#fights.filter(({ summary }) => summary.players.some(({ id }) => id === row.id));
    if (present.length === 0 || present.length === this.#fights.length) return row;
    const rate = 'perSecond' in row ? Math.round((1000 * rankedAmount(row)) / this.durationMs(present)) : undefined;
    return Object.assign(row, { presentIn: present.length, perSecondWhenPresent: numeric(rate) });
  }

  /** A row for every fight, also for one in which nothing was counted. */
  withEmptyFights(rows: Row[]): Row[] {
    const byId = new Map(rows.map((row) => [row.id, row]));
    return this.#fights.map(
      (fight) =>
        byId.get(fight.summary.id) ?? { ...encounterLabel(fight), total: 0, durationMs: this.durationMs([fight]) },
    );
  }

  #group(entries: Entry[], keyOf: (entry: Entry) => string | undefined): Map<string | undefined, Entry[]> {
    const groups = new Map<string | undefined, Entry[]>();
    const newGroup = (): Entry[] => {
      if (++this.#rowCount <= MAX_ROWS) return [];
      const remedy = 'Narrow it with actor, abilities, fromMs and toMs, or choose fewer fights.';
      throw new AfterlogError('limit_exceeded', `That makes more than the limit of ${MAX_ROWS} rows. ${remedy}`);
    };
    for (const entry of entries) getOrCreate(groups, keyOf(entry), newGroup).push(entry);
    return groups;
  }

  /** Totals by bucket, from the slice's start. Entries before the pull or after the end go in the nearest bucket. */
  series(entries: Entry[], figure: Entry['figure'] = 'total'): number[] | undefined {
    const { bucketMs, maxBuckets, metric, fromMs = 0 } = this.#query;
    if (bucketMs === undefined) return undefined;
    const startMs = Math.max(0, fromMs);
    const spanMs = Math.max(...this.#fights.map((fight) => fight.running(this.#query).toMs)) - startMs;
    const count = Math.max(1, Math.ceil(spanMs / bucketMs));
    if (count > maxBuckets) {
      const remedy = `Give a bucketMs of at least ${Math.ceil(spanMs / maxBuckets)}, or a shorter slice.`;
      throw new AfterlogError(
        'limit_exceeded',
        `A series of ${count} buckets passes the limit of ${maxBuckets}. ${remedy}`,
      );
    }
    const series = new Array<number>(count).fill(0);
    if (metric === 'uptime') {
      return series.map((_, index) =>
        uptimeMs(entries, { fromMs: startMs + index * bucketMs, toMs: startMs + (index + 1) * bucketMs }),
      );
    }
    for (const entry of entries) {
      if (entry.figure !== figure) continue;
      const index = Math.min(count - 1, Math.max(0, Math.floor((entry.fromMs - startMs) / bucketMs)));
      series[index] = (series[index] ?? 0) + entry.amount;
    }
    return series;
  }
}

/** Zero rows for the players who never had the status. */
function rowsForPlayersWithout(fights: Fight[], rows: Row[]): Row[] {
  const players = new Map<string, Label>();
  for (const { summary, roster } of fights) {
    for (const player of summary.players) {
      const actor = roster.get(player.id);
      players.set(player.id, actor ? labelOf(actor) : { ...player });
    }
  }
  for (const row of rows) players.delete(row.id);
  return [...players.values()].map((label) => ({ ...label, total: 0, uptimePercent: 0 }));
}

/** A merged pet has no row, and its statuses cannot go in its owner's, who may have missed them. */
function withoutPetBearers(entries: Entry[], { metric, by, thenBy, mergePets, target }: BreakdownQuery): Entry[] {
  const listsBearers = metric === 'uptime' && (by === 'target' || thenBy === 'target');
  return listsBearers && mergePets && target === undefined ? entries.filter((entry) => !isPet(entry.target)) : entries;
}

/** FFXIV's interrupts and dispels have been decoded for as long as its positions have, and only from ACT's lines. */
function unrecordedNote(fights: Fight[], metric: Metric): string | undefined {
  if (metric !== 'interrupts' && metric !== 'dispels') return undefined;
  const lacking = fights.filter(
    ({ summary, events }) =>
      summary.game === 'ffxiv' &&
      !summary.hasPositions &&
      !events.some(({ type }) => COUNTER_TYPES[metric].includes(type)),
  );
  if (lacking.length === 0) return undefined;
  const which = fights.length === 1 ? 'This fight was' : `${lacking.length} of these fights were`;
  return `${which} stored without ${metric}, as by version 0.1 or DalamudMCP. Import the ACT log with --again to count them.`;
}

/** Why a figure may not be what was asked for. */
function caveatsOf(fights: Fight[], entries: Entry[], { abilities = [], metric }: BreakdownQuery, side: Side) {
  const unmatched = abilities.filter((ability) => !entries.some(abilityMatcher(fights, [ability])));
  const hasNoSide = (actor?: Actor) => actor !== undefined && rootOwnerOf(actor).role === undefined;
  const guessed =
    side !== 'all' && entries.some((entry) => hasNoSide(isAboutVictims(metric) ? entry.target : entry.source));
  return {
    unmatchedAbilities: unmatched.length > 0 ? unmatched.map(asGiven) : undefined,
    note: guessed
      ? 'No actor event gives some of these a role, so they count as players, though they may be enemies.'
      : unrecordedNote(fights, metric),
  };
}

/** Sums a metric over some fights, which must be different fights and not copies of one. */
export function breakdown(wholeFights: Fight[], query: BreakdownQuery) {
  const { metric, by, thenBy } = query;
  const fights = wholeFights.map((fight) => untilDeaths(fight, query.firstDeaths));
  const side = sideFor(fights, query);
  const selected = withoutPetBearers(selectEntries(fights, { ...query, side }), query);
  const entries = side === 'all' ? selected : selected.filter((entry) => sideOf(entry, metric) === side);
  const table = new BreakdownTable(fights, query);
  const durationMs = table.durationMs();
  const figures = MEASURES[metric](entries, durationMs);
  const filled = table.rows(entries, [by, thenBy], durationMs, rankedAmount(figures));
  const rows = by === 'encounter' ? table.withEmptyFights(filled) : filled.map((row) => table.withAttendance(row));
  const isBuffCheck = metric === 'uptime' && by === 'target' && query.abilities && query.target === undefined;
  if (isBuffCheck && !entries.some((entry) => entry.target?.enemy)) rows.push(...rowsForPlayersWithout(fights, rows));
  const [only, another] = fights;
  const untargetable = metric === 'casts' && only && !another ? untargetablePeriods(only) : [];
  return {
    side,
    ...caveatsOf(fights, selected, query, side),
    ...figures,
    estimatedTicks: sumOfFigure(entries, 'estimatedTicks') || undefined,
    unattributed: sumOf(entries, (entry) => (entry.source || entry.figure !== 'total' ? 0 : entry.amount)),
    durationMs,
    untargetable: untargetable.length > 0 ? untargetable : undefined,
    series: table.series(entries),
    absorbedSeries: metric === 'healing' && figures.absorbed ? table.series(entries, 'absorbed') : undefined,
    rows,
  };
}
