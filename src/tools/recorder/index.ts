import { archiveImport } from './archive-import.js';
import { recorderStatus } from './recorder-status.js';

export const recorderTools = [recorderStatus, archiveImport];
