import './packets.css';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ToolResult } from '../../tools/catalog.js';
import { dateAndTime, plural } from '../format.js';
import { useTool } from '../queries.js';
import { linkTo, linkWith, type PageProps } from '../route.js';
import { Badge, Empty, Pending } from '../ui/components.js';
import { Command } from '../ui/copyable.js';
import { moveWithArrows } from './arrow-keys.js';
import { CaptureHeading, titleOf } from './capture-heading.js';
import { CaptureViews } from './capture-views.js';
import { OpcodeList, useOpcodes } from './opcodes.js';
import { ALL_ROWS, type Capture, type Scope, scopeOf } from './scope.js';

type Status = ToolResult<'network_capture_status'>;

function CaptureList({ status: { captures, total }, current }: { status: Status; current?: Capture }) {
  return (
    <nav class="card list captures" aria-label="Captures" onKeyDown={moveWithArrows}>
      <h3>Captures</h3>
      {captures.map((capture) => (
        <a
          key={capture.sessionId}
          class="item"
          aria-current={capture === current}
          tabIndex={capture === (current ?? captures[0]) ? 0 : -1}
          href={linkTo('packets', { capture: capture.sessionId })}
        >
          <strong>{titleOf(capture)}</strong>
          {capture.active && <Badge tone="info">Running</Badge>}
          {!capture.active && (capture.cut ? <Badge tone="warn">Cut</Badge> : <small>{capture.format}</small>)}
          <small>{dateAndTime(Date.parse(capture.startedAt))}</small>
          <small>{plural(capture.packets, 'packet')}</small>
        </a>
      ))}
      {total > captures.length && <p class="note">{plural(total - captures.length, 'older capture')} not listed.</p>}
    </nav>
  );
}

function OpenCapture({ scope, status, children }: { scope: Scope; status: Status; children: ComponentChildren }) {
  const opcodes = useOpcodes(scope);
  const regions = status.opcodeCatalog?.regions.map(({ region }) => region) ?? [];
  return (
    <>
      <div class="stack">
        {children}
        {opcodes.data && <OpcodeList scope={scope} opcodes={opcodes.data} regions={regions} />}
      </div>
      <div class="stack">
        <CaptureHeading scope={scope} status={status} opcodes={opcodes.data} />
        {opcodes.data ? <CaptureViews scope={scope} opcodes={opcodes.data} /> : <Pending error={opcodes.error} />}
      </div>
    </>
  );
}

export function PacketsPage({ params }: PageProps) {
  const { data, error, reload } = useTool('network_capture_status', { count: ALL_ROWS }, { everyMs: 2000 });
  const [saves, setSaves] = useState(0);
  const wanted = params.get('capture');
  const current = data?.captures.find(({ sessionId }) => sessionId === (wanted ?? sessionId));
  // Opened without an id, the page would otherwise jump to each new capture while this one is being read.
  useLayoutEffect(() => {
    if (current && !wanted) location.replace(linkWith({ capture: current.sessionId }));
  }, [current, wanted]);
  if (!data) return <Pending error={error} />;
  if (data.captures.length === 0) {
    return (
      <Empty title="No captures yet">
        <p>Import a pcap, pcapng, Chronofoil or FFXIVMon file, or record from a network interface:</p>
        <Command name="capture" />
        <a class="button primary" href={linkTo('sources')}>
          Import a capture
        </a>
      </Empty>
    );
  }
  function onSaved() {
    setSaves((count) => count + 1);
    reload();
  }
  const protocols = (data.protocols ?? []).map(({ name }) => name);
  const list = <CaptureList status={data} current={current} />;
  return (
    <div class="split packets">
      {current ? (
        <OpenCapture scope={scopeOf({ capture: current, params, protocols, saves, onSaved })} status={data}>
          {list}
        </OpenCapture>
      ) : (
        <>
          {list}
          <Empty title="That capture is no longer stored" />
        </>
      )}
    </div>
  );
}
