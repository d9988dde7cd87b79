import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { KINDS } from '../../events/event.js';
import { preciseTime } from '../format.js';
import { linkWith, navigate } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { Button } from '../ui/components.js';
import type { Feed } from './feed.js';
import type { Row } from './rows.js';

const ROW_PX = 26;
const OVERSCAN_ROWS = 10;
const LOAD_AHEAD_ROWS = 60;

function EventRow({ row, index, isSelected }: { row: Row; index: number; isSelected: boolean }) {
  return (
    <a
      class={row.type === 'gap' ? 'event gap' : 'event'}
      style={{ top: `${index * ROW_PX}px`, height: `${ROW_PX}px` }}
      href={linkWith({ event: row.id })}
      aria-current={isSelected}
      // While events arrive, the row moves away between mouse down and mouse up.
      onMouseDown={({ button }) => button === 0 && navigate({ event: row.id })}
    >
      <time>{preciseTime(row.timestamp)}</time>
      <span class="source">{row.source}</span>
      <span>
        <i class="dot" style={{ background: colorAt(KINDS.indexOf(row.kind)) }} />
        {row.type}
      </span>
      <span>{row.text}</span>
    </a>
  );
}

interface Props {
  feed: Feed;
  selectedId?: number;
  isFollowing: boolean;
  onScrolled(isScrolled: boolean): void;
}

/** Only the rows in view are in the document. */
export function EventList({ feed, selectedId, isFollowing, onScrolled }: Props) {
  const box = useRef<HTMLDivElement>(null);
  // Includes the height of dropped rows, so that the position survives paging.
  const [scrolledPx, setScrolledPx] = useState(0);
  const topPx = isFollowing ? 0 : Math.max(0, scrolledPx - feed.dropped * ROW_PX);
  const first = Math.max(0, Math.floor(topPx / ROW_PX) - OVERSCAN_ROWS);
  const end = first + Math.ceil(innerHeight / ROW_PX) + 2 * OVERSCAN_ROWS;

  useLayoutEffect(() => box.current?.scrollTo({ top: topPx }), [feed.dropped, isFollowing]);

  useLayoutEffect(() => setScrolledPx((px) => (isFollowing ? 0 : px)), [feed.dropped, isFollowing]);

  function onScroll({ scrollTop }: HTMLElement) {
    setScrolledPx(scrollTop + feed.dropped * ROW_PX);
    onScrolled(scrollTop > 0 || (feed.dropped > 0 && !isFollowing));
  }

  useEffect(() => {
    if (isFollowing) return;
    if (topPx + innerHeight > (feed.rows.length - LOAD_AHEAD_ROWS) * ROW_PX) void feed.loadMore('older');
    else if (topPx < LOAD_AHEAD_ROWS * ROW_PX) void feed.loadMore('newer');
  }, [topPx, isFollowing, feed.rows]);

  return (
    <div class="events" ref={box} onScroll={(event) => onScroll(event.currentTarget)}>
      <div style={{ height: `${feed.rows.length * ROW_PX}px` }}>
        {feed.rows.slice(first, end).map((row, index) => (
          <EventRow key={row.id} row={row} index={first + index} isSelected={row.id === selectedId} />
        ))}
      </div>
      <p class="note">
        {feed.hasOlder && <Button onClick={() => feed.loadMore('older')}>Older events</Button>}
        {!feed.hasOlder && (feed.historyLost ? 'Earlier events have been removed.' : 'Nothing earlier.')}
      </p>
    </div>
  );
}
