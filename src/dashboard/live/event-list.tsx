import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { KINDS } from '../../events/event.js';
import { count, preciseDateAndTime } from '../format.js';
import { linkWith, navigate } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { Button } from '../ui/components.js';
import { type Feed, MAX_ROWS } from './feed.js';
import type { Row } from './rows.js';

const ROW_PX = 26;
const OVERSCAN_ROWS = 20;
const LOAD_AHEAD_ROWS = 200;
const ARROW_STEPS = new Map([
  ['ArrowDown', 1],
  ['ArrowUp', -1],
]);

function EventRow({ row, index, isSelected }: { row: Row; index: number; isSelected: boolean }) {
  return (
    <a
      class={row.type === 'gap' ? 'event gap' : 'event'}
      data-level={row.level}
      style={{ top: `${index * ROW_PX}px`, height: `${ROW_PX}px` }}
      href={linkWith({ event: row.id })}
      aria-current={isSelected}
      tabIndex={-1}
      // While events arrive, the row moves away between mouse down and mouse up.
      onMouseDown={({ button }) => button === 0 && navigate({ event: row.id })}
    >
      <time>{preciseDateAndTime(row.timestamp)}</time>
      <span class="source">{row.source}</span>
      <span>
        <i class="dot" style={{ background: colorAt(KINDS.indexOf(row.kind)) }} />
        {row.type} {row.level}
      </span>
      <span>{row.text}</span>
    </a>
  );
}

function End({ feed, onOlder }: { feed: Feed; onOlder(): void }) {
  if (!feed.hasOlder) return feed.historyLost ? 'Earlier events have been removed.' : 'Nothing earlier.';
  if (feed.rows.length < MAX_ROWS) return <Button onClick={onOlder}>Older events</Button>;
  return `The list holds ${count(MAX_ROWS)} rows. To go further back, set “Before” in the filter.`;
}

interface Props {
  feed: Feed;
  selectedId?: number;
  isFollowing: boolean;
  onScrolled(isScrolled: boolean): void;
}

/** Only the rows in view are in the document. So the list holds the focus, which a row would take away with it. */
export function EventList({ feed, selectedId, isFollowing, onScrolled }: Props) {
  const box = useRef<HTMLElement>(null);
  const [topPx, setTopPx] = useState(0);
  const first = Math.max(0, Math.floor(topPx / ROW_PX) - OVERSCAN_ROWS);
  const end = first + Math.ceil(innerHeight / ROW_PX) + 2 * OVERSCAN_ROWS;

  useLayoutEffect(() => {
    if (isFollowing) box.current?.scrollTo({ top: 0 });
  }, [isFollowing]);

  useEffect(() => {
    if (!isFollowing && end + LOAD_AHEAD_ROWS > feed.rows.length) void feed.loadOlder();
  }, [topPx, isFollowing, feed.rows]);

  function onScroll({ scrollTop }: HTMLElement) {
    setTopPx(scrollTop);
    onScrolled(scrollTop > 0);
  }

  function chooseByKey(event: KeyboardEvent, list: HTMLElement) {
    const step = ARROW_STEPS.get(event.key);
    if (step === undefined) return;
    event.preventDefault();
    const [top, bottom] = [list.scrollTop / ROW_PX, (list.scrollTop + list.clientHeight) / ROW_PX];
    const current = feed.rows.findIndex(({ id }) => id === selectedId);
    const index = current >= Math.floor(top) && current < bottom ? current + step : Math.ceil(top);
    const row = feed.rows[index];
    if (!row) return;
    location.replace(linkWith({ event: row.id }));
    list.scrollBy({ top: (Math.min(0, index - top) + Math.max(0, index + 1 - bottom)) * ROW_PX });
  }

  return (
    <section
      class="events"
      aria-label="List of events"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and its rows are chosen with the arrow keys.
      tabIndex={0}
      ref={box}
      onScroll={(event) => onScroll(event.currentTarget)}
      onKeyDown={(event) => chooseByKey(event, event.currentTarget)}
      onFocusIn={({ target, currentTarget }) => target instanceof HTMLAnchorElement && currentTarget.focus()}
    >
      <div style={{ height: `${feed.rows.length * ROW_PX}px` }}>
        {feed.rows.slice(first, end).map((row, index) => (
          <EventRow key={row.id} row={row} index={first + index} isSelected={row.id === selectedId} />
        ))}
      </div>
      <p class="note">
        <End feed={feed} onOlder={() => feed.loadOlder()} />
      </p>
    </section>
  );
}
