import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { AfterlogError } from '../../common/errors.js';
import type { ReportScope } from '../../report/gather.js';
import { reportAsHtml } from '../../report/html.js';
import { buildReport, type ReportOptions } from '../../report/report.js';
import { ApiError, callTool, saveFile } from '../api.js';
import { useAction } from '../queries.js';
import { Button, ErrorMessage } from '../ui/components.js';
import { type Pull, spanOf } from './bosses.js';

/** The same page as `afterlog report` writes. */
async function downloadReport(options: ReportOptions): Promise<void> {
  const report = await buildReport(callTool, options).catch((error) => {
    throw error instanceof AfterlogError ? new ApiError(400, error.message, error.code) : error;
  });
  const subject = options.night === undefined ? report.bosses[0]?.title : 'night';
  const words = ['report', subject, ...report.dates, options.anonymise && 'anonymised'].filter(Boolean).join(' ');
  const name = words.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, '-');
  saveFile(`${name}.html`, new Blob([reportAsHtml(report)], { type: 'text/html' }));
}

interface Props {
  /** Those that the page shows. */
  pulls: Pull[];
  night?: string;
  /** Controls to show before the buttons. */
  children: ComponentChildren;
}

export function ReportButtons({ pulls, night, children }: Props) {
  const [anonymise, setAnonymise] = useState(false);
  const { error, isBusy, run } = useAction();
  const save = (scope: ReportScope) => isBusy || run(downloadReport({ ...scope, anonymise }));
  const ofBoss = { ...(night && spanOf(pulls)), bossOfPull: pulls.at(-1)?.encounterId };
  return (
    <>
      <div class="actions" aria-busy={isBusy}>
        {children}
        <label>
          <input type="checkbox" checked={anonymise} onChange={() => setAnonymise(!anonymise)} /> Anonymise
        </label>
        {night && <Button onClick={() => save({ night })}>Download the whole night</Button>}
        <Button class="primary" disabled={pulls.length === 0} onClick={() => save(ofBoss)}>
          {isBusy ? 'Preparing…' : 'Download report'}
        </Button>
      </div>
      <ErrorMessage error={error} />
    </>
  );
}
