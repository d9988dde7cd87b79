import { useState } from 'preact/hooks';
import { useOwner } from '../queries.js';
import { Card, Pending } from '../ui/components.js';
import { Copyable } from '../ui/copyable.js';
import { Select } from '../ui/inputs.js';

const TITLES = new Map([
  ['claude-code', 'Claude Code'],
  ['claude-desktop', 'Claude Desktop'],
  ['codex', 'Codex'],
  ['cursor', 'Cursor'],
  ['vscode', 'VS Code'],
  ['gemini', 'Gemini CLI'],
]);

function overHttp(token?: string) {
  return {
    name: 'Any other, over HTTP',
    advice: token ? 'Give it this address and this header:' : 'Give it this address:',
    text: [`${location.origin}/mcp`, token ? `Authorization: Bearer ${token}` : []].flat().join('\n'),
  };
}

export function ClientSetup() {
  const { data, error } = useOwner('clientSetups', {});
  const [chosen, setChosen] = useState<string>();
  const clients = data ? [...data.clients, overHttp(data.token)] : [];
  const client = clients.find(({ name }) => name === (chosen ?? name));
  const options = clients.map(({ name }) => [name, TITLES.get(name) ?? name] as const);
  return (
    <Card
      title="Connect an agent"
      actions={client && <Select label="MCP client" value={client.name} options={options} onChange={setChosen} />}
    >
      {client ? (
        <div class="prose">
          <p>{client.advice}</p>
          <Copyable text={client.text} />
        </div>
      ) : (
        <Pending error={error} />
      )}
    </Card>
  );
}
