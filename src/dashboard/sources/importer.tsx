import { useRef, useState } from 'preact/hooks';
import type { ImportReport } from '../../recorder/sources/importer.js';
import { count, plural, size } from '../format.js';
import { asListItem, linkTo } from '../route.js';
import { Button, Card, ConfirmButton } from '../ui/components.js';
import { valuesOf } from '../ui/inputs.js';
import { LogFields, withLogOptions } from './log-fields.js';
import { clearResults, importFiles, type Upload, useUploads } from './uploads.js';

function Report({ fileName, report }: { fileName: string; report: ImportReport }) {
  const { format, source, events, skipped, encounters, captures, notes, problems } = report;
  const unlisted = skipped - problems.length;
  return (
    <>
      <p>
        {plural(events, 'event')} read as {format}
        {events > 0 && source && source !== fileName && ` into the source “${source}”`}
        {skipped > 0 && `, ${count(skipped)} skipped`}.
      </p>
      <p class="actions">
        {events > 0 && source && <a href={linkTo('live', { sources: asListItem(source) })}>See the events</a>}
        {encounters.length > 0 && (
          <a href={linkTo('fights', { id: encounters[0] })}>See {plural(encounters.length, 'fight')}</a>
        )}
        {captures.length > 0 && <a href={linkTo('packets', { capture: captures[0] })}>See the capture</a>}
      </p>
      {[...notes, ...problems, ...(unlisted > 0 ? [`${count(unlisted)} more were skipped.`] : [])].map((remark) => (
        <p key={remark}>
          <small>{remark}</small>
        </p>
      ))}
    </>
  );
}

function UploadRow({ upload, onAgain }: { upload: Upload; onAgain(file: File): void }) {
  const { name, bytes, sentBytes, file, report, error } = upload;
  return (
    <li>
      <strong>{name}</strong> <small>{size(bytes)}</small>
      {!report && !error && <progress aria-label={name} max={bytes} value={sentBytes} />}
      {report && <Report fileName={name} report={report} />}
      {error && <p class="bad">{error.message}</p>}
      {file && (report || error) && (
        <ConfirmButton
          question={`Store all of ${name} again, with the options above? What it gave before stays too, until you delete it in the list of sources.`}
          onConfirm={() => onAgain(file)}
        >
          Import again
        </ConfirmButton>
      )}
    </li>
  );
}

export function Importer({ formats }: { formats: string[] }) {
  const uploads = useUploads();
  const form = useRef<HTMLFormElement>(null);
  const [isOver, setOver] = useState(false);

  function start(files: File[], isAgain = false) {
    const { again, ...values } = form.current ? valuesOf(form.current) : {};
    importFiles(files, { ...withLogOptions(values), again: isAgain || again !== undefined });
  }
  function drag(event: DragEvent) {
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') start([...(event.dataTransfer?.files ?? [])]);
  }
  function choose(input: HTMLInputElement) {
    start([...(input.files ?? [])]);
    input.value = '';
  }

  return (
    <Card title="Import" actions={uploads.length > 0 && <Button onClick={clearResults}>Clear results</Button>}>
      <label class={isOver ? 'drop over' : 'drop'} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <input type="file" multiple onChange={(event) => choose(event.currentTarget)} />
        <strong>Drop files here, or choose some</strong>
        <small>Combat logs, any text log, packet captures, exported fights, or a zip of them</small>
      </label>
      <details>
        <summary>Import options</summary>
        <form class="form" ref={form} onSubmit={(event) => event.preventDefault()}>
          <LogFields formats={formats} />
          <label class="whole">
            <input type="checkbox" name="again" /> Store a file even if it was read before (<code>--again</code>)
          </label>
        </form>
      </details>
      <ul class="uploads" aria-live="polite">
        {uploads.map((upload, index) => (
          <UploadRow key={uploads.length - index} upload={upload} onAgain={(file) => start([file], true)} />
        ))}
      </ul>
    </Card>
  );
}
