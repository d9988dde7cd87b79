import './fights.css';
import { useEffect, useState } from 'preact/hooks';
import { callOwner } from '../api.js';
import { useQuery, useTool } from '../queries.js';
import { linkTo, linkWith, type PageProps } from '../route.js';
import { Empty, ErrorMessage, Pending } from '../ui/components.js';
import { isRunning, REFRESH_MS } from './fight-data.js';
import { FightView } from './fight-view.js';
import { PAGE_FIGHTS, PullList } from './pull-list.js';

const POLLED = { everyMs: REFRESH_MS };

/** By id, since the list has only a page of fights, and one recording of each. */
const useFight = (id: string | null) =>
  useQuery(`fight ${id}`, async (signal) => (id ? callOwner('fight', { id }, signal) : undefined), POLLED);

export function FightsPage({ params }: PageProps) {
  const [offset, setOffset] = useState(0);
  const list = useTool('combat_recording_list', { count: PAGE_FIGHTS, offset }, { ...POLLED, subject: 'fights' });
  const [chosen, versus] = [useFight(params.get('id')), useFight(params.get('versus'))];
  const listed = list.data?.encounters ?? [];
  const defaultId = params.get('id') ? undefined : (listed.find((fight) => !isRunning(fight)) ?? listed[0])?.id;
  // Once the fight is in the address, a new pull cannot take its place while it is being read.
  useEffect(() => {
    if (defaultId) location.replace(linkWith({ id: defaultId }));
  }, [defaultId, params]);
  // An old fight brings its page of the list, and so its neighbours to compare with.
  useEffect(() => {
    const place = chosen.data?.place ?? -1;
    const isOffPage = place < offset || place >= offset + PAGE_FIGHTS;
    if (place >= 0 && isOffPage) setOffset(place - (place % PAGE_FIGHTS));
  }, [chosen.data?.id]);

  if (!list.data) return <Pending error={list.error} />;
  if (list.data.matched === 0) {
    return (
      <Empty title="No fights yet">
        <p>Each pull appears here as it is recorded. To look at past ones, import an ACT or WoW combat log.</p>
        <a class="button primary" href={linkTo('sources')}>
          Import a log
        </a>
      </Empty>
    );
  }
  const [fight, other] = [chosen.data, versus.data];
  const isGone = chosen.error?.code === 'not_found';
  const otherError =
    versus.error?.code === 'not_found' ? { message: 'The fight to compare with is not stored.' } : versus.error;
  function reload() {
    list.reload();
    chosen.reload();
  }
  return (
    <div class="split list-last">
      <div class="stack">
        {fight && <ErrorMessage error={otherError} />}
        {fight && (
          <FightView key={fight.id} fight={fight} other={other} listed={listed} params={params} onChanged={reload} />
        )}
        {!fight && !isGone && <Pending error={chosen.error} />}
        {isGone && (
          <Empty title="That fight is not stored">
            <p>It may have expired or been deleted, or the link may be for another recorder. Pin a fight to keep it.</p>
          </Empty>
        )}
      </div>
      <PullList
        fights={listed}
        currentIds={[fight?.id, other?.id]}
        offset={offset}
        total={list.data.matched}
        onOffset={setOffset}
      />
    </div>
  );
}
