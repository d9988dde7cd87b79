import { useState } from 'preact/hooks';
import { KINDS } from '../../events/event.js';
import type { ResultOf } from '../../tools/owner-actions.js';
import { callOwner } from '../api.js';
import { dateAndTime } from '../format.js';
import { useAction, useOwner } from '../queries.js';
import { Badge, Button, Card, ConfirmButton, ErrorMessage, Pending } from '../ui/components.js';
import { Copyable } from '../ui/copyable.js';
import { Field, Form } from '../ui/inputs.js';

function AddProducer({ onAdded }: { onAdded(added: ResultOf<'addProducer'>): void }) {
  const { error, isBusy, run } = useAction();
  const [lacksKinds, setLacksKinds] = useState(false);
  function add({ name = '', suspend, ...ticked }: Record<string, string>, form: HTMLFormElement) {
    const kinds = KINDS.filter((kind) => kind in ticked);
    setLacksKinds(kinds.length === 0);
    if (kinds.length === 0) return;
    const producer = { name: name.trim(), kinds, suspendOnViolation: suspend !== undefined };
    void run(
      callOwner('addProducer', producer).then((added) => {
        form.reset();
        onAdded(added);
      }),
    );
  }
  return (
    <details>
      <summary>Add a producer</summary>
      <Form onSubmit={add}>
        <Field label="Name, which is the source of its events">
          <input name="name" required />
        </Field>
        <fieldset class="whole">
          <legend>May push</legend>
          {KINDS.map((kind) => (
            <label key={kind}>
              <input type="checkbox" name={kind} /> {kind}
            </label>
          ))}
        </fieldset>
        <label class="whole">
          <input type="checkbox" name="suspend" /> Suspend it if it pushes anything else
        </label>
        <Button type="submit" class="primary" disabled={isBusy}>
          Make its token
        </Button>
      </Form>
      <ErrorMessage error={lacksKinds ? { message: 'Tick at least one kind that it may push.' } : error} />
    </details>
  );
}

export function Producers() {
  const { data, error, reload } = useOwner('producers', {}, { everyMs: 2000 });
  const change = useAction(reload);
  const [added, setAdded] = useState<ResultOf<'addProducer'>>();
  function showToken(producer: ResultOf<'addProducer'>) {
    setAdded(producer);
    reload();
  }
  return (
    <Card title="Producers">
      <ErrorMessage error={change.error} />
      {!data && <Pending error={error} />}
      {data?.producers.length === 0 && <p class="note">A producer gets a token that can push events, and read none.</p>}
      <ul>
        {data?.producers.map(({ name, kinds, suspended }) => (
          <li key={name} class="rule">
            <div>
              <strong>{name}</strong>{' '}
              <Badge tone={suspended ? 'bad' : 'good'}>{suspended ? 'Suspended' : 'Active'}</Badge>
              <p>{suspended ? `${dateAndTime(suspended.at)} · ${suspended.reason}` : `May push ${kinds.join(', ')}`}</p>
              {added?.name === name && (
                <>
                  <p>Its token, which this page shows only once:</p>
                  <Copyable text={added.token} />
                </>
              )}
            </div>
            {suspended && <Button onClick={() => change.run(callOwner('resumeProducer', { name }))}>Resume</Button>}
            <ConfirmButton
              aria-label={`Revoke ${name}`}
              question={`Revoke the token of ${name}? It stops working at once. Its events stay.`}
              onConfirm={() => change.run(callOwner('removeProducer', { name }))}
            >
              Revoke
            </ConfirmButton>
          </li>
        ))}
      </ul>
      <AddProducer onAdded={showToken} />
    </Card>
  );
}
