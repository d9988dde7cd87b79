import { captureFormat } from '../capture-format.js';
import { firstEntryName } from './zip.js';

export const chronofoil = captureFormat(
  'chronofoil',
  (head) => ['VersionInfo', 'CaptureInfo', 'Data'].includes(firstEntryName(head) ?? ''),
  async () => (await import('./entries.js')).parseChronofoil,
);
