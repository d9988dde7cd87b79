import { z } from 'zod';
import { type Data, isData } from '../events/event.js';
import { settingsSchema } from './settings.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const variablePart = (key: string) => key.replace(/[A-Z]/g, '_$&').toUpperCase();

/** A value that is not JSON is passed on as text, for the schema to refuse by name. */
function parseVariable(text: string, schema: JsonSchema): unknown {
  if (schema.type === 'string') return text;
  if (schema.type === 'boolean' && /^[01]$/.test(text)) return text === '1';
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function read(schema: JsonSchema, variable: string, env: NodeJS.ProcessEnv): unknown {
  if (!schema.properties) return env[variable] ? parseVariable(env[variable].trim(), schema) : undefined;
  const found = Object.entries(schema.properties)
    .map(([key, inner]) => [key, isData(inner) ? read(inner, `${variable}_${variablePart(key)}`, env) : undefined])
    .filter(([, value]) => value !== undefined);
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

/** Each setting has a variable named after its path: `retention.maxBytes` is `AFTERLOG_RETENTION_MAX_BYTES`. */
export function settingsFromEnvironment(env: NodeJS.ProcessEnv): Data {
  const settings = read(z.toJSONSchema(settingsSchema, { io: 'input', unrepresentable: 'any' }), 'AFTERLOG', env);
  return isData(settings) ? settings : {};
}
