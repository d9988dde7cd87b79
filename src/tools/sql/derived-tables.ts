// The tables whose rows are not events: how they are defined, and `fights` and `deaths`.
import {
  DEATH_EVENTS,
  type Death,
  type DeathReport,
  explainDeaths,
  findDeaths,
  recapEvents,
} from '../../combat/analysis/deaths/deaths.js';
import { difficultyNameOf, type Pull } from '../../combat/season/bosses.js';
import type { FightSummary } from '../../combat/summary.js';
import { type ColumnPlan, cellsFrom, MAX_BATCH_ROWS, TypeFinder } from '../../sql/batch.js';
import { isNamed, type LoadRequest, type SqlFacets, type Table } from './table.js';

/** By name: an example of its values, or `TIME`, and how to read it from a row. */
export type Definition<Row> = Record<string, [example: unknown, read: (row: Row) => unknown]>;

export const TIME = Symbol('Unix ms, shown as a time');

export function derivedTable<Row>(
  name: string,
  definition: Definition<Row>,
  rowsOf: (request: LoadRequest) => AsyncIterable<Row[]> | Row[][],
): Table {
  const columns = Object.entries(definition).map(
    ([key, [example]]): ColumnPlan => ({ name: key, key, ...(example === TIME ? { isTime: true } : { example }) }),
  );
  return {
    name,
    describe: async () =>
      columns.map(
        (column) => `${column.name} ${column.isTime ? 'TIMESTAMP' : new TypeFinder().add([column.example]).type}`,
      ),
    async load(request) {
      const wanted = Object.entries(definition).filter(([key]) => isNamed(request.names, { name: key }));
      let rowCount = 0;
      for await (const all of rowsOf(request)) {
        rowCount += all.length;
        for (let start = 0; start < all.length; start += MAX_BATCH_ROWS) {
          const rows = all.slice(start, start + MAX_BATCH_ROWS);
          await request.send({
            count: rows.length,
            columns: new Map(wanted.map(([key, [, read]]) => [key, cellsFrom(rows, read)])),
          });
        }
      }
      return { columns, rowCount };
    },
  };
}

/** Columns that are a row's own keys. */
export const keysOf = <Row>(examples: { [Key in keyof Row]?: unknown }): Definition<Row> =>
  Object.fromEntries(
    Object.entries(examples).map(([key, example]) => [key, [example, (row: Row) => Reflect.get(Object(row), key)]]),
  );

export const fightsTable = (fights: FightSummary[], pulls: Map<string, Pull>) =>
  derivedTable<FightSummary>(
    'fights',
    {
      encounterId: ['', ({ id }) => id],
      time: [TIME, ({ startedAt }) => startedAt],
      ...keysOf<FightSummary>({
        startedAt: 0,
        endedAt: 0,
        durationMs: 0,
        name: '',
        zone: '',
        outcome: '',
        endReason: '',
      }),
      ...keysOf<FightSummary>({
        bossId: '',
        bossHpPercent: 0.5,
        combinedHpPercent: 0.5,
        difficulty: 0,
        deaths: 0,
        eventCount: 0,
        partialStart: false,
        source: '',
        game: '',
      }),
      difficultyName: ['', difficultyNameOf],
      trash: [false, ({ trash }) => trash === true],
      pull: [0, ({ id }) => pulls.get(id)?.number],
      playerCount: [0, ({ players }) => players.length],
    },
    () => [fights],
  );

type DeathRow = Death & { fight: FightSummary; report?: DeathReport };

const CAUSE: Definition<DeathRow> = {
  sourceName: ['', ({ report }) => report?.killingBlow?.sourceName ?? report?.killerName],
  actionName: ['', ({ report }) => report?.killingBlow?.actionName],
  amount: [0, ({ report }) => report?.killingBlow?.amount],
  overkill: [0, ({ report }) => report?.overkill],
  noLethalHit: [false, ({ report }) => report?.noLethalHit === true],
};

/** Players' deaths, as `combat_deaths` gives them. */
export const deathsTable = ({ encounters }: SqlFacets, fights: FightSummary[]) =>
  derivedTable<DeathRow>(
    'deaths',
    {
      encounterId: ['', ({ fight }) => fight.id],
      id: [0, ({ event }) => event.id],
      timestamp: [0, ({ event }) => event.timestamp],
      time: [TIME, ({ event }) => event.timestamp],
      elapsedMs: [0, ({ event, fight }) => event.timestamp - fight.startedAt],
      targetId: ['', ({ victim }) => victim.id],
      targetName: ['', ({ victim }) => victim.name],
      ...CAUSE,
    },
    async function* ({ names, signal }) {
      const needsCause = Object.keys(CAUSE).some((name) => isNamed(names, { name }));
      for (const summary of fights.filter(({ deaths }) => deaths > 0)) {
        const fight = await encounters.load(summary, DEATH_EVENTS, signal);
        const deaths = findDeaths(fight, { includeNpcs: false });
        const effects = needsCause && (await encounters.eventsToAnalyse(summary, recapEvents(deaths, 0), signal));
        const reports = effects ? explainDeaths(fight.with(effects.events), deaths, 0) : [];
        yield deaths.map((death, index) => ({ ...death, fight: summary, report: reports[index] }));
      }
    },
  );
