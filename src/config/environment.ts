import { z } from 'zod';
import { type Data, isData } from '../events/event.js';
import { settingsSchema } from './settings.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const FLAGS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

const toUpperSnakeCase = (key: string) => key.replace(/[A-Z]/g, '_$&').toUpperCase();

/** A value that is not JSON is passed on as text, so that the schema's error names the setting. */
function parseVariable(text: string, schema: JsonSchema): unknown {
  if (schema.type === 'string') return text;
  // A secret is text or an object, and a password may look like a number.
  if (schema.anyOf?.some(({ type }) => type === 'string') && !text.startsWith('{')) return text;
  if (schema.type === 'boolean') return FLAGS.get(text.toLowerCase()) ?? text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function read(schema: JsonSchema, variable: string, env: NodeJS.ProcessEnv): unknown {
  if (!schema.properties) return env[variable] ? parseVariable(env[variable].trim(), schema) : undefined;
  const found = Object.entries(schema.properties)
    .map(([key, inner]) => [key, isData(inner) ? read(inner, `${variable}_${toUpperSnakeCase(key)}`, env) : undefined])
    .filter(([, value]) => value !== undefined);
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

/** Each setting has a variable named after its path: `retention.maxBytes` is `AFTERLOG_RETENTION_MAX_BYTES`. */
export function settingsFromEnvironment(env: NodeJS.ProcessEnv): Data {
  // Converting the schema is slow, so skip it when no variable is set.
  if (!Object.keys(env).some((name) => /^AFTERLOG_/i.test(name))) return {};
  const settings = read(z.toJSONSchema(settingsSchema, { io: 'input', unrepresentable: 'any' }), 'AFTERLOG', env);
  return isData(settings) ? settings : {};
}
