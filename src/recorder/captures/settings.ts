import { z } from 'zod';

/** The `packets` section of afterlog.json. Paths count from that file's folder. */
export const packetSettings = z.strictObject({
  region: z.string().min(1).default('CN'),
  opcodesFile: z.string().min(1).default('opcodes.json'),
  opcodesUrl: z
    .url({ protocol: /^https?$/ })
    .default('https://cdn.jsdelivr.net/gh/karashiiro/FFXIVOpcodes@latest/opcodes.min.json'),
  layoutsFolder: z.string().min(1).default('layouts'),
});
