import { AfterlogError, quote } from '../../common/errors.js';
import type { Decision } from '../../config/permission-settings.js';
import type { Settings } from '../../config/settings.js';
import type { Tool } from '../tool.js';
import { isMutating, riskOf } from './capabilities.js';

export interface Ruling {
  /** A tool that is `off` is not listed. One that is denied is. */
  decision: Decision | 'off';
  /** The setting that decided it. */
  setting: string;
}

function ruleFor(tool: Tool, { permissions: { modules, tools } }: Settings): Ruling {
  const [own, rule = 'allow'] = [tools[tool.name], modules[tool.module]];
  const setting = `permissions.modules.${tool.module}`;
  if (rule === 'off') return { decision: rule, setting };
  if (own) return { decision: own, setting: `permissions.tools.${tool.name}` };
  if (typeof rule === 'string') return { decision: rule, setting };
  const access = riskOf(tool) === 'none' ? 'read' : 'change';
  return { decision: rule[access] ?? 'allow', setting: `${setting}.${access}` };
}

/** What an agent's call of a tool meets. */
export function rulingOn(tool: Tool, settings: Settings): Ruling {
  if (isMutating(tool) && !settings.allowMutatingTools) return { decision: 'off', setting: 'allowMutatingTools' };
  const ruling = ruleFor(tool, settings);
  return ruling.decision === 'allow' && riskOf(tool) === 'critical' ? { ...ruling, decision: 'ask' } : ruling;
}

/** A rule that could never apply is refused, since its author believes that it does. */
export function checkToolRules({ permissions }: Settings, tools: Tool[]): void {
  for (const [name, decision] of Object.entries(permissions.tools)) {
    const tool = tools.find((candidate) => candidate.name === name);
    const refuse = (reason: string) =>
      new AfterlogError('invalid_config', `Bad setting in permissions.tools: ${reason}.`);
    if (!tool) throw refuse(`there is no tool ${quote(name)}`);
    if (decision === 'allow' && riskOf(tool) === 'critical') throw refuse(`${name} discards data, so it always asks`);
  }
}
