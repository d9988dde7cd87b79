import { z } from 'zod';
import type { Slice } from '../../combat/analysis/fight.js';
import { type FightCopies, groupCopies } from '../../combat/fight-copies.js';
import { idMatcher } from '../../combat/id-matcher.js';
import { difficultyNameOf } from '../../combat/season/bosses.js';
import { type FightSummary, OUTCOMES } from '../../combat/summary.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { titleOf } from '../../common/fight-labels.js';
import { foldCase, formatInstant } from '../../common/text.js';
import type { Fights, StoredFight } from '../../recorder/fights/fights.js';
import { freeText, instant } from '../parameters.js';

export const encounterId = z.string().optional();

/** A time range, in ms from the pull. Read it with `sliceOf`. */
export const slice = { fromMs: z.number().optional(), toMs: z.number().optional() };

/** Clients send 0 for unused options, so a `toMs` of 0 counts only after a negative `fromMs`, as the pull. */
export function sliceOf({ fromMs, toMs }: Slice): Slice {
  if (toMs === 0 && (fromMs ?? 0) >= 0) return { fromMs, toMs: undefined };
  if ((fromMs ?? -Infinity) <= (toMs ?? Infinity)) return { fromMs, toMs };
  throw new AfterlogError('invalid_argument', 'fromMs must not be after toMs.');
}

export const fightFilter = {
  zone: freeText().optional(),
  name: freeText().optional(),
  difficulty: z.string().optional(),
  outcome: z.enum([...OUTCOMES, 'any']).optional(),
  since: instant().optional(),
  before: instant().optional(),
  includeTrash: z.boolean().optional(),
};

type FightFilter = z.output<z.ZodObject<typeof fightFilter>> & { actor?: string; source?: string };

/** People leave out the comma of a name such as "Vexa, the Unmaker". */
const folded = (text: string) => foldCase(text).replaceAll(',', '');
const contains = (text: string | undefined, search: string) =>
  text !== undefined && folded(text).includes(folded(search));

const hasName = ({ name, bosses = [] }: FightSummary, search: string) =>
  contains(name, search) || bosses.some((boss) => contains(boss.name, search));

const hasDifficulty = (summary: FightSummary, wanted: string) =>
  String(summary.difficulty) === wanted || difficultyNameOf(summary)?.toLowerCase() === wanted.trim().toLowerCase();

function hasActor({ players, enemyNames, bossId }: FightSummary, actor: string): boolean {
  const isWanted = idMatcher(actor);
  const hasId = isWanted(bossId) || players.some(({ id }) => isWanted(id));
  return hasId || [...players.map(({ name }) => name), ...enemyNames].some((name) => contains(name, actor));
}

function matches(summary: FightSummary, filter: FightFilter): boolean {
  const { zone, name, difficulty, outcome = 'any', actor, source, since, before, includeTrash = true } = filter;
  return (
    (zone === undefined || contains(summary.zone, zone) || String(summary.territoryId) === zone) &&
    (name === undefined || hasName(summary, name)) &&
    (difficulty === undefined || hasDifficulty(summary, difficulty)) &&
    (includeTrash || !summary.trash) &&
    (outcome === 'any' || summary.outcome === outcome) &&
    (source === undefined || summary.source === source) &&
    summary.startedAt + summary.durationMs >= (since ?? -Infinity) &&
    summary.startedAt <= (before ?? Infinity) &&
    (actor === undefined || hasActor(summary, actor))
  );
}

/** The matching fights, newest first. A fight recorded by several sources matches if any of its copies does. */
export function findFights(all: StoredFight[], filter: FightFilter = {}): FightCopies[] {
  const fights = groupCopies(all.map(({ summary }) => summary));
  return fights.filter(({ primary, others }) => [primary, ...others].some((summary) => matches(summary, filter)));
}

const NAMES_SHOWN = 8;

/** For a filter that matches nothing: what there is to choose from. */
export function describeStored(newestFirst: FightSummary[]): string | undefined {
  if (newestFirst.length === 0) return undefined;
  const titles = newestFirst
    .filter(({ trash, name }) => !trash && name !== undefined)
    .map((summary) => titleOf({ name: summary.name, difficultyName: difficultyNameOf(summary) }));
  const names = [...new Set(titles)].slice(0, NAMES_SHOWN);
  const [newest, oldest] = [newestFirst[0], newestFirst.at(-1)].map((fight) => formatInstant(fight?.startedAt ?? 0));
  const latest = names.length > 0 ? ` The latest are of ${names.map((name) => quote(name)).join(', ')}.` : '';
  return `None matches, of ${newestFirst.length} stored from ${oldest} to ${newest}. A time without an offset is UTC.${latest}`;
}

const noSuchFight = () =>
  new AfterlogError(
    'not_found',
    'No recorded fight matches. See combat_recording_list, or import a log with archive_import.',
  );

/** The fight with this id, or else the newest. */
export function chooseFight(fights: Fights, id: string | undefined): StoredFight {
  const chosenId = id ?? findFights(fights.list())[0]?.primary.id;
  if (chosenId === undefined) throw noSuchFight();
  return fights.get(chosenId);
}

/** The fights that the ids and the filter select, oldest first. With neither, only the newest fight. */
export function chooseFights(fights: Fights, ids: string[] | undefined, filter: FightFilter): FightCopies[] {
  const named = ids && [...new Map(ids.map((id) => fights.get(id)).map((fight) => [fight.summary.id, fight])).values()];
  const found = findFights(named ?? fights.list(), filter);
  if (found.length === 0) throw noSuchFight();
  const isFiltered = Object.values(filter).some(
    (value) => value !== undefined && value !== 'any' && typeof value !== 'boolean',
  );
  return named || isFiltered ? found.reverse() : found.slice(0, 1);
}

/** The keys that begin an analysis: which fight it covers, and any missing data that could make its figures too low. */
export function fightHeader(summary: FightSummary) {
  const { id, name, outcome, durationMs, endedAt, partialStart, gaps, droppedEvents, deletedEvents } = summary;
  const caveats = {
    partialStart: partialStart || undefined,
    gaps,
    droppedEvents: droppedEvents || undefined,
    deletedEvents,
  };
  return { encounterId: id, name, outcome, durationMs, running: endedAt === undefined || undefined, ...caveats };
}
