import { AfterlogError, messageOf } from '../../common/errors.js';
import { checkTableSize } from '../../packets/opcode-table.js';
import type { Dependencies } from '../dependencies.js';
import type { Opcodes, PacketCatalog } from './opcodes.js';
import { installTable } from './saved-tables.js';

const TIMEOUT_MS = 10_000;

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(
      `The server answered ${response.status}${response.headers.has('location') ? ', and redirects are not followed' : ''}.`,
    );
  }
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of response.body ?? []) {
    size += piece.length;
    checkTableSize(size);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** Downloads the opcode table. The URL comes only from the settings, never from a caller. */
export class OpcodeDownload {
  readonly #deps: Dependencies;
  readonly #opcodes: Opcodes;

  constructor(deps: Dependencies, { opcodes }: PacketCatalog) {
    this.#deps = deps;
    this.#opcodes = opcodes;
  }

  /** Returns whether the table changed. */
  async refresh(): Promise<boolean> {
    const url = this.#deps.configuration.settings.packets.opcodesUrl;
    // Leave out the query string: it may hold an API key, and agents can see the table's source.
    const { origin, pathname } = new URL(url);
    await this.#opcodes.followFile();
    try {
      const changed = await installTable(this.#deps, await download(url), {
        source: origin + pathname,
        origin: 'network',
      });
      this.#opcodes.lastRefreshError = undefined;
      return changed;
    } catch (error) {
      const reason = messageOf(error instanceof TypeError && error.cause ? error.cause : error);
      this.#opcodes.lastRefreshError = reason;
      const message = `No opcode table came from ${origin}${pathname} (packets.opcodesUrl), so the last good one stays: ${reason}`;
      throw new AfterlogError('upstream_failed', message);
    }
  }
}
