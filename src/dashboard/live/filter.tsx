import { localDate } from '../../common/text.js';
import { isKind, KINDS } from '../../events/event.js';
import type { Filter } from '../../query/filter.js';
import { linkWith, namesIn, navigate, type PageProps, splitList } from '../route.js';
import { Button } from '../ui/components.js';
import { Field, ParamInput } from '../ui/inputs.js';

/** Times stay as they were typed, for the recorder to read. */
export type TypedFilter = Omit<Filter, 'since' | 'before'> & { since?: string | number; before?: string | number };

export const withComparison = (filter: TypedFilter, comparison: string): TypedFilter => ({
  ...filter,
  where: [...(filter.where ?? []), comparison],
});

const BOXES = {
  contains: { label: 'Contains', hint: 'any text' },
  types: { label: 'Types', hint: 'chat, loot_*' },
  sources: { label: 'Sources', hint: '' },
  subject: { label: 'Subject', hint: '' },
  minLevel: { label: 'Lowest level', hint: 'warning' },
  mark: { label: 'Mark', hint: '' },
  where: { label: 'Where', hint: 'amount > 500' },
  since: { label: 'Since', hint: '15m, 18:30 or today' },
  before: { label: 'Before', hint: 'yyyy-mm-dd hh:mm' },
};
const FILTER_PARAMS = [...Object.keys(BOXES), 'kinds'];

export const isFiltered = (params: URLSearchParams) => FILTER_PARAMS.some((name) => params.has(name));

/** The parameters of the filter alone, for a link to another view of the same events. */
export const filterParams = (params: URLSearchParams) =>
  Object.fromEntries([...params].filter(([name]) => FILTER_PARAMS.includes(name)));

/** The page shows local times, so a typed one is local too. The recorder would take it for UTC. A time alone is today's. */
function timeOf(text: string | undefined): string | number | undefined {
  const typed = /^(\d{4}-\d\d-\d\d)?[ T]?(?:(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?))?$/.exec(text ?? '');
  if (!text || !typed) return text;
  const [, date = localDate(Date.now()), hour = '0', rest = ':00'] = typed;
  return Date.parse(`${date}T${hour.padStart(2, '0')}${rest}`) || text;
}

export function filterFromParams(params: URLSearchParams): TypedFilter {
  const text = (name: string) => params.get(name)?.trim() || undefined;
  const list = (name: string, split = namesIn) => (params.has(name) ? split(params.get(name) ?? '') : undefined);
  return {
    kinds: list('kinds')?.filter(isKind),
    types: list('types'),
    sources: list('sources'),
    where: list('where', splitList),
    minLevel: text('minLevel'),
    subject: text('subject'),
    contains: params.get('contains') ?? undefined,
    since: timeOf(text('since')),
    before: timeOf(text('before')),
    mark: text('mark'),
    includeImported: true,
  };
}

export function FilterBar({ params }: PageProps) {
  const { kinds = [] } = filterFromParams(params);
  const toggle = (kind: string) => KINDS.filter((other) => kinds.includes(other) !== (other === kind)).join();
  const cleared = Object.fromEntries(FILTER_PARAMS.map((name) => [name, undefined]));
  return (
    <search class="filter">
      {Object.entries(BOXES).map(([name, { label, hint }]) => (
        <Field key={name} label={label}>
          <ParamInput params={params} name={name} label={label} hint={hint} />
        </Field>
      ))}
      <div class="chips">
        {KINDS.map((kind) => (
          <Button key={kind} aria-pressed={kinds.includes(kind)} onClick={() => navigate({ kinds: toggle(kind) })}>
            {kind}
          </Button>
        ))}
        {isFiltered(params) && <a href={linkWith(cleared)}>Clear the filter</a>}
      </div>
    </search>
  );
}
