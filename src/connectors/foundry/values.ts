// Reading Foundry's documents, whose shape depends on the game system and its modules.
import { type Data, isData } from '../../events/event.js';

export const documentsIn = (list: unknown): Data[] => (Array.isArray(list) ? list.filter(isData) : []);

export function valueAt(document: unknown, path: string): unknown {
  return path
    .split('.')
    .reduce((value, key) => (isData(value) && Object.hasOwn(value, key) ? value[key] : undefined), document);
}

export const textIn = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);
export const numberIn = (value: unknown) => (typeof value === 'number' ? value : undefined);
