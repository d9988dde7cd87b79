import './explore.css';
import { FilterBar, filterFromParams, filterParams } from '../live/filter.js';
import { linkTo, type PageProps } from '../route.js';
import { FieldView } from './field-view.js';
import { Patterns } from './patterns.js';
import { SqlView } from './sql-view.js';

const VIEWS = [
  { name: 'field', title: 'A field over time', View: FieldView },
  { name: 'patterns', title: 'Log patterns', View: Patterns },
  { name: 'sql', title: 'SQL', View: SqlView },
] as const;

export function ExplorePage({ params }: PageProps) {
  const current = VIEWS.find(({ name }) => name === params.get('view')) ?? VIEWS[0];
  return (
    <div class="stack explore">
      <nav class="tabs" aria-label="Views">
        {VIEWS.map(({ name, title }) => (
          <a
            key={name}
            href={linkTo('explore', { view: name, ...filterParams(params) })}
            aria-current={name === current.name}
          >
            {title}
          </a>
        ))}
      </nav>
      <FilterBar params={params} />
      <current.View params={params} filter={filterFromParams(params)} />
    </div>
  );
}
