import type { Importer } from './importer.js';
import type { Parts } from './parts.js';

export class Inbox {
  constructor(
    readonly parts: Parts,
    readonly importer: Importer,
  ) {}
}
