import { useState } from 'preact/hooks';
import type { ImportReport } from '../../recorder/sources/importer.js';
import { count, plural, size } from '../format.js';
import { linkTo } from '../route.js';
import { Card } from '../ui/components.js';

interface Upload {
  file: File;
  sentBytes: number;
  report?: ImportReport;
  error?: { message: string };
}

/** With XMLHttpRequest, since `fetch` does not report an upload's progress. */
function upload(file: File, onChange: (change: Partial<Upload>) => void): Promise<unknown> {
  const request = new XMLHttpRequest();
  const options = JSON.stringify({ name: file.name, modifiedAt: Math.max(0, file.lastModified) });
  request.open('POST', `/v1/owner/import?options=${encodeURIComponent(options)}`);
  request.setRequestHeader('content-type', 'application/octet-stream');
  request.responseType = 'json';
  request.upload.onprogress = ({ loaded }) => onChange({ sentBytes: loaded });
  request.onload = () => onChange(request.status === 200 ? { report: request.response } : request.response);
  request.onerror = () =>
    onChange({ error: { message: 'The file could not be sent. Import it again to store the rest.' } });
  request.send(file);
  return new Promise((resolve) => request.addEventListener('loadend', resolve));
}

function Report({ format, events, skipped, encounters, captures, notes, problems }: ImportReport) {
  return (
    <>
      <p>
        {plural(events, 'event')} read as {format}
        {skipped > 0 && `, ${count(skipped)} skipped`}.{' '}
        {encounters.length > 0 && (
          <a href={linkTo('fights', { id: encounters[0] })}>See {plural(encounters.length, 'fight')}</a>
        )}{' '}
        {captures.length > 0 && <a href={linkTo('packets', { capture: captures[0] })}>See the capture</a>}
      </p>
      {[...notes, ...problems].map((remark) => (
        <p key={remark}>
          <small>{remark}</small>
        </p>
      ))}
    </>
  );
}

export function Importer({ onImported }: { onImported(): void }) {
  const [uploads, setUploads] = useState<Upload[]>([]);
  const [isOver, setOver] = useState(false);

  async function importAll(files: File[]) {
    setUploads((earlier) => [...earlier, ...files.map((file) => ({ file, sentBytes: 0 }))]);
    for (const file of files) {
      await upload(file, (change) =>
        setUploads((all) => all.map((one) => (one.file === file ? { ...one, ...change } : one))),
      );
      onImported();
    }
  }
  function drag(event: DragEvent) {
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') void importAll([...(event.dataTransfer?.files ?? [])]);
  }
  function choose(input: HTMLInputElement) {
    void importAll([...(input.files ?? [])]);
    input.value = '';
  }

  return (
    <Card title="Import">
      <label class={isOver ? 'drop over' : 'drop'} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <input type="file" multiple onChange={(event) => choose(event.currentTarget)} />
        <strong>Drop files here, or choose some</strong>
        <small>ACT and WoW logs, packet captures, exported fights, NDJSON</small>
      </label>
      <ul class="uploads" aria-live="polite">
        {uploads.map(({ file, sentBytes, report, error }, index) => (
          <li key={index}>
            <strong>{file.name}</strong> <small>{size(file.size)}</small>
            {!report && !error && <progress aria-label={file.name} max={file.size} value={sentBytes} />}
            {report && <Report {...report} />}
            {error && <p class="bad">{error.message}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
