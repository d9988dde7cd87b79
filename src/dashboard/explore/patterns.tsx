import type { ToolResult } from '../../tools/catalog.js';
import { count, plural } from '../format.js';
import { EventPanes } from '../live/event-panes.js';
import type { TypedFilter } from '../live/filter.js';
import { useTool } from '../queries.js';
import { linkWith, numberParam } from '../route.js';
import { Badge, Bar, Button, Card, Pending, Warning } from '../ui/components.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import type { ViewProps } from './field-view.js';

type Pattern = Extract<ToolResult<'events_summarize'>, { patterns: unknown }>['patterns'][number];

const MAX_PATTERNS = 500;
const WILDCARD = '<*>';
/** Escaping can double it, and a comparison may have 1,024 characters. */
const MATCHED_LENGTH = 300;
const TONES = { verbose: '', debug: '', information: '', warning: 'warn', error: 'bad', fatal: 'bad' };

/** The filter for a pattern's records. Its words must come in order, with anything in the place of each value. */
function recordsOf({ template, type = 'log', level }: Pattern, filter: TypedFilter): TypedFilter {
  const start = template.slice(0, MATCHED_LENGTH).replace(/(<\*?|…)$/, '');
  const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replace(/\s+/g, '\\s+');
  const pattern = `^\\s*${start.split(WILDCARD).map(escaped).join('.*')}${start === template ? '\\s*$' : ''}`;
  return {
    ...filter,
    types: [type],
    minLevel: level,
    where: [...(filter.where ?? []), `message matches /${pattern}/`],
  };
}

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
      {chosen && <EventPanes title="Records like it" filter={recordsOf(chosen, filter)} params={params} />}
    </>
  );
}
