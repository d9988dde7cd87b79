// With its request logging on, the plugin writes two lines to Dalamud's log for each request, our own polls included.
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { LRUCache } from 'lru-cache';

/** The plugin keeps 1,000 lines, so it has none about an older request. */
const REQUESTS_KEPT = 1000;

const REQUEST_LINE = /\[mcp\] -> (.+)$/;
const ANSWER_LINE = /\[mcp\] <- \S+ (ok|no reply|error)\b/;

/** Tells the log lines about this connector's requests from those about other clients'. */
export class OwnRequests {
  readonly #sent = new LRUCache<string, true>({ max: REQUESTS_KEPT });
  #awaitsAnswer = false;

  /** Remembers a request in the words that the plugin will log. */
  add(message: JSONRPCMessage): void {
    if (!('method' in message)) return;
    const id = 'id' in message ? `id=${message.id}` : '(notification)';
    const tool = message.method === 'tools/call' ? ` tool=${message.params?.name}` : '';
    this.#sent.set(`${message.method} ${id}${tool}`, true);
  }

  /** Takes each line once, in order. An answer's line names no request, so it counts as that of the last one. */
  explains(line: string): boolean {
    const request = REQUEST_LINE.exec(line)?.[1];
    if (request !== undefined) {
      const isOwn = this.#sent.delete(request);
      this.#awaitsAnswer ||= isOwn;
      return isOwn;
    }
    const outcome = ANSWER_LINE.exec(line)?.[1];
    if (outcome === undefined || !this.#awaitsAnswer) return false;
    this.#awaitsAnswer = false;
    return outcome !== 'error';
  }
}
