import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { parseRequest } from '../common/schemas.js';
import type { Recorder } from '../recorder/recorder.js';
import { runOwnerAction } from '../tools/owner-actions.js';
import type { Toolbox } from '../tools/toolbox.js';
import { disconnection, jsonOf, parseBody } from './body.js';

const importOptions = z.strictObject({
  name: z.string(),
  format: z.string().optional(),
  fileName: z.string().optional(),
  modifiedAt: z.number().min(0).max(Date.UTC(9999, 0)).optional(),
  dryRun: z.boolean().optional(),
  live: z.boolean().optional(),
  again: z.boolean().optional(),
  keepRaw: z.boolean().optional(),
  includeLobby: z.boolean().optional(),
  year: z.int().optional(),
  timeZone: z.string().optional(),
});

const archiveExport = z.object({ encounter: z.string(), capture: z.string(), anonymise: z.boolean() }).partial();

/** The owner-only routes that the command line and the dashboard use. */
export function ownerRoutes(
  app: FastifyInstance,
  services: { recorder: Recorder; toolbox: Toolbox },
  requestStop: () => void,
): void {
  const { recorder } = services;
  const options = { config: { access: 'owner' } } as const;
  app.post<{ Params: { action: string } }>('/v1/owner/:action', options, async (request) =>
    runOwnerAction(request.params.action, await jsonOf(request), services),
  );
  app.post('/v1/owner/stop', options, async () => {
    requestStop();
    return {};
  });
  app.post('/v1/owner/export', options, async (request, reply) =>
    reply.send(
      Readable.from(recorder.exportArchive(parseRequest(archiveExport, await jsonOf(request))), { objectMode: false }),
    ),
  );

  app.register(async (streaming) => {
    // An imported file can be any size, so the body is left unread for the importer to stream.
    streaming.removeAllContentTypeParsers();
    streaming.addContentTypeParser('*', (_request, _body, done) => done(null));
    streaming.post<{ Querystring: { options?: string } }>(
      '/v1/owner/import',
      options,
      async ({ raw, query }, reply) => {
        const { dryRun, ...settings } = parseRequest(importOptions, parseBody(query.options ?? '{}'));
        // Destroying the request would cut the connection before an error could be sent.
        const bytes = raw.iterator({ destroyOnReturn: false });
        try {
          return await recorder.importer[dryRun ? 'survey' : 'import'](bytes, settings, disconnection(reply));
        } finally {
          // Discard whatever an early error left unread, or it would block the connection's next request.
          void bytes.return?.().then(() => raw.resume());
        }
      },
    );
  });
}
