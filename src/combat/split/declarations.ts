// What the game's own `combat_start` and `combat_end` do to the fight that is open.
import type { Data, RecordedEvent } from '../../events/event.js';
import { dataOf, numeric, text } from '../fields.js';
import { TRAIL_MS } from '../summary.js';
import { type FightState, outcomeFromDeaths, reasonFor } from './fight-state.js';
import { boundingMarkOf, markOf, outcomeOf } from './marks.js';

const MAX_SEGMENTS = 50;
/** Shorter than `TRAIL_MS`: games that mark their fights also report deaths promptly. */
const MARKED_TRAIL_MS = 3000;

export function declareStart(fight: FightState, event: RecordedEvent): void {
  const data = dataOf(event);
  const mark = boundingMarkOf(data);
  if (markOf(data) === 'flag') fight.flag = 'up';
  fight.game = text(data.game) ?? fight.game;
  if (mark === 'encounter' && fight.mark === 'key' && fight.segments.length < MAX_SEGMENTS) {
    fight.segments.push({ name: text(data.name), fromMs: event.timestamp - fight.startedAt });
  }
  if (fight.mark) return;
  fight.name = text(data.name) ?? fight.name;
  if (!mark) return;
  fight.mark = mark;
  fight.difficulty = numeric(data.difficulty);
  if (mark === 'arena') fight.boss = undefined;
  fight.partialStart = data.partialStart === true;
  fight.territoryId = numeric(data.territoryId) ?? fight.territoryId;
  fight.jobId = numeric(data.jobId) ?? fight.jobId;
}

export function declareEnd(fight: FightState, event: RecordedEvent): void {
  const data = dataOf(event);
  if (fight.end) return;
  if (markOf(data) === 'flag' && !outcomeOf(data)) fight.flag = 'down';
  else if (data.mark === 'encounter' && fight.mark === 'key') endSegment(fight, event);
  else endFight(fight, data);
}

function endSegment(fight: FightState, event: RecordedEvent): void {
  const segment = fight.segments.at(-1);
  if (!segment || segment.toMs !== undefined) return;
  segment.toMs = event.timestamp - fight.startedAt;
  segment.outcome = outcomeOf(dataOf(event)) ?? 'unknown';
}

function endFight(fight: FightState, data: Data): void {
  const outcome = outcomeOf(data) ?? (data.outcome === 'unknown' ? 'unknown' : outcomeFromDeaths(fight));
  const startWasMissed = !fight.mark && !fight.flag && data.mark !== undefined && boundingMarkOf(data) !== undefined;
  fight.partialStart ||= startWasMissed;
  fight.name ??= text(data.name);
  fight.droppedEvents += numeric(data.droppedEvents) ?? 0;
  // No late events follow a combat tracker's end, or that of a fight that another recorder has already cut out.
  const isComplete = fight.mark === 'tracker' || fight.givenId !== undefined;
  const trailMs = isComplete ? 0 : boundingMarkOf(data) ? MARKED_TRAIL_MS : TRAIL_MS;
  fight.end = { at: fight.activeAt, reason: text(data.reason) ?? reasonFor(outcome), outcome, trailMs };
}
