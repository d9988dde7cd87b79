import { useState } from 'preact/hooks';
import type { ArgumentsOf, ResultOf } from '../../tools/owner-actions.js';
import { callOwner } from '../api.js';
import { useAction } from '../queries.js';
import { splitList } from '../route.js';
import { Button, Card, ErrorMessage, Warning } from '../ui/components.js';
import { Field, Form, Select } from '../ui/inputs.js';
import { LogFields, withLogOptions } from './log-fields.js';

type NewConnector = ArgumentsOf<'addConnector'>;
type Choices = ResultOf<'sourceChoices'>;

const TOKEN = { token: 'Token, if it needs one' };

/** Each type's name for people, and the settings that it cannot do without. The rest are in the settings file. */
const TYPES: Record<Choices['types'][number]['type'], { title: string; fields?: Record<string, string> }> = {
  file: { title: 'A log file, or a folder of logs' },
  overlayplugin: { title: 'OverlayPlugin (ACT or IINACT)' },
  'dalamud-mcp': { title: 'DalamudMCP', fields: TOKEN },
  deucalion: { title: 'Deucalion' },
  foundry: { title: 'Foundry VTT', fields: { user: 'User', password: 'Password' } },
  'agent-bridge': { title: 'Dalamud Agent Bridge' },
  'xiv-mcp': { title: 'XIV MCP', fields: TOKEN },
  nats: { title: 'NATS', fields: { subjects: 'Subjects, separated by commas', ...TOKEN } },
};

function FileOptions({ formats }: { formats: string[] }) {
  return (
    <details class="whole">
      <summary>File options</summary>
      <div class="form">
        <Field label="In a folder, only names like">
          <input name="match" placeholder="*.log" />
        </Field>
        <LogFields formats={formats} />
        <label class="whole">
          <input type="checkbox" name="from" value="all" /> Read the folder's older logs too
        </label>
      </div>
    </details>
  );
}

export function AddSource({ choices, onAdded }: { choices: Choices; onAdded(): void }) {
  const [type, setType] = useState<keyof typeof TYPES>('file');
  const [outcome, setOutcome] = useState<ResultOf<'addConnector'> & { connector: NewConnector }>();
  const { error, isBusy, run } = useAction(onAdded);
  const { defaultAddress } = choices.types.find((choice) => choice.type === type) ?? {};

  function add(connector: NewConnector) {
    setOutcome(undefined);
    void run(callOwner('addConnector', connector).then((result) => setOutcome({ ...result, connector })));
  }
  function submit({ address, subjects, ...values }: Record<string, string>) {
    add({ type, address, settings: { ...withLogOptions(values), ...(subjects && { subjects: splitList(subjects) }) } });
  }

  return (
    <Card title="Add a source">
      <ul aria-label="Logs found on this machine">
        {choices.foundLogs.map(({ path, settings }) => (
          <li key={path} class="rule">
            <div>
              <strong>{settings.name}</strong>
              <p>{path}</p>
            </div>
            <Button
              aria-label={`Follow ${path}`}
              disabled={isBusy}
              onClick={() => add({ type: 'file', address: path, settings })}
            >
              Follow
            </Button>
          </li>
        ))}
      </ul>
      <div class="form">
        <Field label="Type of source">
          <Select
            label="Type of source"
            value={type}
            options={choices.types.map((choice) => [choice.type, TYPES[choice.type].title] as const)}
            onChange={(chosen) => setType(chosen)}
          />
        </Field>
      </div>
      <Form key={type} onSubmit={submit}>
        <div class="whole">
          <Field label={type === 'file' ? 'Path, on the machine of the recorder' : 'Address'}>
            <input name="address" placeholder={defaultAddress} required={defaultAddress === undefined} />
          </Field>
        </div>
        {Object.entries({ name: 'Name (optional)', ...TYPES[type].fields }).map(([name, label]) => (
          <Field key={name} label={label}>
            {name === 'token' || name === 'password' ? <input name={name} type="password" /> : <input name={name} />}
          </Field>
        ))}
        {type === 'file' && <FileOptions formats={choices.formats} />}
        <Button type="submit" class="primary" disabled={isBusy}>
          {isBusy ? 'Trying it…' : 'Add'}
        </Button>
      </Form>
      <ErrorMessage error={error} />
      <div aria-live="polite">
        {outcome?.saved && (
          <p class="note">
            Added as “{outcome.name}”. {outcome.message}
          </p>
        )}
        {outcome?.saved === false && (
          <Warning>
            {outcome.message} <Button onClick={() => add({ ...outcome.connector, force: true })}>Add it anyway</Button>
          </Warning>
        )}
      </div>
    </Card>
  );
}
