import { useEffect, useState } from 'preact/hooks';
import type { ImportOptions, ImportReport } from '../../recorder/sources/importer.js';

// Imports outlive the page that began them, and their results last as long as the browser's tab.

export interface Upload {
  name: string;
  bytes: number;
  sentBytes: number;
  /** Lost in a reload. */
  file?: File;
  report?: ImportReport;
  error?: { message: string };
}

export type UploadOptions = Omit<ImportOptions, 'name'>;

const STORAGE_KEY = 'imports';
const RESULTS_SAVED = 50;
const CUT_SHORT = { message: 'The import was cut short. What it had read is kept: import it again to store the rest.' };

const isRunning = ({ report, error }: Upload) => !report && !error;

const saved: Upload[] = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '[]');
/** Newest first. */
let uploads = saved.map((upload) => (isRunning(upload) ? { ...upload, error: CUT_SHORT } : upload));
let queue: Promise<unknown> = Promise.resolve();
const changes = new EventTarget();

addEventListener('beforeunload', (event) => uploads.some(isRunning) && event.preventDefault());

function publish(): void {
  changes.dispatchEvent(new Event('change'));
  const withoutFiles = uploads.slice(0, RESULTS_SAVED).map(({ file, ...upload }) => upload);
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(withoutFiles));
}

/** With XMLHttpRequest, since `fetch` does not report an upload's progress. */
function send(file: File, options: UploadOptions, onChange: (change: Partial<Upload>) => void): Promise<unknown> {
  const request = new XMLHttpRequest();
  const query = JSON.stringify({ ...options, name: file.name, modifiedAt: Math.max(0, file.lastModified) });
  request.open('POST', `/v1/owner/import?options=${encodeURIComponent(query)}`);
  request.setRequestHeader('content-type', 'application/octet-stream');
  request.responseType = 'json';
  request.upload.onprogress = ({ loaded }) => onChange({ sentBytes: loaded });
  request.onload = () =>
    onChange(request.status === 200 ? { report: request.response } : { error: request.response?.error ?? CUT_SHORT });
  request.onerror = () => {
    const causes = 'the recorder does not answer, or this is a folder or a file that has changed since it was chosen';
    onChange({ error: { message: `It could not be sent: ${causes}. Choose it again to store the rest.` } });
  };
  request.send(file);
  return new Promise((resolve) => request.addEventListener('loadend', resolve));
}

/** Files are sent one at a time, in order. */
export function importFiles(files: File[], options: UploadOptions): void {
  for (const file of files) {
    const upload: Upload = { name: file.name, bytes: file.size, sentBytes: 0, file };
    uploads = [upload, ...uploads];
    queue = queue.then(() =>
      send(file, options, (change) => {
        Object.assign(upload, change);
        publish();
      }),
    );
  }
  publish();
}

export function clearResults(): void {
  uploads = uploads.filter(isRunning);
  publish();
}

export function useUploads(): Upload[] {
  const [, setChanges] = useState(0);
  useEffect(() => {
    const redraw = () => setChanges((count) => count + 1);
    changes.addEventListener('change', redraw);
    redraw();
    return () => changes.removeEventListener('change', redraw);
  }, []);
  return uploads;
}
