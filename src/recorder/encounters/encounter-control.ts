import type { Parts } from '../parts.js';
import type { Encounters } from './encounters.js';

export class EncounterControl {
  constructor(
    readonly parts: Parts,
    readonly encounters: Encounters,
  ) {}
}
