import { z } from 'zod';

export const combatSettings = z.strictObject({});
