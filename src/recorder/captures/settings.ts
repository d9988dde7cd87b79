import { z } from 'zod';

export const packetSettings = z.strictObject({});
