import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { AfterlogError } from '../events/errors.js';
import type { Recorder } from '../recorder/recorder.js';
import { jsonOf, parseJson } from './body.js';

const importOptions = z.strictObject({
  name: z.string(),
  live: z.boolean().optional(),
  again: z.boolean().optional(),
  keepRaw: z.boolean().optional(),
  includeLobby: z.boolean().optional(),
  year: z.int().optional(),
  timeZone: z.string().optional(),
});

const archiveExport = z.object({ encounter: z.string(), capture: z.string(), anonymise: z.boolean() }).partial();

function parse<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new AfterlogError('invalid_argument', z.prettifyError(result.error));
}

/** What the command line asks of a running recorder. */
export function ownerRoutes(app: FastifyInstance, recorder: Recorder): void {
  const options = { config: { access: 'owner' } } as const;
  app.post('/v1/owner/ping', options, () => ({}));
  app.post('/v1/owner/verify', options, () => recorder.upkeep.verify());
  app.post('/v1/owner/backup', options, async (request) =>
    recorder.upkeep.backup(parse(z.object({ directory: z.string() }), await jsonOf(request)).directory),
  );
  app.post('/v1/owner/export', options, async (request, reply) =>
    reply.send(
      Readable.from(recorder.exportArchive(parse(archiveExport, await jsonOf(request))), { objectMode: false }),
    ),
  );

  app.register(async (streaming) => {
    // A file of any size: the body is left unread, for the importer to stream.
    streaming.removeAllContentTypeParsers();
    streaming.addContentTypeParser('*', (_request, _body, done) => done(null));
    streaming.post<{ Querystring: { options?: string } }>('/v1/owner/import', options, async ({ raw, query }) => {
      const settings = parse(importOptions, parseJson(query.options ?? '{}'));
      // Destroying the request would cut the connection before an error could be sent.
      const bytes = raw.iterator({ destroyOnReturn: false });
      try {
        return await recorder.importer.import(bytes, settings);
      } finally {
        // What an early error left unread would block the connection's next request.
        void bytes.return?.().then(() => raw.resume());
      }
    });
  });
}
