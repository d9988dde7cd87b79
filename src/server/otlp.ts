import type { FastifyInstance } from 'fastify';
import type { Recorder } from '../recorder/recorder.js';

export function otlpRoutes(_app: FastifyInstance, _recorder: Recorder): void {}
