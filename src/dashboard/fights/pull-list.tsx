import { useEffect, useRef } from 'preact/hooks';
import { groupBy } from '../../common/collections.js';
import { difficultyOf, hpLeftOf } from '../../common/fight-labels.js';
import { formatElapsed } from '../../common/text.js';
import { count, dateOnly, percent, plural, timeOfDay } from '../format.js';
import { linkTo } from '../route.js';
import { Button } from '../ui/components.js';
import type { Fight } from './fight-data.js';
import { Outcome } from './heading.js';
import { fightName, joined, pullName } from './labels.js';

export const PAGE_FIGHTS = 200;

function Pull({ fight, isCurrent }: { fight: Fight; isCurrent: boolean }) {
  const hpLeft = hpLeftOf(fight);
  return (
    <a class="item" href={linkTo('fights', { id: fight.id })} aria-current={isCurrent}>
      <strong>
        {fight.pinned && <span title="Pinned">★ </span>}
        {fight.name ?? fightName(fight)} <small>{fight.name && difficultyOf(fight)}</small>
      </strong>
      <Outcome fight={fight} />
      <small>{joined(pullName(fight), timeOfDay(fight.startedAt), formatElapsed(fight.durationMs))}</small>
      <small>{hpLeft ? `${percent(hpLeft)} left` : plural(fight.deaths, 'death')}</small>
    </a>
  );
}

interface Props {
  fights: Fight[];
  currentIds: (string | undefined)[];
  offset: number;
  total: number;
  onOffset(offset: number): void;
}

export function PullList({ fights, currentIds, offset, total, onOffset }: Props) {
  const isCurrent = (fight: Fight) =>
    [fight, ...(fight.alsoRecordedBy ?? [])].some(({ id }) => currentIds.includes(id));
  const list = useRef<HTMLElement>(null);
  const [chosen] = currentIds;
  const isListed = fights.some(({ id }) => id === chosen);
  useEffect(() => {
    list.current?.querySelector(`a[href$="${chosen}"]`)?.scrollIntoView({ block: 'nearest' });
  }, [chosen, isListed]);
  const end = offset + fights.length;
  return (
    <nav class="card list titled" aria-label="Pulls" ref={list}>
      {total > fights.length && (
        <header>
          <small>
            {count(offset + 1)}–{count(end)} of {count(total)}
          </small>
          <Button disabled={offset === 0} onClick={() => onOffset(Math.max(0, offset - PAGE_FIGHTS))}>
            Newer
          </Button>
          <Button disabled={end >= total} onClick={() => onOffset(end)}>
            Older
          </Button>
        </header>
      )}
      {[...groupBy(fights, ({ zone, startedAt }) => joined(dateOnly(startedAt), zone))].map(([title, pulls]) => (
        <section key={title}>
          <h3>{title}</h3>
          {pulls.map((pull) => (
            <Pull key={pull.id} fight={pull} isCurrent={isCurrent(pull)} />
          ))}
        </section>
      ))}
    </nav>
  );
}
