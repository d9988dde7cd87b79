import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { AfterlogError, quote } from '../../common/errors.js';
import { hiddenModules, unknownChannelWarnings, unlistedModuleWarnings } from '../../config/agent-privacy.js';
import { DECISIONS, MODULES, moduleRule } from '../../config/permission-settings.js';
import { isData, KINDS } from '../../events/event.js';
import { ANSWERS } from '../permissions/approvals.js';
import { isMutating, riskOf } from '../permissions/capabilities.js';
import type { Tool } from '../tool.js';
import { type ActionContext, action } from './action.js';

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
  return {
    allowMutatingTools,
    isMutatingOverridden: recorder.configuration.isOverridden(['allowMutatingTools']),
    ...permissions,
    hiddenModules: hiddenModules(permissions),
    warnings: [...unknownChannelWarnings(permissions), ...unlistedModuleWarnings(permissions)],
    tools,
  };
}

/** `undefined` takes the setting out of the file. Even the same rule again ends approvals of the tools it `covers`. */
function changePolicy(context: ActionContext, path: string[], value: unknown, covers?: (tool: Tool) => boolean) {
  context.recorder.configuration.edit(path, () => value);
  if (covers) context.toolbox.gate.endGrants(covers);
  context.recorder.audit.note('owner', 'changed', path.join('.'), JSON.stringify(value) ?? 'default');
  return describePolicy(context);
}

const isNamed = (producer: unknown, name: string) => isData(producer) && producer.name === name;

export const PERMISSION_ACTIONS = {
  audit: action({ count: z.int().positive() }, ({ count }, { recorder }) => ({ entries: recorder.audit.list(count) })),

  approvals: action({}, (_, { toolbox }) => ({ approvals: toolbox.gate.approvals.list() })),
  /** All that waits for the owner, for the top of the dashboard. */
  attention: action({}, (_, { toolbox, recorder: { configuration } }) => ({
    approvals: toolbox.gate.approvals.list(),
    settingsFile: configuration.file,
    settingsProblem: configuration.reloadProblem,
    awaitingRestart: configuration.awaitingRestart,
  })),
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
  setHidden: action(
    {
      list: z.enum(['hiddenKinds', 'hiddenChannels']),
      name: z.string().trim().toLowerCase().min(1),
      hide: z.boolean(),
    },
    ({ list, name, hide }, context) => {
      // Read the file first, or a rule saved there a moment ago would be undone.
      context.recorder.configuration.reload();
      const others = context.recorder.configuration.settings.permissions[list].filter((other) => other !== name);
      return changePolicy(context, ['permissions', list], hide ? [...others, name] : others);
    },
  ),

  producers: action({}, (_, { recorder }) => ({ producers: recorder.producers.list() })),
  addProducer: action(
    { name: z.string(), kinds: z.array(z.enum(KINDS)), suspendOnViolation: z.boolean().optional() },
    (producer, { recorder }) => {
      const token = randomBytes(24).toString('base64url');
      recorder.configuration.edit(['producers'], (saved) => {
        const others = Array.isArray(saved) ? saved : [];
        if (!others.some((other) => isNamed(other, producer.name))) return [...others, { ...producer, token }];
        throw new AfterlogError(
          'conflict',
          `There is already a producer ${quote(producer.name)}. Revoke it first, or choose another name.`,
        );
      });
      recorder.audit.note('owner', 'changed', 'producers', `added ${producer.name}`);
      return { name: producer.name, token };
    },
  ),
  removeProducer: action({ name: z.string() }, ({ name }, { recorder }) => {
    recorder.configuration.edit(['producers'], (all) => {
      if (Array.isArray(all) && all.some((producer) => isNamed(producer, name)))
        return all.filter((producer) => !isNamed(producer, name));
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
