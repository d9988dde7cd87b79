import { useLayoutEffect, useState } from 'preact/hooks';
import { callTool, MAX_RESULT } from '../api.js';
import { count, plural } from '../format.js';
import { useQuery, useTool } from '../queries.js';
import { linkWith, navigate } from '../route.js';
import { Button, Card, Pending, Tabs, Warning } from '../ui/components.js';
import type { ViewProps } from './field-view.js';
import { SqlChart, SqlTable } from './sql-result.js';

/** A capture, named by its page, adds the tables of its packets and layouts. */
const scopeOf = ({ params, filter }: ViewProps) => ({
  ...filter,
  sessionId: params.get('capture'),
  framing: params.get('framing'),
});

function Tables({ run, ...view }: ViewProps & { run: string }) {
  const args = { ...scopeOf(view), ...MAX_RESULT };
  const subject = JSON.stringify(args);
  // Each run lists them again, since events may have come meanwhile.
  const { data, error } = useQuery(subject + run, (signal) => callTool('query_sql', args, signal), { subject });
  if (!data || !('tables' in data)) return <Pending error={error} />;
  return (
    <div class="stack">
      <Card title="Examples">
        <div class="prose">
          {data.examples.map((sql) => (
            <a key={sql} href={linkWith({ sql })}>
              <code>{sql}</code>
            </a>
          ))}
        </div>
      </Card>
      <Card title="Tables">
        {data.tables.map(({ name, count: rows, columns }) => (
          <details key={name}>
            <summary>
              {name} {rows !== undefined && <small>{count(rows)}</small>}
            </summary>
            <pre>{columns.join('\n') || 'No fields of its own.'}</pre>
          </details>
        ))}
        <p class="note">
          {data.note} {data.hasMore && 'There are more tables: name their types in the filter.'}
        </p>
      </Card>
    </div>
  );
}

function Result({ params, filter, sql }: ViewProps & { sql: string }) {
  const { data, error } = useTool('query_sql', { ...scopeOf({ params, filter }), sql });
  const shownAs = params.get('as') === 'chart' ? 'chart' : 'table';
  return (
    <Card title="Result" actions={data && 'rows' in data && <small>{plural(data.rowCount, 'row')}</small>}>
      {data && 'rows' in data ? (
        <>
          <Tabs param="as" current={shownAs} labels={{ table: 'Table', chart: 'Chart' }} />
          <Warning>{[data.note, data.shortened].filter(Boolean).join(' ')}</Warning>
          <Warning>{data.historyLost && 'Some events have been removed, and are not counted.'}</Warning>
          <Warning>
            {data.hasMore && shownAs === 'chart' && `Only the first ${count(data.rows.length)} rows are drawn.`}
          </Warning>
          <Warning>
            {data.hasMore && shownAs === 'table' && `Only ${count(data.rows.length)} rows fit in a result.`}
          </Warning>
          {shownAs === 'chart' ? <SqlChart {...data} /> : <SqlTable {...data} />}
        </>
      ) : (
        <Pending error={error} />
      )}
    </Card>
  );
}

export function SqlView({ params, filter }: ViewProps) {
  const sql = params.get('sql') ?? '';
  const [text, setText] = useState(sql);
  const [reruns, setReruns] = useState(0);
  useLayoutEffect(() => setText(sql), [sql]);
  const run = () => (text.trim() === sql ? setReruns(reruns + 1) : navigate({ sql: text.trim() }));
  return (
    <div class="columns sql">
      <div class="stack">
        <section class="card prose">
          <textarea
            aria-label="SQL"
            rows={6}
            spellcheck={false}
            placeholder="select type, count(*) from events group by 1"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && run()}
          />
          <div class="actions">
            <Button class="primary" onClick={run}>
              Run
            </Button>
            <small>
              Ctrl+Enter. One SELECT in DuckDB's dialect, over the events that pass the filter. Times are UTC, but local
              on a chart.
            </small>
          </div>
        </section>
        {sql && <Result key={`${reruns} ${sql}`} params={params} filter={filter} sql={sql} />}
      </div>
      <Tables run={`${reruns} ${sql}`} params={params} filter={filter} />
    </div>
  );
}
