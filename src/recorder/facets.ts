import type { PrivacyRule } from '../events/privacy.js';
import type { Filter } from '../query/filter.js';
import { CaptureControl } from './captures/capture-control.js';
import { Captures } from './captures/captures.js';
import { OpcodeDownload } from './captures/opcode-download.js';
import { PacketCatalog } from './captures/opcodes.js';
import type { Dependencies } from './dependencies.js';
import { FightControl } from './fights/fight-control.js';
import { FightFiles } from './fights/fight-files.js';
import { Fights } from './fights/fights.js';
import type { Deletions } from './log/deletions.js';
import { type Bookmarks, Subscriptions } from './log/subscriptions.js';
import { visibleArchives } from './log/visibility.js';
import { Collection } from './sources/collection.js';
import type { RunningConnectors } from './sources/connectors.js';
import type { Importer } from './sources/importer.js';
import { Inbox } from './sources/inbox.js';
import type { ProducerConnections } from './sources/producers.js';
import { Status } from './status.js';

interface Services {
  importer: Importer;
  connectors: RunningConnectors;
  connections: ProducerConnections;
  deletions: Deletions;
}

/** The facets that read no events, and so are the same for everyone. */
function commonFacets(parts: Dependencies) {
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
    encounterControl: new FightControl(parts),
    packetCatalog,
    opcodeDownload: new OpcodeDownload(parts, packetCatalog),
  };
}

function facetsOf(parts: Dependencies, common: ReturnType<typeof commonFacets>, services: Services) {
  const encounters = new Fights(parts);
  return {
    ...common,
    log: parts.log,
    status: new Status(parts, { ...common, ...services, policy: parts.configuration.settings.retention }),
    encounters,
    encounterFiles: new FightFiles(parts, encounters),
    inbox: new Inbox(parts, services.importer),
    captures: new Captures(parts),
    captureControl: new CaptureControl(parts, common.packetCatalog),
    deleter: { delete: (filter: Filter) => services.deletions.delete(filter, parts.log.hidden) },
  };
}

/** The recorder, cut into the pieces that a tool can be given. */
export type Facets = ReturnType<typeof facetsOf>;

export function buildFacets(parts: Dependencies, services: Services): { forOwner: Facets; forAgents: Facets } {
  let current: PrivacyRule;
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
