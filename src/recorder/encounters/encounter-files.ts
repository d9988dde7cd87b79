import type { Parts } from '../parts.js';
import type { Encounters } from './encounters.js';

export class EncounterFiles {
  constructor(
    readonly parts: Parts,
    readonly encounters: Encounters,
  ) {}
}
