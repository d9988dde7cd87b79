import type { Answer, PendingApproval } from '../../tools/permissions/approvals.js';
import type { Risk } from '../../tools/permissions/capabilities.js';
import { callOwner } from '../api.js';
import { useAction } from '../queries.js';
import { Badge, Button, ErrorMessage } from '../ui/components.js';

const ANSWERS: [Answer, string][] = [
  ['once', 'Allow once'],
  ['session', 'Until restart'],
  ['always', 'Always'],
  ['no', 'Deny'],
];

export function RiskBadge({ risk }: { risk: Risk }) {
  if (risk === 'none') return <Badge>read-only</Badge>;
  return <Badge tone={risk === 'critical' || risk === 'high' ? 'bad' : 'warn'}>{risk} risk</Badge>;
}

export function Approval({ approval, onAnswered }: { approval: PendingApproval; onAnswered(): void }) {
  const { id, tool, risk, args, expiresAt } = approval;
  const { error, run } = useAction(onAnswered);
  // A tool that discards data needs approval for every call.
  const answers = ANSWERS.filter(([answer]) => risk !== 'critical' || answer === 'once' || answer === 'no');
  return (
    <div class="approval">
      <div>
        An agent asks to call <code>{tool}</code> <RiskBadge risk={risk} />{' '}
        <small aria-hidden="true">{Math.max(0, Math.round((expiresAt - Date.now()) / 1000))} s left</small>
        <pre>{JSON.stringify(args)}</pre>
        <ErrorMessage error={error} />
      </div>
      <div class="actions">
        {answers.map(([answer, label]) => (
          <Button
            key={answer}
            class={answer === 'once' ? 'primary' : ''}
            onClick={() => run(callOwner('answer', { id, answer }))}
          >
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}
