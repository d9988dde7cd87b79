import { useState } from 'preact/hooks';
import { useAction, useOwner } from '../queries.js';
import { Button, ErrorMessage, Pending } from './components.js';

/** Text to paste elsewhere. */
export function Copyable({ text }: { text: string }) {
  const [copied, setCopied] = useState('');
  const { error, run } = useAction();
  const copy = () => run(navigator.clipboard.writeText(text).then(() => setCopied(text)));
  return (
    <div class="copyable">
      <pre>{text}</pre>
      {isSecureContext && <Button onClick={copy}>{copied === text ? 'Copied' : 'Copy'}</Button>}
      <ErrorMessage error={error && { message: 'The browser did not allow copying. Select the text instead.' }} />
    </div>
  );
}

/** An `afterlog` command that acts on this recorder's own data directory. */
export function Command({ words, pipedFrom }: { words: [string, ...string[]]; pipedFrom?: string }) {
  const [subcommand, ...args] = words;
  const { data, error } = useOwner('commandLine', { subcommand, args });
  return data ? <Copyable text={pipedFrom ? `${pipedFrom} | ${data.text}` : data.text} /> : <Pending error={error} />;
}
