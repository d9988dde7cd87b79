import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Filter } from '../../query/filter.js';
import { count } from '../format.js';
import { useTool } from '../queries.js';
import { go, linkWith, numberIn, type PageProps } from '../route.js';
import { FirstSteps } from '../sources/first-steps.js';
import { Badge, Card, Empty, Problem } from '../ui/parts.js';
import { EventList } from './event-list.js';
import { Feed } from './feed.js';
import { FilterBar, filterIn } from './filter.js';
import { Rates } from './rates.js';
import type { EventPage } from './rows.js';

const REPAINT_MS = 100;

function useFeed(filter: Filter): Feed {
  const [, setPaints] = useState(0);
  return useMemo(() => {
    let isDue = false;
    return new Feed(filter, () => {
      if (isDue) return;
      isDue = true;
      setTimeout(() => {
        isDue = false;
        setPaints((paints) => paints + 1);
      }, REPAINT_MS);
    });
  }, []);
}

function EventDetail({ id }: { id: number }) {
  const { data, error } = useTool<EventPage>('query_events', { id, includeImported: true });
  const event = data?.events[0];
  return (
    <Card
      title={`Event ${count(id)}`}
      actions={
        <a class="button" href={linkWith({ event: undefined })}>
          Close
        </a>
      }
    >
      <Problem error={error} />
      {event ? <pre class="json">{JSON.stringify(event, null, 2)}</pre> : data && <p class="note">It is not stored.</p>}
    </Card>
  );
}

function Events({ filter, selectedId }: { filter: Filter; selectedId?: number }) {
  const feed = useFeed(filter);
  const [isPaused, setPaused] = useState(false);
  const [isAway, setAway] = useState(false);
  const isFollowing = !isPaused && !isAway && (selectedId === undefined || !feed.isLoaded);
  // Holding cancels what is being read, so it must come before the list's own effects ask for more.
  useLayoutEffect(() => {
    if (isFollowing) void feed.follow();
    return () => feed.hold();
  }, [isFollowing]);

  function toggle() {
    setPaused(isFollowing);
    setAway(false);
    go({ event: undefined });
  }
  const isFiltered = Object.values(filter).some((part) => part !== undefined && part !== true);
  const actions = (
    <>
      <Badge tone={isFollowing ? 'good' : 'warn'}>{isFollowing ? 'Following' : 'Paused'}</Badge>
      <button type="button" onClick={toggle}>
        {isFollowing ? 'Pause' : 'Resume'}
      </button>
    </>
  );
  return (
    <Card title="Events" actions={actions}>
      <Problem error={feed.error} />
      {feed.rows.length > 0 && (
        <EventList feed={feed} selectedId={selectedId} isFollowing={isFollowing} onAway={setAway} />
      )}
      {feed.isLoaded &&
        feed.rows.length === 0 &&
        (isFiltered ? <Empty title="No event matches yet" /> : <FirstSteps />)}
    </Card>
  );
}

export function LivePage({ params }: PageProps) {
  const filter = filterIn(params);
  const selectedId = numberIn(params, 'event');
  return (
    <div class="live">
      <FilterBar params={params} />
      <Card title="Events a second">
        <Rates filter={filter} />
      </Card>
      <div class="panes">
        <Events key={JSON.stringify(filter)} filter={filter} selectedId={selectedId} />
        {selectedId !== undefined && <EventDetail id={selectedId} />}
      </div>
    </div>
  );
}
