import { linkTo } from '../route.js';
import { Empty } from '../ui/components.js';

const EVENTS_URL = `${location.origin}/v1/events`;
const HELLO = `'{"type":"hello"}'`;
// Windows shells would strip the JSON's quotes before curl sees them.
const PUSH = navigator.userAgent.includes('Windows')
  ? `Invoke-RestMethod ${EVENTS_URL} -Method Post -Body ${HELLO}`
  : `curl ${EVENTS_URL} -d ${HELLO}`;

export function FirstSteps() {
  return (
    <Empty title="Nothing is recorded yet">
      <dl>
        <dt>Look at a past session</dt>
        <dd>
          Drop a combat log or a packet capture on the <a href={linkTo('sources')}>Sources</a> page.
        </dd>
        <dt>Record a running game</dt>
        <dd>
          <pre>afterlog connect --help</pre>
        </dd>
        <dt>Push an event of your own</dt>
        <dd>
          <pre>{PUSH}</pre>
        </dd>
        <dt>Watch a simulated raid</dt>
        <dd>
          <pre>afterlog serve --demo --port 0</pre>
        </dd>
      </dl>
    </Empty>
  );
}
