import { z } from 'zod';
import { isData } from '../../events/event.js';
import type { Layout } from '../../packets/layout-file.js';

/** Published as text, since clients refuse an object without properties. An object is taken too. */
export const inlineLayout = z
  .preprocess((value) => (isData(value) ? JSON.stringify(value) : value), z.string())
  .optional();

export const briefLayout = ({ entry, root }: Layout) => ({ ...entry, minimumPayloadLength: root.minimumLength });
