import './sources.css';
import { useOwner, useTool } from '../queries.js';
import { Card, Pending } from '../ui/components.js';
import { AddSource } from './add-source.js';
import { ClientSetup } from './client-setup.js';
import { Importer } from './importer.js';
import { TimeZones } from './log-fields.js';
import { SourceTable } from './source-table.js';
import { Storage } from './storage.js';

const REFRESH = { everyMs: 2000 };

export function SourcesPage() {
  const { data: status } = useTool('recorder_status', {}, REFRESH);
  const { data, error, ...sources } = useOwner('sources', {}, REFRESH);
  const choices = useOwner('sourceChoices', {});
  function reload() {
    sources.reload();
    choices.reload();
  }
  return (
    <div class="columns sources">
      <Card title="Sources" actions={status && <small>Afterlog {status.version}</small>}>
        {data ? <SourceTable sources={data.sources} onChanged={reload} /> : <Pending error={error} />}
        {data?.sources.length === 0 && <p class="note">None yet. Add one, or import a file.</p>}
      </Card>
      <div class="stack adding">
        <Importer formats={choices.data?.formats ?? []} />
        {choices.data ? <AddSource choices={choices.data} onAdded={reload} /> : <Pending error={choices.error} />}
        <TimeZones />
      </div>
      <div class="stack">
        {status && <Storage {...status} />}
        <ClientSetup />
      </div>
    </div>
  );
}
