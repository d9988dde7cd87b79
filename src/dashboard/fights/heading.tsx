import type { ComponentChildren } from 'preact';
import { formatElapsed } from '../../common/text.js';
import { dateAndTime, percent, plural } from '../format.js';
import { linkTo } from '../route.js';
import { Badge } from '../ui/components.js';
import { type Fight, isRunning } from './fight-data.js';
import { fightName, joined, outcomeOf, pullName } from './labels.js';

export const OUTCOME_TONES = { kill: 'good', wipe: 'bad', unknown: '' };

export const Outcome = ({ fight }: { fight: Fight }) => (
  <Badge tone={isRunning(fight) ? 'info' : OUTCOME_TONES[fight.outcome]}>{outcomeOf(fight)}</Badge>
);

function Copies({ fight: { source, alsoRecordedBy } }: { fight: Fight }) {
  if (!alsoRecordedBy) return null;
  return (
    <p class="copies">
      Recorded by {source}, and also by{' '}
      {alsoRecordedBy.map((copy, index) => (
        <span key={copy.id}>
          {index > 0 && ', '}
          <a href={linkTo('fights', { id: copy.id })}>
            {copy.source} ({plural(copy.eventCount, 'event')})
          </a>
        </span>
      ))}
    </p>
  );
}

export function Heading({ fight, children }: { fight: Fight; children?: ComponentChildren }) {
  const facts = joined(
    pullName(fight),
    fight.zone,
    dateAndTime(fight.startedAt),
    formatElapsed(fight.durationMs),
    ...(fight.bosses ?? [{ name: 'boss', hpPercent: fight.bossHpPercent }]).map(
      ({ name, hpPercent }) => hpPercent && `${name} at ${percent(hpPercent)}`,
    ),
    plural(fight.deaths, 'death'),
  );
  const isIncomplete = fight.partialStart || Boolean(fight.gaps || fight.droppedEvents || fight.deletedEvents);
  return (
    <header class="heading">
      <div>
        <h1>
          {fightName(fight)} <Outcome fight={fight} /> {isIncomplete && <Badge tone="warn">Partly recorded</Badge>}
        </h1>
        <p>{facts}</p>
        <Copies fight={fight} />
      </div>
      {children}
    </header>
  );
}
