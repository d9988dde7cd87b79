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

/** A command that works whatever the PATH, and the shell that it is quoted for. */
export function Command({ name }: { name: 'demo' | 'capture' }) {
  const { data, error } = useOwner('commands', {});
  if (!data) return <Pending error={error} />;
  return (
    <>
      <Copyable text={data[name]} />
      <small>Run it in {data.shell}.</small>
    </>
  );
}
