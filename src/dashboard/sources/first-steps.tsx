import { useOwner } from '../queries.js';
import { linkTo } from '../route.js';
import { Empty } from '../ui/components.js';
import { Command, Copyable } from '../ui/copyable.js';

const HELLO = `'{"type":"hello"}'`;

function pushCommand(token?: string): string {
  const url = `${location.origin}/v1/events`;
  if (!navigator.userAgent.includes('Windows')) {
    const header = token ? ` -H 'Authorization: Bearer ${token.replaceAll("'", "'\\''")}'` : '';
    return `curl ${url}${header} -d ${HELLO}`;
  }
  // For PowerShell, since Windows shells would strip the JSON's quotes before curl sees them.
  const header = token ? ` -Headers @{Authorization='Bearer ${token.replaceAll("'", "''")}'}` : '';
  return `Invoke-RestMethod ${url} -Method Post${header} -Body ${HELLO}`;
}

export function FirstSteps() {
  const { data } = useOwner('clientSetups', {});
  const sources = <a href={linkTo('sources')}>Sources</a>;
  return (
    <Empty title="Nothing is recorded yet">
      <dl>
        <dt>Record a running game</dt>
        <dd>Add its log, or a plugin, on the {sources} page.</dd>
        <dt>Look at a past session</dt>
        <dd>Drop a log or a packet capture on the {sources} page.</dd>
        <dt>Push an event of your own</dt>
        <dd>{data && <Copyable text={pushCommand(data.token)} />}</dd>
        <dt>Watch a simulated raid, in a recorder of its own</dt>
        <dd>
          <Command name="demo" />
        </dd>
      </dl>
    </Empty>
  );
}
