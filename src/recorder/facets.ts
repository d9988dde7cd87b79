import { agentPrivacyRule, MODULES_WITH_EVENTS } from '../config/agent-privacy.js';
import type { Module } from '../config/permission-settings.js';
import type { PrivacyRule } from '../events/privacy.js';
import type { Filter } from '../query/filter.js';
import { CaptureControl } from './captures/capture-control.js';
import { Captures } from './captures/captures.js';
import { OpcodeDownload } from './captures/opcode-download.js';
import { PacketCatalog } from './captures/opcodes.js';
import { Protocols } from './captures/protocols.js';
import type { Dependencies } from './dependencies.js';
import { FightControl } from './fights/fight-control.js';
import { FightFiles } from './fights/fight-files.js';
import { Fights } from './fights/fights.js';
import type { Reviews } from './fights/reviews.js';
import type { Deletions } from './log/deletions.js';
import { setMark } from './log/marks.js';
import { type SubscriptionReader, Subscriptions } from './log/subscriptions.js';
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
  reviews: Pick<Reviews, 'of'>;
}

/** The facets that read no events, and so can be shared by the owner and agents. */
function commonFacets(deps: Dependencies) {
  const subscriptions = new Subscriptions(deps.store.state, deps.pipeline);
  const bookmarks: SubscriptionReader = {
    get: (name) => subscriptions.get(name),
    acknowledge: (name, afterId) => subscriptions.acknowledge(name, afterId),
  };
  const protocols = new Protocols(deps.configuration);
  const packetCatalog = new PacketCatalog(deps, protocols);
  return {
    subscriptions,
    bookmarks,
    marker: { set: (name: string, note?: string) => setMark(deps.pipeline, name, note) },
    collection: new Collection(deps.store.state, deps.pipeline),
    encounterControl: new FightControl(deps),
    packetCatalog,
    protocolFiles: protocols,
    opcodeDownload: new OpcodeDownload(deps, packetCatalog),
  };
}

function facetsOf(deps: Dependencies, common: ReturnType<typeof commonFacets>, services: Services) {
  const fights = new Fights(deps);
  return {
    ...common,
    log: deps.log,
    status: new Status(deps, { ...common, ...services, policy: deps.configuration.settings.retention }),
    encounters: fights,
    reviews: services.reviews,
    encounterFiles: new FightFiles(deps, fights),
    inbox: new Inbox(deps, services.importer),
    captures: new Captures(deps),
    captureControl: new CaptureControl(deps, common.packetCatalog),
    deleter: { delete: (filter: Filter) => services.deletions.delete(filter, deps.log.hidden) },
  };
}

/** The interfaces to the recorder that a tool can ask for in `uses`. */
export type Facets = ReturnType<typeof facetsOf>;

export function buildFacets(deps: Dependencies, services: Services) {
  const common = commonFacets(deps);
  const forAgentsExcept = (exempt?: Module): Facets => {
    let current: PrivacyRule;
    deps.configuration.changes.subscribe(({ permissions }) => {
      current = agentPrivacyRule(permissions, exempt);
    });
    const privacyRule = () => current;
    const archives = visibleArchives(deps.store.archives, privacyRule);
    return facetsOf({ ...deps, log: deps.log.hiding(privacyRule), archives }, common, services);
  };
  return {
    forOwner: facetsOf(deps, common, services),
    forAgents: forAgentsExcept(),
    forExemptTools: new Map(MODULES_WITH_EVENTS.map((module) => [module, forAgentsExcept(module)])),
  };
}
