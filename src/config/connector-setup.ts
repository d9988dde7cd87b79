import { relative, resolve } from 'node:path';
import { z } from 'zod';
import { AfterlogError, messageOf, quote } from '../common/errors.js';
import { describeIssues } from '../common/schemas.js';
import { freeName } from '../common/text.js';
import { type ConnectorSettings, connectorSettings, connectorType } from '../connectors/connectors.js';
import { Secrets } from '../connectors/runtime/secrets.js';
import { type Data, isData } from '../events/event.js';
import type { Configuration } from './configuration.js';

/** A connector to be added: its entry in the configuration file, and the parsed settings that it will run with. */
export interface Candidate {
  entry: Data;
  settings: ConnectorSettings;
}

function parse(entry: Data): ConnectorSettings {
  const result = connectorSettings.safeParse(entry);
  if (result.success) return result.data;
  throw new AfterlogError('invalid_argument', `Bad setting for ${entry.type}: ${describeIssues(result.error)}.`);
}

const entryName = (entry: unknown) => (isData(entry) ? (entry.name ?? entry.type) : undefined);

export function defaultAddress(type: string): string | undefined {
  const { settings, addressKey } = connectorType(type);
  const address = settings instanceof z.ZodObject && z.safeParse(settings.shape[addressKey], undefined).data;
  return typeof address === 'string' ? address : undefined;
}

/** Tests connectors, and adds them to the configuration or removes them. */
export class ConnectorSetup {
  constructor(private readonly configuration: Configuration) {}

  /** A connector that is already configured keeps its name and settings. A new one gets an unused name. */
  candidate(type: string, address: string | undefined, given: Data = {}, nameStem = type): Candidate {
    const { addressKey } = connectorType(type);
    // A typed path is relative to the working directory, not to the file. `\\` begins a Windows pipe or share.
    const needsResolving = addressKey === 'path' && address && !/^(~|\\\\)/.test(address);
    const entry: Data = {
      ...given,
      type,
      ...(address && { [addressKey]: needsResolving ? resolve(address) : address }),
    };
    const wanted = entry[addressKey] ?? defaultAddress(type);
    const hasAddress = (other: Data) =>
      addressKey === 'path' ? this.#isSamePath(other.path, wanted) : other.url === wanted;
    const same = this.configuration.settings.connectors.find(
      (other) => other.type === type && (given.name ? other.name === given.name : hasAddress(other)),
    );
    const name = same?.name ?? given.name ?? this.#freeName(nameStem);
    return { entry: Object.assign({ type, name }, entry), settings: parse({ ...same, name, ...entry }) };
  }

  /** Describes what is found at the connector's address. If it cannot be used, throws an error with a remedy. */
  async probe({ settings }: Candidate): Promise<string> {
    const [done, secrets] = [new AbortController(), new Secrets(this.configuration.env)];
    const { resolvePath, dataDirectory } = this.configuration;
    const context = { signal: done.signal, reveal: secrets.reveal, resolvePath, dataDirectory };
    try {
      return secrets.redact(await connectorType(settings.type).probe(settings, context));
    } catch (error) {
      throw new AfterlogError(AfterlogError.from(error).code, secrets.redact(messageOf(error)));
    } finally {
      done.abort();
    }
  }

  save({ entry }: Candidate): void {
    this.configuration.edit(['connectors'], (value) => {
      const entries: unknown[] = Array.isArray(value) ? value : [];
      const index = entries.findIndex((it) => isData(it) && it.type === entry.type && entryName(it) === entry.name);
      const earlier = entries[index];
      return isData(earlier) ? entries.with(index, { ...earlier, ...entry }) : [...entries, entry];
    });
  }

  /** What it has recorded stays. */
  remove(name: string): void {
    this.configuration.edit(['connectors'], (value) => {
      const others = Array.isArray(value) && value.filter((entry) => entryName(entry) !== name);
      if (others && others.length < value.length) return others;
      throw new AfterlogError('not_found', `The configuration file has no connector ${quote(name)}.`);
    });
  }

  isConfigured({ settings }: Candidate): boolean {
    return this.configuration.settings.connectors.some(({ name }) => name === settings.name);
  }

  /** `relative` ignores case where the system does. */
  #isSamePath(one: unknown, other: unknown): boolean {
    const { resolvePath } = this.configuration;
    return (
      typeof one === 'string' && typeof other === 'string' && relative(resolvePath(one), resolvePath(other)) === ''
    );
  }

  #freeName(stem: string): string {
    return freeName(stem, '-', (name) => this.configuration.settings.connectors.some((other) => other.name === name));
  }
}
