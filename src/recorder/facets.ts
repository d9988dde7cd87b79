import type { Filter } from '../events/filter.js';
import type { Hiding } from '../events/hiding.js';
import { CaptureControl } from './captures/capture-control.js';
import { Captures } from './captures/captures.js';
import type { PacketCatalog } from './captures/packet-catalog.js';
import type { Deletions } from './deletions.js';
import { EncounterFiles } from './encounters/encounter-files.js';
import { Encounters } from './encounters/encounters.js';
import type { Parts } from './parts.js';
import { Status, type StatusSubjects } from './status.js';
import { visibleArchives } from './visible-archives.js';

interface Shared extends StatusSubjects {
  packetCatalog: PacketCatalog;
  deletions: Deletions;
}

/** The facets that read events, for a reader from whom something may be hidden. */
export function readingFacets(whole: Parts, shared: Shared, hiding?: () => Hiding) {
  const parts = hiding
    ? { ...whole, log: whole.log.hiding(hiding), archives: visibleArchives(whole.store.archives, hiding) }
    : whole;
  const encounters = new Encounters(parts);
  return {
    log: parts.log,
    status: new Status(parts, shared),
    encounters,
    encounterFiles: new EncounterFiles(parts, encounters),
    captures: new Captures(parts),
    captureControl: new CaptureControl(parts, shared.packetCatalog),
    deleter: { delete: (filter: Filter) => shared.deletions.delete(filter, parts.log.hidden) },
  };
}
