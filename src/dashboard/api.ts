import { LIMITS } from '../common/limits.js';
import type { ArchiveExport } from '../recorder/recorder.js';
import type { ToolName, ToolResult } from '../tools/catalog.js';
import type { ArgumentsOf, OwnerAction, ResultOf } from '../tools/owner-actions.js';

/** Asks a tool for its largest result. The default size is meant for an agent's context. */
export const MAX_RESULT = { maxBytes: LIMITS.resultBytes };

export class ApiError extends Error {
  /** 0 if the recorder did not answer. */
  readonly status: number;
  readonly code: string | undefined;

  constructor(status: number, message = 'The recorder does not answer.', code?: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** The recorder has stopped or is stopping, so the same request may succeed later. */
  get isOffline(): boolean {
    return this.status === 0 || this.status === 503;
  }
}

export const asApiError = (error: unknown) => (error instanceof ApiError ? error : new ApiError(0));

async function post(path: string, body: object, signal?: AbortSignal): Promise<Response> {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(path, { method: 'POST', headers, body: JSON.stringify(body), signal });
  if (response.ok) return response;
  const { message, code } = (await response.json()).error;
  throw new ApiError(response.status, message, code);
}

export async function callTool<Name extends ToolName>(
  tool: Name,
  args: object,
  signal?: AbortSignal,
): Promise<ToolResult<Name>> {
  return (await post(`/v1/tools/${tool}`, args, signal)).json();
}

export async function callOwner<Name extends OwnerAction>(
  action: Name,
  args: ArgumentsOf<Name>,
  signal?: AbortSignal,
): Promise<ResultOf<Name>> {
  return (await post(`/v1/owner/${action}`, args, signal)).json();
}

export function saveFile(fileName: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

export async function download(fileName: string, archive: ArchiveExport): Promise<void> {
  saveFile(fileName, await (await post('/v1/owner/export', archive)).blob());
}
