import './fights.css';
import { useState } from 'preact/hooks';
import { groupBy } from '../../common/collections.js';
import { hpLeftOf } from '../../common/fight-labels.js';
import { formatElapsed } from '../../common/text.js';
import { dateAndTime, percent, plural } from '../format.js';
import { useTool } from '../queries.js';
import { linkTo, type PageProps } from '../route.js';
import { Button, Empty, ErrorMessage } from '../ui/components.js';
import { Comparison } from './comparison.js';
import { type Fight, titleOf } from './fight-data.js';
import { FightView } from './fight-view.js';
import { Outcome } from './heading.js';

const PAGE_FIGHTS = 200;

function Pull({ fight, isCurrent }: { fight: Fight; isCurrent: boolean }) {
  const hpLeft = hpLeftOf(fight);
  return (
    <a class="item" href={linkTo('fights', { id: fight.id })} aria-current={isCurrent}>
      <strong>
        {fight.pinned && <span title="Pinned">★ </span>}
        {titleOf(fight)}
      </strong>
      <Outcome fight={fight} />
      <small>
        {dateAndTime(fight.startedAt)} · {formatElapsed(fight.durationMs)}
      </small>
      <small>{hpLeft ? `${percent(hpLeft)} left` : plural(fight.deaths, 'death')}</small>
    </a>
  );
}

export function FightsPage({ params }: PageProps) {
  const [count, setCount] = useState(PAGE_FIGHTS);
  const { data, error, reload } = useTool('combat_recording_list', { count }, { everyMs: 3000 });
  if (!data) return <ErrorMessage error={error} />;
  const fights = data.encounters;
  if (fights.length === 0) {
    return (
      <Empty title="No fights yet">
        <p>Each pull appears here as it is recorded. To look at past ones, import an ACT or WoW combat log.</p>
        <a class="button primary" href={linkTo('sources')}>
          Import a log
        </a>
      </Empty>
    );
  }
  const fightFrom = (param: string) => fights.find(({ id }) => id === params.get(param));
  const fight = params.has('id') ? fightFrom('id') : (fights.find(({ endedAt }) => endedAt !== undefined) ?? fights[0]);
  const other = fightFrom('versus');
  return (
    <div class="split">
      <nav class="card list" aria-label="Pulls">
        {[...groupBy(fights, ({ zone }) => zone ?? 'Unknown zone')].map(([zone, pulls]) => (
          <section key={zone}>
            <h3>{zone}</h3>
            {pulls.map((pull) => (
              <Pull key={pull.id} fight={pull} isCurrent={pull === fight || pull === other} />
            ))}
          </section>
        ))}
        {data.hasMore && (
          <p class="note">
            <Button onClick={() => setCount(count + PAGE_FIGHTS)}>Older fights</Button>
          </p>
        )}
      </nav>
      {!fight && (
        <Empty title="That fight is not in this list">
          <p>It may be older, or have been removed.</p>
        </Empty>
      )}
      {fight && other && <Comparison key={fight.id + other.id} pair={[fight, other]} params={params} />}
      {fight && !other && <FightView key={fight.id} fight={fight} fights={fights} params={params} onChanged={reload} />}
    </div>
  );
}
