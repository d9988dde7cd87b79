import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/components.css';
import { render } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ResultOf } from '../tools/owner-actions.js';
import { ExplorePage } from './explore/explore-page.js';
import { FightsPage } from './fights/fights-page.js';
import icon from './icon.svg';
import { LivePage } from './live/live-page.js';
import { PacketsPage } from './packets/packets-page.js';
import { Approvals } from './permissions/approvals.js';
import { PermissionsPage } from './permissions/permissions-page.js';
import { ProgressPage } from './progress/progress-page.js';
import { IsTroubled, useOwner } from './queries.js';
import { linkTo, useRoute } from './route.js';
import { SourcesPage } from './sources/sources-page.js';
import { Empty, ErrorMessage, Warning } from './ui/components.js';

const PAGES = [
  { path: 'live', title: 'Live', Page: LivePage },
  { path: 'explore', title: 'Explore', Page: ExplorePage },
  { path: 'fights', title: 'Fights', Page: FightsPage },
  { path: 'progress', title: 'Progress', Page: ProgressPage },
  { path: 'packets', title: 'Packets', Page: PacketsPage },
  { path: 'sources', title: 'Sources', Page: SourcesPage },
  { path: 'permissions', title: 'Permissions', Page: PermissionsPage },
] as const;

const OFFLINE = 'The recorder does not answer. What you see may be out of date, and nothing can be changed.';

function SettingsNotices({ settingsFile, settingsProblem, awaitingRestart }: ResultOf<'attention'>) {
  return (
    <section aria-label="Settings">
      <ErrorMessage error={settingsProblem ? { message: settingsProblem } : undefined} />
      <Warning>
        {awaitingRestart.length > 0 &&
          `Restart the recorder to apply the change of ${awaitingRestart.join(', ')} in ${settingsFile}.`}
      </Warning>
    </section>
  );
}

function Locked() {
  return (
    <Empty title="This dashboard is for the recorder's owner">
      <p>To get in, follow the link that the recorder printed when it started, or run this where it runs:</p>
      <pre>afterlog open</pre>
      <p>
        If it was started with <code>--data</code>, add the same here.
      </p>
    </Empty>
  );
}

function App() {
  const { page, params } = useRoute();
  const { data, error, isOffline, reload } = useOwner('attention', {}, { everyMs: 1000 });
  const current = PAGES.find(({ path }) => path === page) ?? PAGES[0];
  const waiting = isOffline ? [] : (data?.approvals ?? []);
  const isLocked = error?.status === 401 || error?.status === 403;
  useEffect(() => {
    document.title = `${waiting.length > 0 ? `(${waiting.length}) ` : ''}${current.title} · Afterlog`;
  }, [current, waiting.length]);

  return (
    <IsTroubled.Provider value={Boolean(isOffline || data?.settingsProblem)}>
      <header class="top">
        <span class="brand">
          <img src={icon} alt="" />
          <span>Afterlog</span>
        </span>
        <nav aria-label="Pages">
          {data &&
            PAGES.map(({ path, title }) => (
              <a key={path} href={linkTo(path)} aria-current={path === current.path ? 'page' : undefined}>
                {title}
              </a>
            ))}
        </nav>
        {(data || error) && !isLocked && (
          <span role="status" class={`state ${isOffline ? 'bad' : 'good'}`}>
            <span>{isOffline ? 'Reconnecting' : 'Connected'}</span>
          </span>
        )}
      </header>
      <Approvals waiting={waiting} onAnswered={reload} />
      {isOffline ? <ErrorMessage error={{ message: OFFLINE }} /> : data && <SettingsNotices {...data} />}
      <main>{isLocked ? <Locked /> : data && <current.Page params={params} />}</main>
    </IsTroubled.Provider>
  );
}

render(<App />, document.getElementById('app') ?? document.body);
