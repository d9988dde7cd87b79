import { KiB } from '../../../common/limits.js';
import { captureFormat } from '../capture-format.js';

export const ffxivmon = captureFormat(
  'ffxivmon',
  (head) => /^\s*(<[?!][^>]*>\s*)*<Capture[\s>]/.test(head.toString('utf8', 0, 4 * KiB)),
  async () => (await import('./xml.js')).parseXml,
);
