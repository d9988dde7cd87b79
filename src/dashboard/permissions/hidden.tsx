import { KINDS } from '../../events/event.js';
import type { ResultOf } from '../../tools/owner-actions.js';
import { callOwner } from '../api.js';
import { useAction } from '../queries.js';
import { splitList } from '../route.js';
import { Button, Card, ConfirmButton, ErrorMessage, Warning } from '../ui/components.js';
import { Field, Form } from '../ui/inputs.js';

const USUAL_CHANNELS = ['tell', 'party', 'alliance', 'linkshell', 'say', 'shout', 'yell'];

/** The kinds and chat channels that agents do not see. */
export function Hidden({ policy, onChanged }: { policy: ResultOf<'policy'>; onChanged(): void }) {
  const { hiddenKinds, hiddenChannels, hiddenModules, warnings } = policy;
  const { error, run } = useAction(onChanged);
  const setChannel = (name: string, hide: boolean) => callOwner('setHidden', { list: 'hiddenChannels', name, hide });
  async function hideChannels({ channels = '' }: Record<string, string>, form: HTMLFormElement) {
    for (const name of splitList(channels)) await setChannel(name, true);
    form.reset();
  }
  return (
    <Card title="Hidden from agents">
      <ErrorMessage error={error} />
      <div class="prose">
        <fieldset>
          <legend>Kinds of event</legend>
          {KINDS.filter((kind) => kind !== 'recorder').map((name) => (
            <label key={name}>
              <input
                type="checkbox"
                checked={hiddenKinds.includes(name)}
                onChange={({ currentTarget: { checked: hide } }) =>
                  run(callOwner('setHidden', { list: 'hiddenKinds', name, hide }))
                }
              />{' '}
              {name}
            </label>
          ))}
        </fieldset>
        {hiddenModules.length > 0 && (
          <small>So are the events of the denied modules: {hiddenModules.join(', ')}.</small>
        )}
      </div>
      <ul>
        {hiddenChannels.map((name) => (
          <li key={name} class="rule">
            <div>
              The <strong>{name}</strong> channel
            </div>
            <ConfirmButton
              aria-label={`Stop hiding ${name}`}
              question={`Let agents read the ${name} channel, with all that is already recorded of it?`}
              onConfirm={() => run(setChannel(name, false))}
            >
              Stop hiding
            </ConfirmButton>
          </li>
        ))}
      </ul>
      <Form onSubmit={(values, form) => run(hideChannels(values, form))}>
        <Field label="Chat channel">
          <input name="channels" list="channels" required />
        </Field>
        <datalist id="channels">
          {USUAL_CHANNELS.filter((name) => !hiddenChannels.includes(name)).map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <Button type="submit">Hide</Button>
      </Form>
      {warnings.map((warning) => (
        <Warning key={warning}>{warning}</Warning>
      ))}
    </Card>
  );
}
