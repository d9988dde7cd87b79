import './live.css';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Filter } from '../../query/filter.js';
import { count } from '../format.js';
import { useTool } from '../queries.js';
import { navigate, numberParam, type PageProps } from '../route.js';
import { FirstSteps } from '../sources/first-steps.js';
import { Badge, Button, Card, Empty, ErrorMessage, LinkButton } from '../ui/components.js';
import { EventList } from './event-list.js';
import { Feed } from './feed.js';
import { FilterBar, filterFromParams } from './filter.js';
import { Rates } from './rates.js';

const REPAINT_MS = 100;

function useFeed(filter: Filter): Feed {
  const [, setPaints] = useState(0);
  return useMemo(() => {
    let isScheduled = false;
    return new Feed(filter, () => {
      if (isScheduled) return;
      isScheduled = true;
      setTimeout(() => {
        isScheduled = false;
        setPaints((paints) => paints + 1);
      }, REPAINT_MS);
    });
  }, []);
}

function EventDetail({ id }: { id: number }) {
  const { data, error } = useTool('query_events', { id, includeImported: true });
  const event = data?.events[0];
  return (
    <Card title={`Event ${count(id)}`} actions={<LinkButton changes={{ event: undefined }}>Close</LinkButton>}>
      <ErrorMessage error={error} />
      {event ? <pre class="json">{JSON.stringify(event, null, 2)}</pre> : data && <p class="note">It is not stored.</p>}
    </Card>
  );
}

function Events({ filter, selectedId }: { filter: Filter; selectedId?: number }) {
  const feed = useFeed(filter);
  const [isPaused, setPaused] = useState(false);
  const [isScrolled, setScrolled] = useState(false);
  const isFollowing = !isPaused && !isScrolled && (selectedId === undefined || !feed.isLoaded);
  // A layout effect, because pausing cancels requests and so must run before the list's effects make new ones.
  useLayoutEffect(() => {
    if (isFollowing) void feed.follow();
    return () => feed.pause();
  }, [isFollowing]);

  function toggle() {
    setPaused(isFollowing);
    setScrolled(false);
    navigate({ event: undefined });
  }
  const isFiltered = Object.values(filter).some((value) => value !== undefined && value !== true);
  const actions = (
    <>
      <Badge tone={isFollowing ? 'good' : 'warn'}>{isFollowing ? 'Following' : 'Paused'}</Badge>
      <Button onClick={toggle}>{isFollowing ? 'Pause' : 'Resume'}</Button>
    </>
  );
  return (
    <Card title="Events" actions={actions}>
      <ErrorMessage error={feed.error} />
      {feed.rows.length > 0 && (
        <EventList feed={feed} selectedId={selectedId} isFollowing={isFollowing} onScrolled={setScrolled} />
      )}
      {feed.isLoaded &&
        feed.rows.length === 0 &&
        (isFiltered ? <Empty title="No event matches yet" /> : <FirstSteps />)}
    </Card>
  );
}

export function LivePage({ params }: PageProps) {
  const filter = filterFromParams(params);
  const selectedId = numberParam(params, 'event');
  return (
    <div class="live">
      <FilterBar params={params} />
      <Card title="Events per second">
        <Rates filter={filter} />
      </Card>
      <div class="panes">
        <Events key={JSON.stringify(filter)} filter={filter} selectedId={selectedId} />
        {selectedId !== undefined && <EventDetail id={selectedId} />}
      </div>
    </div>
  );
}
