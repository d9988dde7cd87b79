import { z } from 'zod';
import { quote } from '../../common/errors.js';
import { isData } from '../../events/event.js';
import { HttpPeer, type Reply, UNREADABLE_REPLY } from '../net/http-peer.js';
import { sourceFailure } from '../net/peer.js';

const PLUGIN = 'DalamudAgentBridge';
const BAD_LISTINGS_IN_A_ROW = 3;
export const WHO = "DalamudAgentBridge's utility";
export const NO_CLIENT = 'The utility sees no game with the DalamudAgentBridge plugin. Start the game and enable it.';

const instanceSchema = z.object({
  id: z.string(),
  pluginName: z.string().nullish(),
  pluginInternalName: z.string().nullish(),
  /** New on every load of the plugin. */
  runtimeInstanceId: z.string().nullish(),
  profileId: z.string().nullish(),
  profileAlias: z.string().nullish(),
});

/** One load of the plugin in one game client. */
export interface Instance {
  id: string;
  epoch: string;
  /** The launcher's folder, whose clients share one log file. */
  profile: string;
}

/** The listing also includes other plugins that have a bridge. Those give no instance. */
function instanceOf(item: unknown): Instance[] {
  const found = instanceSchema.safeParse(item).data;
  if (!found || (found.pluginInternalName ?? found.pluginName) !== PLUGIN) return [];
  const profile = found.profileAlias ?? found.profileId ?? 'primary';
  return [{ id: found.id, epoch: `${found.id} ${found.runtimeInstanceId}`, profile }];
}

/** A `receipt` (the utility's word for a result), a failure that it reports (such as a busy pipe), or a bad reply. */
export type Answer<Receipt> = { receipt: Receipt } | { refusal: string } | { malformed: string };

/**
 * A client for the plugin's HTTP utility. Its cookie also unlocks routes that control the game, so this class uses only
 * read-only GET routes.
 */
export class UtilityClient {
  readonly #http: HttpPeer;
  /** How many more malformed listings to skip before failing. Starts at zero, so that a wrong server fails at once. */
  #badListingsLeft = 0;

  constructor({ url, timeoutMs }: { url: string; timeoutMs: number }, signal: AbortSignal) {
    const remedy = 'Start it, or correct "url".';
    this.#http = new HttpPeer({ url, cookieName: 'dab_session', who: WHO, remedy, timeoutMs, signal });
  }

  async instances(): Promise<{ receipt: Instance[] } | { malformed: string }> {
    const { status, json } = await this.#get('api/bridges');
    if (Array.isArray(json)) {
      this.#badListingsLeft = BAD_LISTINGS_IN_A_ROW;
      return { receipt: json.flatMap(instanceOf) };
    }
    if (status === 200 && this.#badListingsLeft-- > 0)
      return { malformed: 'A list of bridges was skipped: it is no list.' };
    throw sourceFailure(`${this.#http.base} lists no bridges (HTTP ${status}). Check that it is ${WHO}.`);
  }

  /** Reads a page of chat or logs. Addressed by instance id, since the plugin's name is ambiguous with two clients. */
  feed<Schema extends z.ZodType>(
    name: 'chat' | 'logs',
    { profile, id }: Instance,
    range: { cursor?: number; limit: number },
    schema: Schema,
  ) {
    const cursor = range.cursor === undefined ? '' : `cursor=${range.cursor}&`;
    const target = `${encodeURIComponent(profile)}/${encodeURIComponent(id)}`;
    return this.#read(name, `api/targets/${target}/${name}?${cursor}limit=${range.limit}`, schema);
  }

  situation<Schema extends z.ZodType>({ id }: Instance, schema: Schema) {
    return this.#read('situation', `api/bridges/${encodeURIComponent(id)}/situation`, schema);
  }

  async #read<Schema extends z.ZodType>(what: string, path: string, schema: Schema): Promise<Answer<z.output<Schema>>> {
    const { status, json } = await this.#get(path);
    const body = isData(json) ? json : {};
    if (status !== 200 || body.success === false) {
      return { refusal: `Reading the ${what} failed (HTTP ${status}): ${quote(body.detail ?? body.message ?? '')}.` };
    }
    const { data, error } = schema.safeParse(body.receipt);
    if (!error) return { receipt: data };
    const reason =
      json === undefined ? UNREADABLE_REPLY : `has no valid ${['receipt', ...(error.issues[0]?.path ?? [])].join('.')}`;
    return { malformed: `A ${what} reply was skipped: it ${reason}.` };
  }

  /** The cookie changes whenever the utility restarts. Requesting the front page sets the current one. */
  async #get(path: string): Promise<Reply> {
    const reply = this.#http.cookie ? await this.#http.request(path) : undefined;
    if (reply && reply.status !== 401) return reply;
    await this.#http.request('');
    return this.#http.request(path);
  }
}
