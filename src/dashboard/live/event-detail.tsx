import type { Data } from '../../events/event.js';
import { count, preciseDateAndTime } from '../format.js';
import { useTool } from '../queries.js';
import { Card, LinkButton, Pending } from '../ui/components.js';

/** A log record's message and stack trace, which JSON would squeeze into one line. */
function recordOf({ message, detail, exception }: Data): string | undefined {
  const text = [message, detail, exception].filter((part) => typeof part === 'string').join('\n');
  return text.includes('\n') ? text : undefined;
}

export function EventDetail({ id }: { id: number }) {
  const { data, error } = useTool('query_events', { id, includeImported: true });
  const event = data?.events[0];
  const record = recordOf(event?.data ?? {});
  return (
    <Card title={`Event ${count(id)}`} actions={<LinkButton changes={{ event: undefined }}>Close</LinkButton>}>
      {!data && <Pending error={error} />}
      {data && !event && <p class="note">It is not stored.</p>}
      {event && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
        <div class="event-detail" tabIndex={0}>
          <small>
            {preciseDateAndTime(event.timestamp)} · {event.source}
          </small>
          {record && <pre class="record">{record}</pre>}
          <pre class="json">{JSON.stringify(event, null, 2)}</pre>
        </div>
      )}
    </Card>
  );
}
