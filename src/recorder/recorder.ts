import { mkdirSync } from 'node:fs';
import { type Observable, Subscription } from 'rxjs';
import type { Ack, ProducerSequence } from '../events/batch.js';
import type { Commit } from '../events/commit.js';
import { AfterlogError, messageOf } from '../events/errors.js';
import { isName, NAME_RULE } from '../events/validate.js';
import { Pipeline } from '../pipeline/pipeline.js';
import { Store } from '../store/store.js';
import { CaptureControl } from './captures/capture-control.js';
import { Captures } from './captures/captures.js';
import { OpcodeDownload } from './captures/opcode-download.js';
import { PacketCatalog } from './captures/packet-catalog.js';
import { Collection } from './collection.js';
import { Configuration, type ConfigurationOptions } from './configuration.js';
import { EncounterControl } from './encounters/encounter-control.js';
import { EncounterFiles } from './encounters/encounter-files.js';
import { Encounters } from './encounters/encounters.js';
import { EventLog } from './event-log.js';
import { Importer } from './importer.js';
import { Inbox } from './inbox.js';
import type { Parts } from './parts.js';
import { RunningConnectors } from './running-connectors.js';
import { Status } from './status.js';
import { Subscriptions } from './subscriptions.js';
import { Upkeep } from './upkeep.js';

export interface RecorderOptions extends ConfigurationOptions {
  /** Hears of what goes wrong in the background. By default, standard error does. */
  warn?(message: string): void;
}

export interface PushOptions {
  /** For events that name none. */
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
  readonly status: Status;
  readonly subscriptions: Subscriptions;
  readonly collection: Collection;
  readonly importer: Importer;
  readonly upkeep: Upkeep;
  readonly encounters: Encounters;
  readonly encounterControl: EncounterControl;
  readonly encounterFiles: EncounterFiles;
  readonly inbox: Inbox;
  readonly captures: Captures;
  readonly captureControl: CaptureControl;
  readonly packetCatalog: PacketCatalog;
  readonly opcodeDownload: OpcodeDownload;
  readonly #parts: Parts;
  readonly #connectors: RunningConnectors;
  readonly #following = new Subscription();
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
    const store = await Store.open(dataDirectory, settings.retention, settings.durability);
    const recorder = new Recorder({
      configuration,
      store,
      pipeline: new Pipeline(store),
      log: new EventLog(store),
      warn,
    });
    // On a full disk these fail, and reading must still work.
    await recorder.#parts.pipeline.command({ op: 'start' }).catch(recorder.#report);
    await recorder.collection.followConfiguration(settings.throttleMs).catch(recorder.#report);
    await recorder.packetCatalog.opcodes.followFile();
    return recorder;
  }

  private constructor(parts: Parts) {
    const { configuration, store, pipeline } = parts;
    this.#parts = parts;
    this.#connectors = new RunningConnectors(parts);
    this.configuration = configuration;
    this.log = parts.log;
    this.subscriptions = new Subscriptions(store.state, pipeline);
    this.collection = new Collection(store.state, pipeline);
    // A capture pins the opcode table that is current when it opens.
    this.importer = new Importer(parts, () => this.packetCatalog.opcodes.followFile());
    this.upkeep = new Upkeep(parts);
    this.encounters = new Encounters(parts);
    this.encounterControl = new EncounterControl(parts, this.encounters);
    this.encounterFiles = new EncounterFiles(parts, this.encounters);
    this.inbox = new Inbox(parts, this.importer);
    this.packetCatalog = new PacketCatalog(parts);
    this.captures = new Captures(parts);
    this.captureControl = new CaptureControl(parts, this.packetCatalog);
    this.opcodeDownload = new OpcodeDownload(parts, this.packetCatalog);
    this.status = new Status({
      store,
      policy: configuration.settings.retention,
      connectors: this.#connectors,
      subscriptions: this.subscriptions,
      collection: this.collection,
    });
    pipeline.commits.subscribe((commit) => this.log.onCommit(commit));
  }

  /** Each commit, once it is on disk. For hints only: readers go through `log`. */
  get commits(): Observable<Commit> {
    return this.#parts.pipeline.commits;
  }

  /** Runs the configured connectors, and keeps them in step with the configuration file. */
  startConnectors(): void {
    this.#following.add(this.configuration.watch(this.#parts.warn));
    this.#following.add(
      this.configuration.changes.subscribe(({ connectors, throttleMs }) => {
        this.#connectors.match(connectors);
        this.collection.followConfiguration(throttleMs).catch(this.#report);
      }),
    );
  }

  /** Resolves once the events are committed, and until then they must not be changed. */
  async push(events: readonly unknown[], options: PushOptions = {}): Promise<Ack> {
    checkPush(options);
    const { source = 'push', producer } = options;
    const { archiveIds, ...ack } = await this.#parts.pipeline.push({ input: 'push', source, events, producer });
    return ack;
  }

  /** A fight in our own export format, or a capture as pcapng. */
  exportArchive({ encounter, capture, anonymise }: ArchiveExport): AsyncIterable<Uint8Array> {
    return capture === undefined
      ? this.encounters.export(encounter ?? '', { anonymise })
      : this.captures.export(capture);
  }

  /** Takes no more events, commits what it has, and ends every wait. Reading works until `close`. */
  async stop(): Promise<void> {
    this.#following.unsubscribe();
    this.#connectors.match([]);
    await this.#parts.pipeline.close();
    this.log.release();
  }

  close(): Promise<void> {
    this.#closing ??= this.stop().then(() => this.#parts.store.close());
    return this.#closing;
  }

  readonly #report = (error: unknown): void => this.#parts.warn(messageOf(error));
}
