import { AfterlogError } from '../../events/errors.js';
import type { Parts } from '../parts.js';

export class Encounters {
  constructor(readonly parts: Parts) {}

  export(id: string, _options: { anonymise?: boolean }): AsyncIterable<Uint8Array> {
    throw new AfterlogError('not_found', `There is no fight ${id}.`);
  }
}
