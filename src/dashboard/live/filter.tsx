import { isKind, KINDS } from '../../events/event.js';
import type { Filter } from '../../query/filter.js';
import { navigate, splitList } from '../route.js';
import { Button } from '../ui/components.js';
import { ParamInput } from '../ui/inputs.js';

const FIELDS = {
  contains: 'Search text',
  types: 'Types',
  sources: 'Sources',
  subject: 'Subject',
  minLevel: 'Lowest level',
  where: 'amount > 500',
};

export function filterFromParams(params: URLSearchParams): Filter {
  const list = (name: string) => (params.has(name) ? splitList(params.get(name) ?? '') : undefined);
  return {
    kinds: list('kinds')?.filter(isKind),
    types: list('types'),
    sources: list('sources'),
    // A comma inside brackets or quotes belongs to its comparison, as in `job in (WHM, SCH)`.
    where: params.get('where')?.match(/(?:\([^)]*\)|\[[^\]]*\]|\{[^}]*\}|"[^"]*"|[^,])+/g) ?? undefined,
    minLevel: params.get('minLevel') ?? undefined,
    subject: params.get('subject') ?? undefined,
    contains: params.get('contains') ?? undefined,
    includeImported: true,
  };
}

export function FilterBar({ params }: { params: URLSearchParams }) {
  const { kinds = [] } = filterFromParams(params);
  const toggle = (kind: string) => KINDS.filter((other) => kinds.includes(other) !== (other === kind)).join();
  return (
    <search class="filter">
      {Object.entries(FIELDS).map(([name, hint]) => (
        <ParamInput key={name} params={params} name={name} hint={hint} />
      ))}
      <div class="chips">
        {KINDS.map((kind) => (
          <Button key={kind} aria-pressed={kinds.includes(kind)} onClick={() => navigate({ kinds: toggle(kind) })}>
            {kind}
          </Button>
        ))}
      </div>
    </search>
  );
}
