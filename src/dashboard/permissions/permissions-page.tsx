import './permissions.css';
import { useState } from 'preact/hooks';
import { callOwner } from '../api.js';
import { dateAndTime } from '../format.js';
import { useAction, useOwner } from '../queries.js';
import { Badge, Button, Card, ErrorMessage } from '../ui/components.js';
import { Modules } from './policy.js';

const REFRESH_MS = 2000;

function Producers() {
  const { data, reload } = useOwner('producers', {}, { everyMs: REFRESH_MS });
  const { error, run } = useAction(reload);
  return (
    <Card title="Producers">
      <ErrorMessage error={error} />
      {data?.producers.length === 0 && (
        <p class="note">
          None has a token of its own. See <code>afterlog producers</code>.
        </p>
      )}
      <ul>
        {data?.producers.map(({ name, kinds, suspended }) => (
          <li key={name} class="rule">
            <div>
              <strong>{name}</strong>
              <p>May push {kinds.join(', ')}</p>
            </div>
            <Badge tone={suspended ? 'bad' : 'good'}>{suspended ? 'Suspended' : 'Active'}</Badge>
            {suspended && <Button onClick={() => run(callOwner('resumeProducer', { name }))}>Resume</Button>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Activity() {
  const { data } = useOwner('audit', { count: 30 }, { everyMs: REFRESH_MS });
  return (
    <Card title="Recent activity">
      {data?.entries.length === 0 && <p class="note">Changes, approvals and refusals will be listed here.</p>}
      <ul>
        {data?.entries.map(({ at, actor, action, target, detail, times }, index) => (
          <li key={index} class="rule">
            <div>
              {actor} {action} <code>{target}</code> {times > 1 && <Badge>{times}×</Badge>}
              <p title={detail}>{[dateAndTime(at), detail].filter(Boolean).join(' · ')}</p>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function PermissionsPage() {
  const { data: policy, error, reload } = useOwner('policy', {}, { everyMs: REFRESH_MS });
  const change = useAction(reload);
  const [search, setSearch] = useState('');
  if (!policy) return <ErrorMessage error={error} />;
  const hidden = [
    ...policy.hiddenKinds,
    ...policy.hiddenModules.map((module) => `the ${module} module's events`),
    ...policy.hiddenChannels.map((channel) => `the ${channel} channel`),
  ];
  return (
    <div class="columns">
      <div class="stack">
        <header class="heading">
          <div>
            <h1>What agents may do</h1>
            <p>Hidden from them: {hidden.join(', ') || 'nothing'}.</p>
          </div>
          <div class="actions">
            <label>
              <input
                type="checkbox"
                checked={policy.allowMutatingTools}
                onChange={(event) => change.run(callOwner('setMutating', { allow: event.currentTarget.checked }))}
              />{' '}
              Offer mutating tools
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
        <ErrorMessage error={change.error} />
        <Modules policy={policy} search={search} run={change.run} />
      </div>
      <div class="stack">
        <Producers />
        <Activity />
      </div>
    </div>
  );
}
