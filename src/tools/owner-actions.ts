import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { AfterlogError, quote } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { parseRequest } from '../common/schemas.js';
import { hiddenModules } from '../config/agent-privacy.js';
import { DECISIONS, MODULES, moduleRule } from '../config/permission-settings.js';
import { isData, KINDS } from '../events/event.js';
import type { Recorder } from '../recorder/recorder.js';
import { parseArguments } from './arguments.js';
import { PACKET_ACTIONS } from './owner/packet-actions.js';
import { filterOf } from './parameters.js';
import { ANSWERS } from './permissions/approvals.js';
import { isMutating, riskOf } from './permissions/capabilities.js';
import { querySql, sqlInput } from './sql/query-sql.js';
import type { Tool } from './tool.js';
import type { Toolbox } from './toolbox.js';

// Actions for the owner only, used by the command line and the dashboard. They are not tools, so no agent has them.

interface ActionContext {
  recorder: Recorder;
  toolbox: Toolbox;
}

function action<Shape extends z.ZodRawShape, Result extends object>(
  shape: Shape,
  run: (args: z.output<z.ZodObject<Shape>>, context: ActionContext) => Result | Promise<Result>,
) {
  return async (args: z.input<z.ZodObject<Shape>>, context: ActionContext) =>
    run(parseRequest(z.strictObject(shape), args), context);
}

function describePolicy({ recorder, toolbox }: ActionContext) {
  const { allowMutatingTools, permissions } = recorder.configuration.settings;
  const tools = toolbox.list('owner').map((tool) => {
    const { name, module, description } = tool;
    const own = permissions.tools[name];
    return {
      name,
      module,
      description,
      risk: riskOf(tool),
      mutating: isMutating(tool),
      own,
      untilRestart: toolbox.gate.isGranted(tool),
      ...toolbox.gate.ruling(tool),
    };
  });
  return { allowMutatingTools, ...permissions, hiddenModules: hiddenModules(permissions), tools };
}

/** `undefined` takes the setting out of the file. Even the same rule again ends approvals of the tools it `covers`. */
function changePolicy(context: ActionContext, path: string[], value: unknown, covers?: (tool: Tool) => boolean) {
  context.recorder.configuration.edit(path, () => value);
  if (covers) context.toolbox.gate.endGrants(covers);
  context.recorder.audit.note('owner', 'changed', path.join('.'), JSON.stringify(value) ?? 'default');
  return describePolicy(context);
}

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
  audit: action({ count: z.int().positive() }, ({ count }, { recorder }) => ({ entries: recorder.audit.list(count) })),

  approvals: action({}, (_, { toolbox }) => ({ approvals: toolbox.gate.approvals.list() })),
  answer: action({ id: z.string(), answer: z.enum(ANSWERS) }, ({ id, answer }, { toolbox }) => {
    toolbox.gate.answer(id, answer);
    return { id, answer };
  }),

  policy: action({}, (_, context) => describePolicy(context)),
  setModule: action({ module: z.enum(MODULES), rule: moduleRule.optional() }, ({ module, rule }, context) =>
    changePolicy(context, ['permissions', 'modules', module], rule, (tool) => tool.module === module),
  ),
  setTool: action({ tool: z.string(), decision: z.enum(DECISIONS).optional() }, ({ tool, decision }, context) =>
    changePolicy(context, ['permissions', 'tools', tool], decision, ({ name }) => name === tool),
  ),
  setMutating: action({ allow: z.boolean() }, ({ allow }, context) =>
    changePolicy(context, ['allowMutatingTools'], allow),
  ),

  producers: action({}, (_, { recorder }) => ({ producers: recorder.producers.list() })),
  addProducer: action(
    { name: z.string(), kinds: z.array(z.enum(KINDS)), suspendOnViolation: z.boolean().optional() },
    (producer, { recorder }) => {
      const token = randomBytes(24).toString('base64url');
      recorder.configuration.edit(['producers'], (others) => [
        ...(Array.isArray(others) ? others : []),
        { ...producer, token },
      ]);
      recorder.audit.note('owner', 'changed', 'producers', `added ${producer.name}`);
      return { name: producer.name, token };
    },
  ),
  removeProducer: action({ name: z.string() }, ({ name }, { recorder }) => {
    recorder.configuration.edit(['producers'], (all) => {
      const isNamed = (producer: unknown) => isData(producer) && producer.name === name;
      if (Array.isArray(all) && all.some(isNamed)) return all.filter((producer) => !isNamed(producer));
      throw new AfterlogError('not_found', `The configuration file has no producer ${quote(name)}.`);
    });
    recorder.audit.note('owner', 'changed', 'producers', `removed ${name}`);
    return { name };
  }),
  resumeProducer: action({ name: z.string() }, async ({ name }, { recorder }) => {
    await recorder.producers.resume(name);
    return { name };
  }),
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
