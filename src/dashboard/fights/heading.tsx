import type { ComponentChildren } from 'preact';
import { formatElapsed } from '../../common/text.js';
import { dateAndTime, percent, plural } from '../format.js';
import { Badge } from '../ui/components.js';
import { type Fight, titleOf } from './fight-data.js';

const OUTCOMES = { kill: ['good', 'Kill'], wipe: ['bad', 'Wipe'], unknown: ['', 'Ended'] } as const;

export function Outcome({ fight }: { fight: Fight }) {
  const [tone, text] = fight.endedAt === undefined ? ['info', 'Running'] : OUTCOMES[fight.outcome];
  return <Badge tone={tone}>{text}</Badge>;
}

export function Heading({ fight, children }: { fight: Fight; children?: ComponentChildren }) {
  const facts = [
    fight.zone,
    dateAndTime(fight.startedAt),
    formatElapsed(fight.durationMs),
    ...(fight.bosses ?? [{ name: 'boss', hpPercent: fight.bossHpPercent }]).map(
      ({ name, hpPercent }) => hpPercent && `${name} at ${percent(hpPercent)}`,
    ),
    plural(fight.deaths, 'death'),
  ];
  const isIncomplete = fight.partialStart || Boolean(fight.gaps) || fight.droppedEvents > 0;
  return (
    <header class="heading">
      <div>
        <h1>
          {titleOf(fight)} <Outcome fight={fight} /> {isIncomplete && <Badge tone="warn">Partly recorded</Badge>}
        </h1>
        <p>{facts.filter(Boolean).join(' · ')}</p>
      </div>
      {children}
    </header>
  );
}
