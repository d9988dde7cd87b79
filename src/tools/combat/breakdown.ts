import { z } from 'zod';
import { type BreakdownQuery, breakdown, NESTED_ROWS, sideFor } from '../../combat/analysis/breakdown/breakdown.js';
import { GROUPINGS } from '../../combat/analysis/breakdown/dimensions.js';
import { SIDES } from '../../combat/analysis/breakdown/entry.js';
import { breakdownEvents, furtherEvents } from '../../combat/analysis/breakdown/loading.js';
import { METRICS, type Metric } from '../../combat/analysis/breakdown/metrics.js';
import type { labelOf } from '../../combat/analysis/roster.js';
import type { FightSummary } from '../../combat/summary.js';
import type { Fights } from '../../recorder/fights/fights.js';
import { actorId, maxBytes, positive, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { offset, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { chooseFights, fightFilter, fightHeader, slice, sliceOf } from './choose-fight.js';

const RATE = 'perSecond is total over durationMs, downtime included.';
const TICKS =
  "unattributed (summed ticks, no known source) is in the overall total but in no actor's; estimatedTicks shares it out.";
const BASIS: Record<Metric, string> = {
  damage: `Raw DPS, not FFLogs' rDPS: no buff's gain is reassigned, and overkill counts. friendlyFire and absorbed (by the target's shields) are apart. ${RATE} ${TICKS} Rows rank by combined: total and estimatedTicks.`,
  healing: `Raw healing with overheal. ${RATE} ${TICKS} Rows rank by combined: total, estimatedTicks and what shields absorbed.`,
  taken: `Damage after mitigation and shields, with overkill. ${RATE} unattributed (no known source) is in the victims' rows too.`,
  casts:
    "petCasts and autoAttacks are apart. Gaps run from one cast to its caster's next or to their death, so they include cast times.",
  uptime: "total is the ms for which any of a row's statuses was up.",
  deaths: "The actor is the victim; the ability and source are the killing blow's.",
  interrupts: 'The ability is the cast that was stopped.',
  dispels: 'The ability is the status that was removed.',
};

/** The figures of a row or of the whole breakdown. The metric and the grouping decide which are present. */
export interface BreakdownFigures {
  total: number;
  series?: number[];
  // damage, taken and healing
  perSecond?: number;
  hits?: number;
  max?: number;
  critPercent?: number;
  directHitPercent?: number;
  misses?: number;
  absorbed?: number;
  friendlyFire?: number;
  onPets?: number;
  estimatedTicks?: number;
  /** With `estimatedTicks`, and for healing `absorbed`. Absent if it equals `total`. */
  combined?: number;
  combinedPerSecond?: number;
  // healing
  effective?: number;
  overheal?: number;
  overhealPercent?: number;
  overhealEstimated?: boolean;
  // casts
  perMinute?: number;
  petCasts?: number;
  autoAttacks?: number;
  gapMs?: { min: number; mean: number; max: number };
  longestGaps?: { fromMs: number; durationMs: number; untargetableMs?: number }[];
  timesMs?: number[];
  timesOmitted?: number;
  // uptime
  uptimePercent?: number;
  applications?: number;
  targetCount?: number;
  // deaths
  inferred?: number;
}

export interface ResultRow extends BreakdownFigures, Partial<ReturnType<typeof labelOf>> {
  id: string;
  percent?: number;
  // of a player who missed some of the fights
  presentIn?: number;
  perSecondWhenPresent?: number;
  // by encounter
  date?: string;
  startedAt?: number;
  outcome?: FightSummary['outcome'];
  bossHpPercent?: number;
  deaths?: number;
  durationMs?: number;
  // by cast
  elapsedMs?: number;
  sourceName?: string;
  targets?: string[];
  // thenBy
  rows?: ResultRow[];
  rowsOmitted?: number;
}

type Breakdown = Omit<ReturnType<typeof breakdown>, 'rows'> & BreakdownFigures & { rows: ResultRow[] };

/** Bytes allowed for one bucket: its number in the overall series and in one row's series. */
const BUCKET_BYTES = 24;
/** A result with far more room than the default gets a further nested row for each so many bytes. */
const BYTES_PER_NESTED_ROW = 4000;
const IDS_SHOWN = 10;

/** A filter by time alone takes in more than a raid leader may think. */
const otherThanBosses = (summaries: FightSummary[]) => ({
  trashCount: summaries.filter(({ trash }) => trash).length || undefined,
  arenaCount: summaries.filter(({ mark }) => mark === 'arena').length || undefined,
});

async function loadFights(encounters: Fights, summaries: FightSummary[], query: BreakdownQuery, signal?: AbortSignal) {
  const fights = await encounters.loadAll(summaries, breakdownEvents(query.metric, query), signal);
  const side = sideFor(fights, query);
  for (const [index, fight] of fights.entries()) {
    const further = furtherEvents(fight, { ...query, side });
    if (further) fights[index] = fight.with((await encounters.eventsToAnalyse(fight.summary, further, signal)).events);
  }
  return fights;
}

export const combatBreakdown = defineTool({
  name: 'combat_breakdown',
  module: 'combat',
  description:
    "Totals, DPS and HPS of the newest fight, or those chosen as in combat_recording_list. casts gives gaps; by cast, who was hit; deaths by ability, what kills us. Actors are ids, names or 'me'.",
  input: {
    encounterIds: z.array(z.string()).optional(),
    metric: z.enum(METRICS).default('damage'),
    by: z.enum(GROUPINGS).optional(),
    thenBy: z.enum([...GROUPINGS, 'none']).optional(),
    mergePets: z.boolean().default(true),
    side: z.enum(SIDES).optional(),
    actor: actorId().optional().describe('Victim for taken and deaths, else source'),
    target: actorId().optional(),
    abilities: z.array(actorId()).optional().describe('Ids or whole names'),
    firstDeaths: positive().optional().describe('End each pull at its Nth death'),
    round: positive().optional(),
    ...slice,
    bucketMs: positive().optional().describe('Adds a time series'),
    ...fightFilter,
    count: rowCount(100),
    offset,
    maxBytes,
  },
  aliases: {
    encounterId: 'encounterIds',
    ability: 'abilities',
    actorId: 'actor',
    targetId: 'target',
    actionId: 'abilities',
  },
  uses: ['encounters'],
  async handler(args, { encounters, signal }) {
    const {
      encounterIds,
      zone,
      name,
      difficulty,
      outcome,
      since,
      before,
      includeTrash,
      count,
      offset,
      maxBytes,
      ...query
    } = args;
    const { metric, by = metric === 'uptime' ? 'ability' : 'actor' } = query;
    const range = sliceOf(query);
    const chosen = chooseFights(encounters, encounterIds, {
      zone,
      name,
      difficulty,
      outcome,
      since,
      before,
      includeTrash,
    });
    const summaries = chosen.map(({ primary }) => primary);
    // Uptime across all statuses together is meaningless, so split each row by status unless some were named.
    const byStatus = metric === 'uptime' && by !== 'ability' && !query.abilities ? 'ability' : undefined;
    const thenBy = query.thenBy === 'none' ? undefined : (query.thenBy ?? byStatus);
    const maxBuckets = Math.min(1000, Math.floor(maxBytes / BUCKET_BYTES));
    const maxNestedRows = Math.max(NESTED_ROWS, Math.floor(maxBytes / BYTES_PER_NESTED_ROW));
    const tableQuery = { ...query, ...range, by, thenBy, maxBuckets, maxNestedRows };
    const fights = await loadFights(encounters, summaries, tableQuery, signal);
    const { rows, ...totals }: Breakdown = breakdown(fights, tableQuery);
    const duplicateIds = encounterIds ? chosen.flatMap(({ others }) => others.map(({ id }) => id)) : [];
    const [only, another] = summaries;
    const header = only && !another ? fightHeader(only) : undefined;
    const ids = summaries.slice(0, IDS_SHOWN).map(({ id }) => id);
    const page = rows.slice(offset, offset + count);
    return fitByDroppingKeys(page, maxBytes, ['basis', 'untargetable', 'absorbedSeries', 'series'], (shown) => ({
      ...paged(offset, shown.length, rows.length),
      rowCount: offset + shown.length < rows.length ? rows.length : undefined,
      ...header,
      ...(another && { encounterCount: summaries.length, ...otherThanBosses(summaries), encounterIds: ids }),
      skippedAsDuplicates: duplicateIds.length > 0 ? duplicateIds.slice(0, IDS_SHOWN) : undefined,
      metric,
      by,
      basis: BASIS[metric],
      ...totals,
      rows: shown,
    }));
  },
});
