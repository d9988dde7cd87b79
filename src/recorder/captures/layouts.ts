import { packagePath } from '../../common/package.js';
import type { Configuration } from '../../config/configuration.js';
import type { Protocol } from '../../packets/framing/protocol.js';
import { LayoutCatalog, layoutSource, sha256 } from '../../packets/layouts/layout-catalog.js';
import { JsonFolders } from './json-folder.js';

const SHIPPED_FOLDER = packagePath('schemas/packets');

/** The layouts that Afterlog ships and those in the user's folder. */
export class Layouts {
  readonly #configuration: Configuration;
  readonly #folders = new JsonFolders(layoutSource);

  constructor(configuration: Configuration) {
    this.#configuration = configuration;
  }

  get folder(): string {
    return this.#configuration.resolvePath(this.#configuration.settings.packets.layoutsFolder);
  }

  /** The shipped layouts are FFXIV's, so they are left out for a protocol. */
  async catalog({ inline, protocol }: { inline?: string; protocol?: Protocol } = {}): Promise<LayoutCatalog> {
    const errors: string[] = [];
    const tiers = [
      protocol ? [] : await this.#folders.read(SHIPPED_FOLDER, errors),
      await this.#folders.read(this.folder, errors),
      protocol ? [{ ...protocol, sha256: sha256(JSON.stringify(protocol.messages)) }] : [],
      inline ? [layoutSource('inline', inline)] : [],
    ];
    return new LayoutCatalog(tiers, errors);
  }
}
