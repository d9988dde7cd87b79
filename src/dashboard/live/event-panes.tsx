import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { linkTo, navigate, numberParam, type PageProps } from '../route.js';
import { Badge, Button, Card, Empty, ErrorMessage, Warning } from '../ui/components.js';
import { EventDetail } from './event-detail.js';
import { EventList } from './event-list.js';
import { Feed, type FeedSource } from './feed.js';

const REPAINT_MS = 100;

interface Props extends FeedSource {
  title: string;
  /** Shown if nothing has ever matched. */
  whenEmpty?: ComponentChildren;
}

function useFeed(source: FeedSource): Feed {
  const [, setPaints] = useState(0);
  return useMemo(() => {
    let isScheduled = false;
    return new Feed(source, () => {
      if (isScheduled) return;
      isScheduled = true;
      setTimeout(() => {
        isScheduled = false;
        setPaints((paints) => paints + 1);
      }, REPAINT_MS);
    });
  }, []);
}

function Events({ title, filter, keeps, whenEmpty, selectedId }: Props & { selectedId?: number }) {
  const feed = useFeed({ filter, keeps });
  const [isPaused, setPaused] = useState(false);
  const [isScrolled, setScrolled] = useState(false);
  const isFollowing = !feed.isLoaded || (!isPaused && !isScrolled && selectedId === undefined);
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
  const actions = (
    <>
      <Badge tone={isFollowing ? 'good' : 'warn'}>{isFollowing ? 'Following' : 'Paused'}</Badge>
      <Button onClick={toggle}>{isFollowing ? 'Pause' : 'Resume'}</Button>
    </>
  );
  const noMatch = (
    <Empty title={feed.historyLost ? 'No stored event matches' : 'No event matches yet'}>
      <p>{feed.note}</p>
    </Empty>
  );
  return (
    <Card title={title} actions={actions}>
      <ErrorMessage error={feed.error} />
      {feed.historyLost && (
        <Warning>
          Some events that may have matched have been removed, by a deletion or by the{' '}
          <a href={linkTo('sources')}>limits on storage</a>.
        </Warning>
      )}
      {feed.rows.length > 0 && (
        <EventList feed={feed} selectedId={selectedId} isFollowing={isFollowing} onScrolled={setScrolled} />
      )}
      {feed.isLoaded && feed.rows.length === 0 && ((!feed.historyLost && whenEmpty) || noMatch)}
    </Card>
  );
}

/** The events that match, beside the one that is chosen. */
export function EventPanes({ params, ...props }: Props & PageProps) {
  const selectedId = numberParam(params, 'event');
  return (
    <div class="panes">
      <Events key={JSON.stringify(props.filter)} {...props} selectedId={selectedId} />
      {selectedId !== undefined && <EventDetail id={selectedId} />}
    </div>
  );
}
