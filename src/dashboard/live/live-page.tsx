import './live.css';
import type { PageProps } from '../route.js';
import { FirstSteps } from '../sources/first-steps.js';
import { Card } from '../ui/components.js';
import { EventPanes } from './event-panes.js';
import { FilterBar, filterFromParams, isFiltered } from './filter.js';
import { Rates } from './rates.js';

export function LivePage({ params }: PageProps) {
  const filter = filterFromParams(params);
  return (
    <div class="live">
      <FilterBar params={params} />
      <Card title="Events per second, as they arrive">
        <Rates filter={filter} />
      </Card>
      <EventPanes title="Events" filter={filter} params={params} whenEmpty={!isFiltered(params) && <FirstSteps />} />
    </div>
  );
}
