import { z } from 'zod';
import {
  DEATH_EVENTS,
  type DeathReport,
  explainDeaths,
  findDeaths,
  recapEvents,
} from '../../combat/analysis/deaths/deaths.js';
import { NO_POSITIONS_NOTE } from '../../combat/analysis/positions.js';
import type { FightSummary } from '../../combat/summary.js';
import { sumOf } from '../../common/collections.js';
import { joinNotes } from '../../common/text.js';
import { actorId, clamped, maxBytes, rowCount } from '../parameters.js';
import { fit, jsonBytes } from '../results/budget.js';
import { offset, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { chooseFight, encounterId, fightHeader } from './choose-fight.js';

const ROOM_FOR_HEADER_BYTES = 800;
const RECAP_LENGTHS = [0, 1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, Infinity];

type DeathWithRecap = DeathReport & { recapOmitted?: number };
/** A death without its recap, and with only the main facts of the killing blow. */
type DeathOutline = Partial<Omit<DeathWithRecap, 'killingBlow'>> &
  Pick<DeathReport, 'id' | 'elapsedMs'> & { killingBlow?: Partial<DeathReport['killingBlow']> };
type DeathRow = DeathWithRecap | DeathOutline;

function limitRecapTo(length: number) {
  return ({ recap, ...death }: DeathReport): DeathWithRecap => {
    const omitted = Math.max(0, recap.length - length);
    return { ...death, recapOmitted: omitted || undefined, recap: recap.slice(omitted) };
  };
}

function toOutline({ id, name, elapsedMs, position, killingBlow, overkill, noLethalHit }: DeathReport): DeathOutline {
  const { actionName, sourceName, amount, instantKill, lethal, inferred } = killingBlow ?? {};
  return {
    id,
    name,
    elapsedMs,
    position,
    killingBlow: killingBlow && { actionName, sourceName, amount, instantKill, overkill, lethal, inferred },
    overkill,
    noLethalHit,
  };
}

const isCut = ({ recap, recapOmitted }: DeathRow) => !recap || recapOmitted !== undefined;

/** The deaths with the longest recaps that fit, or else their outlines. */
function fullestWithin(deaths: DeathReport[], roomBytes: number): DeathRow[] {
  let best: DeathRow[] = deaths.map(toOutline);
  for (const length of RECAP_LENGTHS) {
    const rows = deaths.map(limitRecapTo(length));
    if (!best.some(isCut) || jsonBytes(rows) > roomBytes) break;
    best = rows;
  }
  return best;
}

/** Listing every death matters more than the detail. The room left over goes to the first, which often began the wipe. */
function abridgeToFit(deaths: DeathReport[], maxBytes: number): DeathRow[] {
  const roomBytes = maxBytes - ROOM_FOR_HEADER_BYTES;
  const later = fullestWithin(deaths, roomBytes).slice(1);
  const laterBytes = sumOf(later, (row) => jsonBytes(row) + 1);
  return [...fullestWithin(deaths.slice(0, 1), roomBytes - laterBytes), ...later];
}

function noteFor(summary: FightSummary, deaths: DeathReport[], abridged: boolean): string | undefined {
  const remedy = deaths.length > 1 ? 'give actor, or offset with count 1, or raise maxBytes' : 'raise maxBytes';
  const notes = [
    abridged && `Recaps are cut to fit. For a whole one, ${remedy}.`,
    deaths.some((death) => death.noLethalHit) &&
      'With noLethalHit the log shows no cause: killerName and killingBlow then tell only of the last hit.',
    deaths.length > 0 && !summary.hasPositions && NO_POSITIONS_NOTE,
  ];
  return joinNotes(notes);
}

export const combatDeaths = defineTool({
  name: 'combat_deaths',
  module: 'combat',
  description:
    'Why and where players died, in order: killing blow, last hits, heals, HP and statuses. maxBytes 4000 outlines a wipe.',
  input: {
    encounterId,
    actor: actorId().optional().describe("Id, name or 'me'"),
    includeNpcs: z.boolean().default(false),
    windowMs: clamped(15_000, 1, 120_000),
    count: rowCount(100),
    offset,
    maxBytes,
  },
  aliases: { actorId: 'actor' },
  uses: ['encounters'],
  async handler({ encounterId, windowMs, count, offset, maxBytes, ...query }, { encounters, signal }) {
    const { summary } = chooseFight(encounters, encounterId);
    const fight = await encounters.load(summary, DEATH_EVENTS, signal);
    const deaths = findDeaths(fight, query);
    const shownDeaths = deaths.slice(offset, offset + count);
    const { events: effects } = await encounters.eventsToAnalyse(summary, recapEvents(shownDeaths, windowMs), signal);
    const reports = explainDeaths(fight.with(effects), shownDeaths, windowMs);
    const rows = abridgeToFit(reports, maxBytes);
    return fit(rows, maxBytes, (shown) => ({
      ...paged(offset, shown.length, deaths.length),
      ...fightHeader(summary),
      deathCount: deaths.length,
      note: noteFor(summary, reports, rows.some(isCut)),
      deaths: shown,
    }));
  },
});
