import { count, plural } from '../format.js';
import type { TypedFilter } from '../live/filter.js';
import { useQuery, useTool } from '../queries.js';
import { navigate, type PageProps } from '../route.js';
import { Button, Card, Empty, Pending, Warning } from '../ui/components.js';
import { Field, Select } from '../ui/inputs.js';
import { FieldChart } from './field-chart.js';
import { loadSeries, MAX_LINES, STATISTICS, type Statistic, sampleFields } from './field-data.js';

export interface ViewProps extends PageProps {
  filter: TypedFilter;
}

/** The fields that are most often the measurement, to start with. */
const USUAL_FIELDS = ['value', 'amount', 'durationMs'];
const MAX_CHOICES = 500;

const isStatistic = (text: unknown): text is Statistic => typeof text === 'string' && Object.hasOwn(STATISTICS, text);

function Choice({ label, value, options, onChange }: Parameters<typeof Select<string>>[0]) {
  // An address may name what the choices lack.
  const all = options.some(([option]) => option === value) ? options : [[value, value] as const, ...options];
  return (
    <Field label={label}>
      <Select label={label} value={value} options={all} onChange={onChange} />
    </Field>
  );
}

function Result({ params, type, ...question }: Parameters<typeof loadSeries>[0] & PageProps & { type: string }) {
  const { data, error, reload } = useQuery(JSON.stringify(question), (signal) => loadSeries(question, signal));
  const { field, statistic, filter } = question;
  return (
    <Card
      title={[type, filter.subject, field].filter(Boolean).join(' · ')}
      actions={<Button onClick={reload}>Refresh</Button>}
    >
      {!data && <Pending error={error} />}
      {data && (
        <>
          <Warning>{data.note}</Warning>
          <Warning>{data.historyLost && 'Some of these events have been removed.'}</Warning>
          <Warning>
            {data.undated > 0 && `Not drawn: ${plural(data.undated, 'event')} with a time past the year 10000.`}
          </Warning>
          <Warning>
            {data.moreLines > 0 &&
              `These are the ${MAX_LINES} largest lines by sum, and ${count(data.moreLines)} more are left out.`}
          </Warning>
          {data.series && <FieldChart series={data.series} type={type} statistic={statistic} params={params} />}
        </>
      )}
    </Card>
  );
}

/** Each type, except that telemetry is listed by name: its metrics and spans have nothing in common. */
function useChoices(filter: TypedFilter) {
  const types = useTool('events_stats', { ...filter, groupBy: ['kind', 'type'], count: MAX_CHOICES });
  const names = useTool('events_stats', {
    ...filter,
    kinds: ['telemetry'],
    groupBy: ['type', 'subject'],
    count: MAX_CHOICES,
  });
  const named = (type: unknown) => names.data?.groups.filter(({ key }) => key.type === type) ?? [];
  const choices = (names.data && types.data?.groups)
    ?.flatMap((group) => (group.key.kind === 'telemetry' ? named(group.key.type) : [group]))
    .map(({ key, count }) => ({
      type: String(key.type),
      name: typeof key.subject === 'string' ? key.subject : undefined,
      count,
    }));
  return {
    choices,
    note: types.data?.note,
    hasMore: types.data?.hasMore || names.data?.hasMore,
    error: types.error ?? names.error,
  };
}

export function FieldView({ params, filter: given }: ViewProps) {
  const { choices, note, hasMore, error } = useChoices(given);
  const { type, name } = params.has('type')
    ? { type: params.get('type') ?? '', name: params.get('name') ?? undefined }
    : (choices?.find((choice) => choice.name) ?? choices?.[0] ?? { type: '' });
  const filter = { ...given, types: [type], subject: name ?? given.subject };
  const sample = useQuery(JSON.stringify(filter), async (signal) => (type ? sampleFields(filter, signal) : undefined));
  if (!choices) return <Pending error={error} />;
  if (!type) {
    return (
      <Empty title="No events to draw">
        <p>
          {note ?? 'Any number that a source records can be drawn here over time, such as a frame time or a price.'}
        </p>
      </Empty>
    );
  }

  const { numbers = [], texts = [] } = sample.data ?? {};
  const field = params.get('field') ?? USUAL_FIELDS.find((usual) => numbers.includes(usual)) ?? numbers[0];
  const [typed, splitBy] = [params.get('statistic'), params.get('splitBy') ?? undefined];
  const statistic = isStatistic(typed) ? typed : 'avg';
  const plain = (names: string[]) => names.map((text) => [text, text] as const);
  // Whatever is changed, the rest of what is on show goes into the address too.
  const change = (changes: object) => navigate({ type, name, field, ...changes });
  function chooseEvents(key: string) {
    const [type, name] = JSON.parse(key);
    navigate({ type, name: name ?? undefined, field: undefined, splitBy: undefined });
  }
  const options = choices.map(
    (choice) =>
      [
        JSON.stringify([choice.type, choice.name]),
        `${[choice.type, choice.name].join(' ').trim()} (${count(choice.count)})`,
      ] as const,
  );
  return (
    <>
      <section class="card">
        <div class="form">
          <Choice label="Events" value={JSON.stringify([type, name])} options={options} onChange={chooseEvents} />
          <Choice label="Field" value={field ?? ''} options={plain(numbers)} onChange={(field) => change({ field })} />
          <Choice
            label="Show"
            value={statistic}
            options={Object.entries(STATISTICS)}
            onChange={(statistic) => change({ statistic })}
          />
          <Choice
            label="A line for each"
            value={splitBy ?? ''}
            options={[['', 'One line only'], ...plain([...new Set(['source', 'subject', ...texts])])]}
            onChange={(splitBy) => change({ splitBy })}
          />
        </div>
        <Warning>
          {hasMore && `Only the ${MAX_CHOICES} most numerous are listed. Narrow the filter to find others.`}
        </Warning>
        {!field &&
          (sample.data ? (
            <p class="note">These events hold no numbers. Choose others.</p>
          ) : (
            <Pending error={sample.error} />
          ))}
      </section>
      {field && <Result {...{ params, type, filter, field, splitBy, statistic }} />}
    </>
  );
}
