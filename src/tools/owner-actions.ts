import { z } from 'zod';
import { AfterlogError, quote } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { parseArguments } from './arguments.js';
import { type ActionContext, action } from './owner/action.js';
import { FIGHT_ACTIONS } from './owner/fight-actions.js';
import { PACKET_ACTIONS } from './owner/packet-actions.js';
import { PERMISSION_ACTIONS } from './owner/permission-actions.js';
import { SOURCE_ACTIONS } from './owner/source-actions.js';
import { filterOf } from './parameters.js';
import { querySql, sqlInput } from './sql/query-sql.js';

// Actions for the owner only, used by the command line and the dashboard. They are not tools, so no agent has them.

const SQL_SIGNATURE = { name: 'sql', input: z.object(sqlInput), inputSchema: querySql.inputSchema, aliases: {} };

const OWNER_ACTIONS = {
  ...PACKET_ACTIONS,
  ping: action({}, () => ({})),
  verify: action({}, (_, { recorder }) => recorder.upkeep.verify()),
  backup: action({ directory: z.string() }, ({ directory }, { recorder }) => recorder.upkeep.backup(directory)),
  push: action(
    { events: z.array(z.unknown()), source: z.string(), producer: z.object({ name: z.string(), seq: z.int() }) },
    ({ events, ...options }, { recorder }) => recorder.push(events, options),
  ),
  /** Unlike the tool, it gives far more rows than fit a page. */
  sql: async (args: { sql: string }, { recorder }: ActionContext) => {
    const { sql = '', encounterIds, sessionId, framing, ...given } = parseArguments(args, SQL_SIGNATURE);
    const { runSql } = await import('./sql/run-sql.js');
    await recorder.log.catchUp();
    const scope = { filter: filterOf(given), encounterIds, sessionId, framing };
    const result = await runSql(recorder.forOwner, scope, sql, LIMITS.sqlOutputBytes);
    return { ...result, hasMore: result.rows.length < result.rowCount };
  },
  ...FIGHT_ACTIONS,
  ...PERMISSION_ACTIONS,
  ...SOURCE_ACTIONS,
};

type Actions = typeof OWNER_ACTIONS;
export type OwnerAction = keyof Actions;
export type ArgumentsOf<Name extends OwnerAction> = Parameters<Actions[Name]>[0];
export type ResultOf<Name extends OwnerAction> = Awaited<ReturnType<Actions[Name]>>;

/** Takes a name and arguments as they came over the wire. */
export function runOwnerAction(name: string, args: unknown, context: ActionContext): Promise<object> {
  const run = Object.entries(OWNER_ACTIONS).find(([candidate]) => candidate === name)?.[1];
  if (!run) throw new AfterlogError('not_found', `There is no action ${quote(name)}.`);
  // Each action validates its own arguments.
  return run(args as never, context);
}
