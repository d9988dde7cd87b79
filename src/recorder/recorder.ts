import { mkdirSync } from 'node:fs';
import { distinct, map, mergeMap, type Observable, Subscription } from 'rxjs';
import type { Cluster } from '../cluster/cluster.js';
import { leasedConnectors } from '../cluster/leased-connectors.js';
import { openStore } from '../cluster/open-store.js';
import { AfterlogError, messageOf } from '../common/errors.js';
import { unknownChannelWarnings, unlistedModuleWarnings } from '../config/agent-privacy.js';
import { Configuration, type ConfigurationOptions } from '../config/configuration.js';
import type { Module, PermissionSettings } from '../config/permission-settings.js';
import type { Ack, ProducerSequence } from '../events/commit/batch.js';
import type { Commit } from '../events/commit/commit.js';
import { NOTHING_HIDDEN } from '../events/privacy.js';
import { isName, NAME_RULE } from '../events/validate.js';
import { Pipeline } from '../pipeline/pipeline.js';
import { Audit } from './audit.js';
import type { Dependencies } from './dependencies.js';
import { buildFacets, type Facets } from './facets.js';
import { Reviews } from './fights/reviews.js';
import { Deletions } from './log/deletions.js';
import { EventLog } from './log/event-log.js';
import { visibleArchives } from './log/visibility.js';
import { RunningConnectors } from './sources/connectors.js';
import { Importer } from './sources/importer.js';
import { ProducerConnections, Producers } from './sources/producers.js';
import { TokenHistory } from './token-history.js';
import { Upkeep } from './upkeep.js';

export interface RecorderOptions extends ConfigurationOptions {
  /** Receives background problems. By default they go to standard error. */
  warn?(message: string): void;
}

export interface PushOptions {
  /** The source of events that do not name their own. */
  source?: string;
  /** Makes a retry of this batch safe. */
  producer?: ProducerSequence;
}

export interface ArchiveExport {
  encounter?: string;
  capture?: string;
  anonymise?: boolean;
}

function checkPush({ source, producer }: PushOptions): void {
  const refuse = (message: string) => new AfterlogError('invalid_argument', message);
  if (source !== undefined && !isName(source)) throw refuse(`The source must be ${NAME_RULE}.`);
  if (producer && !(isName(producer.name) && Number.isSafeInteger(producer.seq) && producer.seq >= 0)) {
    throw refuse(
      `A producer name, ${NAME_RULE}, and a sequence number, a whole number from 0, must be given together.`,
    );
  }
}

/** One data directory, open for recording and reading. */
export class Recorder {
  readonly configuration: Configuration;
  readonly log: EventLog;
  readonly importer: Importer;
  readonly upkeep: Upkeep;
  readonly audit: Audit;
  readonly producers: Producers;
  readonly tokens: TokenHistory;
  readonly connections = new ProducerConnections();
  /** The facets that tools are given. Those for agents leave out hidden events. */
  readonly forOwner: Facets;
  readonly forAgents: Facets;
  /** For an agent's tool whose own rule overrides its module's: denying that module hides nothing from it. */
  readonly forExemptTools: ReadonlyMap<Module, Facets>;
  readonly warn: Dependencies['warn'];
  readonly #deps: Dependencies;
  readonly #connectors: RunningConnectors;
  readonly #deletions: Deletions;
  readonly #reviews: Reviews;
  readonly #watchers = new Subscription();
  #closing: Promise<void> | undefined;

  /** Throws `locked` if another recorder holds the directory. No connector runs until `startConnectors`. */
  static async open({ warn = console.warn, ...options }: RecorderOptions = {}): Promise<Recorder> {
    const configuration = new Configuration(options);
    const { dataDirectory, settings } = configuration;
    try {
      mkdirSync(dataDirectory, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new AfterlogError(
        'storage_failed',
        `Cannot use ${dataDirectory} as the data directory: ${messageOf(error)}.`,
      );
    }
    const { store, cluster } = await openStore(configuration);
    const recorder = new Recorder({
      configuration,
      store,
      cluster,
      pipeline: new Pipeline(store, cluster?.journal),
      log: new EventLog(store, cluster),
      archives: visibleArchives(store.archives, () => NOTHING_HIDDEN),
      warn,
    });
    if (!cluster?.isDetached && !configuration.problem) {
      // On a full disk these fail, and reading must still work. A node has caught up once its `start` is applied.
      await recorder.#deps.pipeline.command({ op: 'start', room: store.room }).catch(recorder.#report);
      await recorder.forOwner.collection.followConfiguration(settings.throttleMs).catch(recorder.#report);
      await recorder.forOwner.packetCatalog.opcodes.followFile();
    }
    // Finish interrupted deletions first, so that nobody reads the deleted events.
    await recorder.#deletions.finished;
    await recorder.#reviews.classifyOldFights().catch(recorder.#report);
    return recorder;
  }

  private constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#connectors = new RunningConnectors(deps);
    this.#deletions = new Deletions(deps);
    this.#reviews = new Reviews(deps);
    this.configuration = deps.configuration;
    this.log = deps.log;
    this.warn = deps.warn;
    this.importer = new Importer(deps, this.#reviews, async () => {
      if (this.configuration.problem) throw this.configuration.problem;
      // Another node may have read some of the file, and a capture pins the opcode table that is current when it opens.
      await this.log.catchUp();
      await this.forOwner.packetCatalog.opcodes.followFile();
    });
    this.audit = new Audit(deps);
    this.producers = new Producers(deps, this.audit, (events, options) => this.push(events, options));
    this.tokens = new TokenHistory(deps, () => this.producers.haveLeftTraces());
    this.configuration.keepDirectoryMarked(this.warn);
    this.upkeep = new Upkeep(deps, this.tokens, this.#reviews);
    const { importer, connections } = this;
    const facets = buildFacets(deps, {
      importer,
      connections,
      connectors: this.#connectors,
      deletions: this.#deletions,
      reviews: this.#reviews,
    });
    this.forOwner = facets.forOwner;
    this.forAgents = facets.forAgents;
    this.forExemptTools = facets.forExemptTools;
    this.#warnOnce(unknownChannelWarnings);
    deps.pipeline.commits.subscribe((commit) => this.log.onCommit(commit));
    this.#watchers.add(deps.pipeline.commits.subscribe((commit) => this.#reviews.onCommit(commit)));
  }

  /** Each commit, once it is on disk. Use it as a notification only, and read events through `log`. */
  get commits(): Observable<Commit> {
    return this.#deps.pipeline.commits;
  }

  /** Absent outside a cluster. */
  get cluster(): Pick<Cluster, 'status' | 'isDetached'> | undefined {
    return this.#deps.cluster;
  }

  /** Runs the configured connectors, and keeps them in step with the configuration file. */
  startConnectors(): void {
    const { configuration, cluster, pipeline, warn } = this.#deps;
    const configured = configuration.changes.pipe(map(({ connectors }) => connectors));
    const ours = cluster ? leasedConnectors(configured, (name) => cluster.runsConnector(name, pipeline)) : configured;
    const reason = cluster && 'The connector was changed or removed, or its node lost the lease.';
    this.#watchers.add(configuration.watch(warn));
    this.#warnOnce(unlistedModuleWarnings);
    this.#watchers.add(ours.subscribe((connectors) => this.#connectors.match(connectors, reason)));
    this.#watchers.add(cluster?.keepSnapshots(warn));
    this.#watchers.add(
      configuration.changes.subscribe(({ throttleMs }) => {
        this.forOwner.collection.followConfiguration(throttleMs).catch(this.#report);
      }),
    );
  }

  /** Resolves once the events are committed. Do not modify them before that. */
  async push(events: readonly unknown[], options: PushOptions = {}): Promise<Ack> {
    checkPush(options);
    const { source = 'push', producer } = options;
    const { archiveIds, ...ack } = await this.#deps.pipeline.push({ input: 'push', source, events, producer });
    return ack;
  }

  /** Resolves once the store has sealed enough of what it was given to take more. */
  async caughtUp(): Promise<void> {
    await this.#deps.store.backpressure();
  }

  /** A fight in our own export format, or a capture as pcapng. */
  exportArchive({ encounter, capture, anonymise }: ArchiveExport): AsyncIterable<Uint8Array> {
    return capture === undefined
      ? this.forOwner.encounters.export(encounter ?? '', { anonymise })
      : this.forOwner.captures.export(capture);
  }

  /** Takes no more events, commits what it has, and ends every wait. Reading works until `close`. */
  async stop(): Promise<void> {
    this.#watchers.unsubscribe();
    await this.#connectors.stop();
    await this.#deps.pipeline.close();
    this.log.release();
    await this.#deps.cluster?.close();
    await this.#deletions.finished;
    await this.#reviews.stop();
  }

  close(): Promise<void> {
    this.#closing ??= this.stop().then(() => this.#deps.store.close());
    return this.#closing;
  }

  #warnOnce(warningsAbout: (permissions: PermissionSettings) => string[]): void {
    const warnings = this.configuration.changes.pipe(mergeMap(({ permissions }) => warningsAbout(permissions)));
    this.#watchers.add(warnings.pipe(distinct()).subscribe(this.warn));
  }

  readonly #report = (error: unknown): void => this.#deps.warn(messageOf(error));
}
