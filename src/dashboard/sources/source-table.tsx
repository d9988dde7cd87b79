import type { ResultOf } from '../../tools/owner-actions.js';
import { callOwner, callTool } from '../api.js';
import { count, dateAndTime, plural } from '../format.js';
import { useAction } from '../queries.js';
import { asListItem, linkTo } from '../route.js';
import { Badge, ConfirmButton, ErrorMessage } from '../ui/components.js';
import { type Column, numberColumn, Table } from '../ui/table.js';

type Source = ResultOf<'sources'>['sources'][number];

/** One bad line is no outage. */
const REJECTED_IN_A_ROW = 5;

function stateOf({ connected, stored, throttled, problem, rejectedInARow = 0 }: Source): [tone: string, text: string] {
  if (!connected) return ['bad', 'Down'];
  const hasSent = stored > 0 || Boolean(throttled);
  if (rejectedInARow >= (hasSent ? REJECTED_IN_A_ROW : 1)) return ['warn', 'Rejecting'];
  if (problem) return ['warn', 'Warning'];
  return hasSent ? ['good', 'Connected'] : ['', 'Nothing yet'];
}

function State(source: Source) {
  if (source.connected === undefined) return '–';
  const [tone, text] = stateOf(source);
  return (
    <>
      <Badge tone={tone}>{text}</Badge>
      {source.downSince !== undefined && <p class="detail">since {dateAndTime(source.downSince)}</p>}
    </>
  );
}

function Description({ name, via, address, problem, lastRejection, rejected, throttled }: Source) {
  const losses = [throttled && `${count(throttled)} throttled`, rejected && `${count(rejected)} rejected`];
  return (
    <>
      <a href={linkTo('live', { sources: asListItem(name) })}>{name}</a>
      <p class="detail">{[via, address, ...losses].filter(Boolean).join(' · ')}</p>
      {problem && <p class="detail warn">{problem}</p>}
      {lastRejection && (
        <details class="detail">
          <summary>The last that was rejected</summary>
          {lastRejection}
        </details>
      )}
    </>
  );
}

function deletionQuestion({ name, kept, fights }: Source): string {
  const andFights = fights > 0 ? ` and ${plural(fights, 'fight')}, pinned or not` : '';
  return `Delete all that is kept from ${name}: ${plural(kept, 'event')}${andFights}? This cannot be undone.`;
}

export function SourceTable({ sources, onChanged }: { sources: Source[]; onChanged(): void }) {
  const { error, isBusy, run } = useAction(onChanged);
  const removeButton = ({ name }: Source) => (
    <ConfirmButton
      class="link"
      aria-label={`Remove ${name}`}
      question={`Stop recording from ${name}? What it has recorded stays.`}
      onConfirm={() => run(callOwner('removeConnector', { name }))}
    >
      Remove
    </ConfirmButton>
  );
  // Deleting would leave a running fight behind, with no events in it.
  const deleteButton = (source: Source) =>
    source.isInFight ? (
      <small>In a fight</small>
    ) : (
      source.kept + source.fights > 0 && (
        <ConfirmButton
          class="link"
          aria-label={`Delete ${source.name}`}
          disabled={isBusy}
          question={deletionQuestion(source)}
          onConfirm={() => run(callTool('events_delete', { sources: [source.name] }))}
        >
          Delete
        </ConfirmButton>
      )
    );
  const columns: Column<Source>[] = [
    { title: 'Source', class: 'wide', sortBy: ({ name }) => name, cell: Description },
    { title: 'State', cell: State },
    numberColumn('Last event', (source) => source.lastEventAt, dateAndTime, 'minor'),
    numberColumn('Received', (source) => source.stored, count),
    numberColumn('Still kept', (source) => source.kept, count),
    numberColumn('Fights', (source) => source.fights, count),
    { title: '', cell: (source) => (source.address === undefined ? deleteButton(source) : removeButton(source)) },
  ];
  return (
    <>
      <ErrorMessage error={error} />
      <Table columns={columns} rows={sources} keyOf={(source) => source.name} />
    </>
  );
}
