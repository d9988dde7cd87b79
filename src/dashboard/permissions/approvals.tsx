import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Answer, PendingApproval } from '../../tools/permissions/approvals.js';
import type { Risk } from '../../tools/permissions/capabilities.js';
import { callOwner } from '../api.js';
import { useAction } from '../queries.js';
import { Badge, Button, ErrorMessage } from '../ui/components.js';

/** Longer than a slow double click. A click must never reach what has just moved under the pointer. */
const SETTLE_MS = 1000;

const ANSWERS: [Answer, label: string, outcome: string][] = [
  ['once', 'Allow once', 'Allowed once'],
  ['session', 'Until restart', 'Allowed until restart'],
  ['always', 'Always', 'Always allowed'],
  ['no', 'Deny', 'Denied'],
];

export function RiskBadge({ risk }: { risk: Risk }) {
  if (risk === 'none') return <Badge>read-only</Badge>;
  return <Badge tone={risk === 'critical' || risk === 'high' ? 'bad' : 'warn'}>{risk} risk</Badge>;
}

/** Whether an element has stayed in its place for a moment. */
function useSettled() {
  const element = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState<number>();
  const [isSettled, setSettled] = useState(false);
  useLayoutEffect(() => setTop(element.current?.offsetTop));
  useLayoutEffect(() => {
    setSettled(false);
    const timer = setTimeout(() => setSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [top]);
  return { element, isSettled };
}

function Approval({ approval, onAnswer }: { approval: PendingApproval; onAnswer(answer: Answer): Promise<void> }) {
  const { tool, risk, args, expiresAt } = approval;
  const { element, isSettled } = useSettled();
  const { error, isBusy, run } = useAction();
  const [outcome, setOutcome] = useState<string>();
  // A tool that discards data needs approval for every call.
  const answers = ANSWERS.filter(([answer]) => risk !== 'critical' || answer === 'once' || answer === 'no');
  const secondsLeft = Math.max(0, Math.round((expiresAt - Date.now()) / 1000));
  return (
    <div class="approval" ref={element}>
      <div>
        An agent asks to call <code>{tool}</code> <RiskBadge risk={risk} />{' '}
        {outcome ? <strong>{outcome}</strong> : <small aria-hidden="true">{secondsLeft} s left</small>}
        <pre>{JSON.stringify(args)}</pre>
        <ErrorMessage error={error} />
      </div>
      <div class="actions">
        {answers.map(([answer, label, done]) => (
          <Button
            key={answer}
            class={answer === 'once' ? 'primary' : ''}
            disabled={!isSettled || isBusy || outcome !== undefined}
            onClick={() => run(onAnswer(answer).then(() => setOutcome(done)))}
          >
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}

export function Approvals({ waiting, onAnswered }: { waiting: PendingApproval[]; onAnswered(): void }) {
  // An answered row stays for a moment, so that the second click of a double click lands on it.
  const [lingering, setLingering] = useState<PendingApproval[]>([]);
  async function answer(approval: PendingApproval, answer: Answer) {
    setLingering((rows) => [...rows, approval]);
    await callOwner('answer', { id: approval.id, answer }).finally(() => {
      onAnswered();
      setTimeout(() => setLingering((rows) => rows.filter((row) => row !== approval)), 2 * SETTLE_MS);
    });
  }
  const rows = [...new Map([...waiting, ...lingering].map((row) => [row.id, row])).values()];
  return (
    <section class="approvals" aria-label="Pending approvals" aria-live="assertive">
      {rows
        .sort((a, b) => a.askedAt - b.askedAt || a.id.localeCompare(b.id))
        .map((row) => (
          <Approval key={row.id} approval={row} onAnswer={(given) => answer(row, given)} />
        ))}
    </section>
  );
}
