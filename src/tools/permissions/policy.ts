import { AfterlogError, quote } from '../../common/errors.js';
import type { Decision } from '../../config/permission-settings.js';
import type { Settings } from '../../config/settings.js';
import type { Tool } from '../tool.js';
import { isMutating, riskOf } from './capabilities.js';

export interface PolicyDecision {
  /** A tool that is `off` is left out of the tool list. A denied tool is listed, but its calls are refused. */
  decision: Decision | 'off';
  /** The setting that decided it. */
  setting: string;
}

function ruleFor(tool: Tool, { permissions: { modules, tools } }: Settings): PolicyDecision {
  const [toolRule, rule = 'allow'] = [tools[tool.name], modules[tool.module]];
  const setting = `permissions.modules.${tool.module}`;
  if (rule === 'off') return { decision: rule, setting };
  if (toolRule) return { decision: toolRule, setting: `permissions.tools.${tool.name}` };
  if (typeof rule === 'string') return { decision: rule, setting };
  const access = riskOf(tool) === 'none' ? 'read' : 'change';
  return { decision: rule[access] ?? 'allow', setting: `${setting}.${access}` };
}

/** Whether an agent's call of this tool is allowed, denied or needs approval. */
export function decide(tool: Tool, settings: Settings): PolicyDecision {
  if (isMutating(tool) && !settings.allowMutatingTools) return { decision: 'off', setting: 'allowMutatingTools' };
  const configured = ruleFor(tool, settings);
  return configured.decision === 'allow' && riskOf(tool) === 'critical'
    ? { ...configured, decision: 'ask' }
    : configured;
}

/** Rejects rules that could never apply, so that the owner does not rely on them. */
export function checkToolRules({ permissions }: Settings, tools: Tool[]): void {
  for (const [name, decision] of Object.entries(permissions.tools)) {
    const tool = tools.find((candidate) => candidate.name === name);
    const refuse = (reason: string) =>
      new AfterlogError('invalid_config', `Bad setting in permissions.tools: ${reason}.`);
    if (!tool) throw refuse(`there is no tool ${quote(name)}`);
    if (decision === 'allow' && riskOf(tool) === 'critical') throw refuse(`${name} discards data, so it always asks`);
  }
}
