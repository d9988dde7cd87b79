import { useState } from 'preact/hooks';
import { Button, Card } from '../ui/components.js';
import { Select } from '../ui/inputs.js';

const url = `${location.origin}/mcp`;
const json = (value: object) => JSON.stringify(value, null, 2);

const CLIENTS = [
  { name: 'Claude Code', advice: 'Run this:', text: `claude mcp add --transport http afterlog ${url}` },
  {
    name: 'Claude Desktop',
    advice: 'Run this to print the configuration to paste:',
    text: 'afterlog setup claude-desktop',
  },
  { name: 'Codex', advice: 'Add this to ~/.codex/config.toml:', text: `[mcp_servers.afterlog]\nurl = "${url}"` },
  { name: 'Cursor', advice: 'Merge this into ~/.cursor/mcp.json:', text: json({ mcpServers: { afterlog: { url } } }) },
  {
    name: 'VS Code',
    advice: 'Merge this into .vscode/mcp.json:',
    text: json({ servers: { afterlog: { type: 'http', url } } }),
  },
] as const;

export function ClientSetup() {
  const [chosen, setChosen] = useState('');
  const [copied, setCopied] = useState('');
  const { name, advice, text } = CLIENTS.find((client) => client.name === chosen) ?? CLIENTS[0];
  const actions = (
    <>
      <Select
        label="MCP client"
        value={name}
        options={CLIENTS.map((client) => [client.name, client.name] as const)}
        onChange={setChosen}
      />
      {isSecureContext && (
        <Button onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}>
          {copied === text ? 'Copied' : 'Copy'}
        </Button>
      )}
    </>
  );
  return (
    <Card title="Connect an agent" actions={actions}>
      <div class="prose">
        <p>{advice}</p>
        <pre>{text}</pre>
        <small>
          If the recorder needs a token, or the client should start it, use <code>afterlog setup</code> instead.
        </small>
      </div>
    </Card>
  );
}
