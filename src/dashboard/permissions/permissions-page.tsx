import './permissions.css';
import { useState } from 'preact/hooks';
import { callOwner } from '../api.js';
import { dateAndTime } from '../format.js';
import { useAction, useOwner } from '../queries.js';
import { Badge, Button, Card, ErrorMessage, Pending } from '../ui/components.js';
import { Hidden } from './hidden.js';
import { Modules } from './policy.js';
import { Producers } from './producers.js';

const REFRESH_MS = 2000;
const FIRST_ENTRIES = 30;
/** An entry's actor is who made the call, so "agent refused" would say the opposite of what happened. */
const VERBS: Record<string, string> = {
  asked: 'asked to call',
  refused: 'was refused',
  failed: 'got an error from',
  flagged: 'was flagged for a',
  suspended: 'had its token suspended:',
};

function Activity() {
  const [count, setCount] = useState(FIRST_ENTRIES);
  // One more than is shown tells whether there are older ones.
  const { data, error } = useOwner('audit', { count: count + 1 }, { everyMs: REFRESH_MS, subject: 'audit' });
  return (
    <Card title="Recent activity">
      {!data && <Pending error={error} />}
      {data?.entries.length === 0 && <p class="note">Changes, approvals and refusals will be listed here.</p>}
      <ul>
        {data?.entries.slice(0, count).map(({ at, actor, action, target, detail, times }, index) => (
          <li key={index} class="rule">
            <div>
              {actor} {VERBS[action] ?? action} <code>{target}</code> {times > 1 && <Badge>{times}×</Badge>}
              <p>{[dateAndTime(at), detail].filter(Boolean).join(' · ')}</p>
            </div>
          </li>
        ))}
      </ul>
      {data && data.entries.length > count && (
        <p class="note">
          <Button onClick={() => setCount(count * 4)}>Older activity</Button>
        </p>
      )}
    </Card>
  );
}

export function PermissionsPage() {
  const { data: policy, error, reload } = useOwner('policy', {}, { everyMs: REFRESH_MS });
  const change = useAction(reload);
  const [search, setSearch] = useState('');
  if (!policy) return <Pending error={error} />;
  return (
    <div class="columns">
      <div class="stack">
        <header class="heading">
          <h1>What agents may do</h1>
          <div class="actions">
            <label>
              <input
                type="checkbox"
                checked={policy.allowMutatingTools}
                disabled={policy.isMutatingOverridden}
                onChange={(event) => change.run(callOwner('setMutating', { allow: event.currentTarget.checked }))}
              />{' '}
              Offer mutating tools
              {policy.isMutatingOverridden && ' (set at the start, by --allow-mutating or a variable)'}
            </label>
            <input
              type="search"
              aria-label="Search tools"
              placeholder="Search tools"
              value={search}
              onInput={(event) => setSearch(event.currentTarget.value)}
            />
          </div>
        </header>
        <div class="sticky">
          <ErrorMessage error={change.error} />
        </div>
        <Modules policy={policy} search={search} run={change.run} />
      </div>
      <div class="stack">
        <Hidden policy={policy} onChanged={reload} />
        <Producers />
        <Activity />
      </div>
    </div>
  );
}
