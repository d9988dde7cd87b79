import { count, plural } from '../format.js';
import { EventPanes } from '../live/event-panes.js';
import { useTool } from '../queries.js';
import { linkWith, numberParam } from '../route.js';
import { Badge, Bar, Button, Card, Pending, Warning } from '../ui/components.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import type { ViewProps } from './field-view.js';
import { belongsTo, candidatesOf, type Pattern, WILDCARD } from './pattern-records.js';

const MAX_PATTERNS = 500;
const TONES = { verbose: '', debug: '', information: '', warning: 'warn', error: 'bad', fatal: 'bad' };

function Template({ template }: Pattern) {
  return template.split(/(<\*>)/).map((part, index) => (part === WILDCARD ? <var key={index}>{part}</var> : part));
}

export function Patterns({ params, filter }: ViewProps) {
  const { data: result, error, reload } = useTool('events_summarize', { ...filter, count: MAX_PATTERNS });
  if (!result || !('patterns' in result)) return <Pending error={error} />;
  const { patterns, morePatterns, moreErrorPatterns = 0, note, historyLost } = result;
  const chosen = patterns.find(({ exampleId }) => exampleId === numberParam(params, 'pattern'));
  const largest = Math.max(...patterns.map((pattern) => pattern.count));
  const columns: Column<Pattern>[] = [
    { title: 'Level', cell: ({ level, type }) => <Badge tone={level && TONES[level]}>{level ?? type ?? 'log'}</Badge> },
    {
      title: 'Pattern',
      class: 'wide',
      sortBy: ({ template }) => template,
      cell: (pattern) => (
        <>
          <a
            class="whole-row template"
            aria-current={pattern === chosen}
            href={linkWith({ pattern: pattern.exampleId, event: pattern.exampleId })}
          >
            <Template {...pattern} />
          </a>{' '}
          <small>{[pattern.logger, ...(pattern.exceptions ?? [])].filter(Boolean).join(' · ')}</small>
        </>
      ),
    },
    { title: '', class: 'minor share', cell: (pattern) => <Bar share={pattern.count / largest} /> },
    numberColumn('Count', (pattern) => pattern.count, count),
  ];
  return (
    <>
      <Card title={plural(patterns.length, 'pattern')} actions={<Button onClick={reload}>Refresh</Button>}>
        <Warning>{patterns.length > 0 && note}</Warning>
        <Warning>{historyLost && 'Some events have been removed, and are not counted.'}</Warning>
        <Warning>
          {morePatterns &&
            `${count(morePatterns)} more are left out, ${count(moreErrorPatterns)} of them errors. Narrow the filter.`}
        </Warning>
        <div class={chosen && 'short'}>
          <Table
            columns={columns}
            rows={patterns}
            keyOf={(pattern) => pattern.exampleId}
            empty={note ?? 'None of these events has a message. Import a log, or follow one, on the Sources page.'}
          />
        </div>
      </Card>
      {chosen && (
        <EventPanes
          key={`${chosen.exampleId} ${patterns.length}`}
          title="Records like it"
          filter={candidatesOf(chosen, filter)}
          keeps={belongsTo(chosen, patterns)}
          params={params}
        />
      )}
    </>
  );
}
