import { sumOf } from '../../common/collections.js';
import { callTool, MAX_RESULT } from '../api.js';
import { count, plural } from '../format.js';
import type { TypedFilter } from '../live/filter.js';
import { useQuery } from '../queries.js';
import { linkWith, navigate, type PageProps } from '../route.js';
import { Button, Card, Empty, Pending, Warning } from '../ui/components.js';
import { Field, Select } from '../ui/inputs.js';
import { FieldChart } from './field-chart.js';
import { type Group, loadSeries, MAX_LINES, STATISTICS, type Statistic, sampleFields } from './field-data.js';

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

type ResultProps = Parameters<typeof loadSeries>[0] & PageProps & { type: string; onRefresh(): void };

function Result({ params, type, onRefresh, ...question }: ResultProps) {
  const { data, error, reload } = useQuery(JSON.stringify(question), (signal) => loadSeries(question, signal));
  const { field, statistic, filter } = question;
  function refresh() {
    reload();
    onRefresh();
  }
  return (
    <Card
      title={[type, filter.subject, field].filter(Boolean).join(' · ')}
      actions={<Button onClick={refresh}>Refresh</Button>}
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
              `These are the ${MAX_LINES} largest lines by ${field ? 'sum' : 'count'}, and ${count(data.moreLines)} more are left out.`}
          </Warning>
          {data.series && (
            <FieldChart
              series={data.series}
              type={type}
              subject={filter.subject}
              statistic={statistic}
              params={params}
            />
          )}
        </>
      )}
    </Card>
  );
}

/** Each type, except that telemetry and pushed data are listed by name: two metrics or keys have nothing in common. */
async function loadChoices(filter: TypedFilter, signal: AbortSignal) {
  const countBy = (groupBy: string[], narrowed?: TypedFilter) =>
    callTool('events_stats', { ...filter, ...narrowed, ...MAX_RESULT, groupBy, count: MAX_CHOICES }, signal);
  const isNamed = ({ key }: Group) => key.kind === 'telemetry' || key.type === 'push';
  const byType = await countBy(['kind', 'type']);
  const types = byType.groups.filter(isNamed).map(({ key }) => String(key.type));
  const byName = types.length > 0 ? await countBy(['kind', 'type', 'subject'], { types }) : undefined;
  const named = ({ key: { kind, type } }: Group) =>
    byName?.groups.filter(({ key }) => key.kind === kind && key.type === type) ?? [];
  const choices = byType.groups
    .flatMap((group) => (isNamed(group) ? named(group) : [group]))
    .map(({ key, count }) => ({
      type: String(key.type),
      name: typeof key.subject === 'string' ? key.subject : undefined,
      count,
    }));
  return { choices, note: byType.note, hasMore: byType.hasMore || byName?.hasMore };
}

export function FieldView({ params, filter: given }: ViewProps) {
  const listed = useQuery(JSON.stringify(given), (signal) => loadChoices(given, signal));
  const { choices, note, hasMore } = listed.data ?? {};
  const { type, name } = params.has('type')
    ? { type: params.get('type') ?? '', name: params.get('name') ?? undefined }
    : (choices?.find((choice) => choice.name) ?? choices?.[0] ?? { type: '' });
  const filter = { ...given, types: [type], subject: name ?? given.subject };
  const sample = useQuery(JSON.stringify(filter), async (signal) => (type ? sampleFields(filter, signal) : undefined));
  if (!choices) return <Pending error={listed.error} />;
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
  const statistic = sample.data && !field ? 'count' : isStatistic(typed) ? typed : 'avg';
  const isCount = statistic === 'count';
  const plain = (names: string[]) => names.map((text) => [text, text] as const);
  // Whatever is changed, the rest of what is on show goes into the address too.
  const change = (changes: object) => navigate({ type, name, field, ...changes });
  function chooseEvents(key: string) {
    const [type, name] = JSON.parse(key);
    navigate({ type, name: name ?? undefined, field: undefined, splitBy: undefined });
  }
  function onRefresh() {
    // Other events may be the most numerous by now, and must not take the place of these.
    if (!params.has('type')) location.replace(linkWith({ type, name }));
    listed.reload();
    sample.reload();
  }
  const isListed = choices.some((choice) => choice.type === type && choice.name === name);
  // The filter may leave none of the chosen events. Or the address names a type that is listed by name.
  const total = sumOf(choices, (choice) => (!name && choice.type === type ? choice.count : 0));
  const options = (isListed ? choices : [{ type, name, count: total }, ...choices]).map(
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
          {field && (
            <Choice
              label="Field"
              value={isCount ? '' : field}
              options={isCount ? [['', 'None'], ...plain(numbers)] : plain(numbers)}
              onChange={(field) => change({ field, statistic: isCount ? undefined : statistic })}
            />
          )}
          <Choice
            label="Show"
            value={statistic}
            options={field ? Object.entries(STATISTICS) : [['count', STATISTICS.count]]}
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
        {!field && !sample.data && <Pending error={sample.error} />}
      </section>
      {(field || isCount) && (
        <Result {...{ params, type, filter, splitBy, statistic, onRefresh }} field={isCount ? undefined : field} />
      )}
    </>
  );
}
