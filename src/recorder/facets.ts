import type { Filter } from '../events/filter.js';
import type { Hiding } from '../events/hiding.js';
import { CaptureControl } from './captures/capture-control.js';
import { Captures } from './captures/captures.js';
import { OpcodeDownload } from './captures/opcode-download.js';
import { PacketCatalog } from './captures/packet-catalog.js';
import { Collection } from './collection.js';
import type { Connections } from './connections.js';
import type { Deletions } from './deletions.js';
import { EncounterControl } from './encounters/encounter-control.js';
import { EncounterFiles } from './encounters/encounter-files.js';
import { Encounters } from './encounters/encounters.js';
import type { Importer } from './importer.js';
import { Inbox } from './inbox.js';
import type { Parts } from './parts.js';
import type { RunningConnectors } from './running-connectors.js';
import { Status } from './status.js';
import { type Bookmarks, Subscriptions } from './subscriptions.js';
import { visibleArchives } from './visible-archives.js';

interface Services {
  importer: Importer;
  connectors: RunningConnectors;
  connections: Connections;
  deletions: Deletions;
}

/** The facets that read no events, and so are the same for everyone. */
function commonFacets(parts: Parts) {
  const subscriptions = new Subscriptions(parts.store.state, parts.pipeline);
  const bookmarks: Bookmarks = {
    get: (name) => subscriptions.get(name),
    acknowledge: (name, afterId) => subscriptions.acknowledge(name, afterId),
  };
  const packetCatalog = new PacketCatalog(parts);
  return {
    subscriptions,
    bookmarks,
    collection: new Collection(parts.store.state, parts.pipeline),
    encounterControl: new EncounterControl(parts),
    packetCatalog,
    opcodeDownload: new OpcodeDownload(parts, packetCatalog),
  };
}

function facetsOf(parts: Parts, common: ReturnType<typeof commonFacets>, services: Services) {
  const encounters = new Encounters(parts);
  return {
    ...common,
    log: parts.log,
    status: new Status(parts, { ...common, ...services, policy: parts.configuration.settings.retention }),
    encounters,
    encounterFiles: new EncounterFiles(parts, encounters),
    inbox: new Inbox(parts, services.importer),
    captures: new Captures(parts),
    captureControl: new CaptureControl(parts, common.packetCatalog),
    deleter: { delete: (filter: Filter) => services.deletions.delete(filter, parts.log.hidden) },
  };
}

/** The recorder, cut into the pieces that a tool can be given. */
export type Facets = ReturnType<typeof facetsOf>;

export function buildFacets(parts: Parts, services: Services): { forOwner: Facets; forAgents: Facets } {
  let current: Hiding;
  parts.configuration.changes.subscribe(({ permissions }) => {
    current = { kinds: permissions.hiddenKinds, channels: permissions.hiddenChannels };
  });
  const hiding = () => current;
  const restricted = {
    ...parts,
    log: parts.log.hiding(hiding),
    archives: visibleArchives(parts.store.archives, hiding),
  };
  const common = commonFacets(parts);
  return { forOwner: facetsOf(parts, common, services), forAgents: facetsOf(restricted, common, services) };
}
