import { z } from 'zod';
import { secretSetting } from '../runtime/secrets.js';

const path = z.string().min(1);
const isAddress = (address: string) => /^(nats|tls):\/\/[^\s@/?#]+\/?$/.test(address);

export const addressesOf = (url: string) => url.split(',').map((address) => address.trim());

/** URLs appear in messages, so credentials in them are refused. */
export const natsUrl = z
  .string()
  .refine(
    (url) => addressesOf(url).every(isAddress),
    'must be addresses such as nats://10.0.0.1:4222, separated by commas; a password or token has its own setting',
  );

export const natsAccess = {
  user: z.string().min(1).optional(),
  password: secretSetting.optional(),
  token: secretSetting.optional(),
  credsFile: path.optional(),
  nkeyFile: path.optional(),
  tls: z
    .strictObject({ caFile: path, certFile: path, keyFile: path, handshakeFirst: z.boolean() })
    .partial()
    .optional(),
};

export type NatsAccess = z.output<z.ZodObject<typeof natsAccess>> & { url: string; timeoutMs: number };
