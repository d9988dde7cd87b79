import { AfterlogError, quote } from '../../common/errors.js';
import { type Data, isData } from '../../events/event.js';

const REQUIRED = ['specversion', 'id', 'source', 'type'];
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

const invalid = (message: string) => new AfterlogError('invalid_event', message);

/**
 * Converts a CloudEvent in JSON format to an event for the pipeline to validate, or returns the error that rejects it.
 * Attributes with no equivalent in our envelope go in `data.cloudEvent`.
 */
export function fromCloudEvent(input: unknown): Data | AfterlogError {
  if (!isData(input)) return invalid('A CloudEvent must be a JSON object.');
  const present = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  const missing = REQUIRED.find((name) => typeof present[name] !== 'string' || present[name] === '');
  if (missing) return invalid(`A CloudEvent needs the attribute "${missing}", as a string.`);

  const { specversion, type, source, time, subject, data, data_base64: base64, ...cloudEvent } = present;
  if (specversion !== '1.0') return invalid(`CloudEvents ${quote(specversion)} is not supported. Send version 1.0.`);
  const envelope = { type, source, timestamp: time, subject };
  if (base64 === undefined) {
    const payload = isData(data) && !Object.hasOwn(data, 'cloudEvent') ? data : { value: data };
    return { ...envelope, data: { ...payload, cloudEvent } };
  }
  if (data !== undefined) return invalid('A CloudEvent has "data" or "data_base64", never both.');
  if (typeof base64 !== 'string' || !BASE64.test(base64)) return invalid('"data_base64" is not valid base64.');
  return { ...envelope, data: { base64, cloudEvent } };
}
