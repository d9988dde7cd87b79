import './progress.css';
import { useEffect } from 'preact/hooks';
import { difficultyOf } from '../../common/fight-labels.js';
import type { Progress } from '../../report/gather.js';
import { count, plural } from '../format.js';
import { useTool } from '../queries.js';
import { linkTo, linkWith, type PageProps } from '../route.js';
import { Badge, Empty, Pending, Warning } from '../ui/components.js';
import { BossView } from './boss-view.js';
import { addressOf, describeHp, findBoss, keyOf, REFRESH_MS } from './bosses.js';

function Boss({ boss, isCurrent }: { boss: Progress; isCurrent: boolean }) {
  const { zone, kills, pulls, best } = boss;
  return (
    <a class="item" href={linkTo('progress', addressOf(boss))} aria-current={isCurrent}>
      <strong>
        {boss.name} <small>{difficultyOf(boss)}</small>
      </strong>
      {kills > 0 ? (
        <Badge tone="good">{plural(kills, 'kill')}</Badge>
      ) : (
        <Badge tone="warn">
          {best.bossHpPercent === undefined ? 'No kill' : `Best ${describeHp(best.bossHpPercent)}`}
        </Badge>
      )}
      <small>{zone}</small>
      <small>{plural(pulls, 'pull')}</small>
    </a>
  );
}

export function ProgressPage({ params }: PageProps) {
  const { data, error } = useTool('combat_progress', { count: 1000 }, { everyMs: REFRESH_MS });
  const bosses: Progress[] = data?.bosses ?? [];
  const boss = findBoss(bosses, params);
  // Once the boss is in the address, a pull of another cannot take its place while it is being read.
  useEffect(() => {
    if (boss && !params.has('boss')) location.replace(linkWith(addressOf(boss)));
  }, [boss, params]);

  if (!data) return <Pending error={error} />;
  if (bosses.length === 0) {
    return (
      <Empty title="No boss pulls yet">
        <p>
          Once a pull of a boss has finished, this page shows how far you get from night to night, and what kills you.
          {data.otherFights && ' Trash, arena matches and running fights are only under Fights.'}
        </p>
        <a class="button primary" href={linkTo('sources')}>
          Import a log
        </a>
      </Empty>
    );
  }
  return (
    <div class="split">
      <nav class="card list titled bosses" aria-label="Bosses">
        {bosses.map((each) => (
          <Boss key={keyOf(each)} boss={each} isCurrent={each === boss} />
        ))}
        <Warning>
          {data.hasMore && `Only the latest ${count(bosses.length)} of ${count(data.bossCount)} bosses are listed.`}
        </Warning>
      </nav>
      {boss ? (
        <BossView key={keyOf(boss)} boss={boss} place={bosses.indexOf(boss)} params={params} />
      ) : (
        <Empty title="No pull of that boss is stored">
          <p>Its pulls may have expired, or the link may be for another recorder.</p>
        </Empty>
      )}
    </div>
  );
}
