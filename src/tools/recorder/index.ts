import { archiveImport } from './archive-import.js';
import { eventsDelete } from './events-delete.js';
import { recorderStatus } from './recorder-status.js';

export const recorderTools = [recorderStatus, archiveImport, eventsDelete];
