import { count } from '../format.js';
import { navigate, splitList } from '../route.js';
import { Button } from '../ui/components.js';

const PAGE_ROWS = 100;

/** `pages` has the cursor of each page up to this one, for going back. */
const cursorsOf = (params: URLSearchParams) => splitList(params.get('pages') ?? '');

export const pageArgs = (params: URLSearchParams) => ({ afterId: cursorsOf(params).at(-1), count: PAGE_ROWS });

interface Props {
  params: URLSearchParams;
  page?: { count: number; hasMore: boolean; lastId: number };
  /** Of all pages, if that is known. */
  total?: number;
}

export function Pager({ params, page, total }: Props) {
  const cursors = cursorsOf(params);
  const before = cursors.length * PAGE_ROWS;
  const last = before + (page?.count ?? 0);
  const all = page?.hasMore ? total : last;
  return (
    <>
      {last > before && (
        <small>{`${count(before + 1)}–${count(last)}${all === undefined ? ', and more' : ` of ${count(all)}`}`}</small>
      )}
      <Button disabled={cursors.length === 0} onClick={() => navigate({ pages: cursors.slice(0, -1).join() })}>
        Earlier
      </Button>
      <Button disabled={!page?.hasMore} onClick={() => navigate({ pages: [...cursors, page?.lastId].join() })}>
        Later
      </Button>
    </>
  );
}
