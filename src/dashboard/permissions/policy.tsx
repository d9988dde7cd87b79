import { groupBy } from '../../common/collections.js';
import type { Module } from '../../config/permission-settings.js';
import type { ResultOf } from '../../tools/owner-actions.js';
import { callOwner } from '../api.js';
import { Badge, Card, Empty } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import { RiskBadge } from './approvals.js';

type Policy = ResultOf<'policy'>;
type Tool = Policy['tools'][number];
type RunAction = (change: Promise<unknown>) => void;

const DECISIONS = [
  ['allow', 'Allow'],
  ['ask', 'Ask'],
  ['deny', 'Deny'],
] as const;
const TONES = { allow: 'good', ask: 'warn', deny: 'bad', off: '' };

function ToolRow({ tool, run }: { tool: Tool; run: RunAction }) {
  const { name, description, risk, own, untilRestart, decision, setting } = tool;
  const choices = DECISIONS.filter(([choice]) => risk !== 'critical' || choice !== 'allow');
  const granted = untilRestart ? [['session', 'Allowed until restart'] as const] : [];
  return (
    <li class="rule">
      <div>
        <code>{name}</code> <RiskBadge risk={risk} />
        <p class="one-line" title={description}>
          {description}
        </p>
      </div>
      <span title={`Decided by ${setting}`}>
        <Badge tone={TONES[decision]}>{decision}</Badge>
      </span>
      <Select
        label={`Rule for ${name}`}
        value={untilRestart ? 'session' : (own ?? '')}
        options={[...granted, ['', 'Module default'], ...choices]}
        onChange={(choice) =>
          choice !== 'session' && run(callOwner('setTool', { tool: name, decision: choice || undefined }))
        }
      />
    </li>
  );
}

function ModuleRule({ module, policy, run }: { module: Module; policy: Policy; run: RunAction }) {
  const rule = policy.modules[module] ?? 'allow';
  const mixed =
    typeof rule === 'string' ? [] : [['', `Read: ${rule.read ?? 'allow'}, change: ${rule.change ?? 'allow'}`] as const];
  return (
    <Select
      label={`Rule for the module ${module}`}
      value={typeof rule === 'string' ? rule : ''}
      options={[...mixed, ...DECISIONS, ['off', 'Off: only unlists the tools']]}
      onChange={(choice) => choice && run(callOwner('setModule', { module, rule: choice }))}
    />
  );
}

export function Modules({ policy, search, run }: { policy: Policy; search: string; run: RunAction }) {
  const words = search.toLowerCase().split(/\s+/);
  const found = policy.tools.filter(({ name, module, description }) =>
    words.every((word) => `${name} ${module} ${description}`.toLowerCase().includes(word)),
  );
  if (found.length === 0) return <Empty title="No tool matches" />;
  return [...groupBy(found, (tool) => tool.module)].map(([module, tools]) => (
    <Card
      key={module}
      title={module.replace(/^./, (first) => first.toUpperCase())}
      actions={<ModuleRule module={module} policy={policy} run={run} />}
    >
      <ul>
        {tools.map((tool) => (
          <ToolRow key={tool.name} tool={tool} run={run} />
        ))}
      </ul>
    </Card>
  ));
}
