import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nkeyAuthenticator, nkeys } from '@nats-io/transport-node';
import { expect, it } from 'vitest';
import { runCommand, spawnRecorder } from '../support/command.js';
import { openRecorder, scratchFolder } from '../support/harness.js';
import { startNats } from './nats.js';

it('logs in with a password, and shows neither a right nor a wrong one', async () => {
  const access = { user: 'recorder', pass: 'open-sesame' };
  const guarded = await startNats(1, { extra: 'authorization { user: recorder, password: "open-sesame" }', access });
  const data = scratchFolder();
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ nats: guarded.newStream({ user: 'recorder' }) }));
  const serve = (args, env) => runCommand(['serve', '--port', '0', '--data', data, ...args], { env });
  const wrong = await serve([], { AFTERLOG_NATS_PASSWORD: 'wrong-sesame' });
  const inAddress = await serve(['--nats', guarded.url.replace('//', '//recorder:open-sesame@')]);
  expect([wrong, inAddress]).toMatchObject([
    { code: 1, stderr: expect.stringContaining('Authorization Violation') },
    { code: 1, stderr: expect.stringContaining('its own setting') },
  ]);
  const node = await spawnRecorder(data, [], { env: { AFTERLOG_NATS_PASSWORD: 'open-sesame' } });
  const health = await (await fetch(`${node.url}/health`)).json();
  expect(health.ready).toBe(true);
  expect(JSON.stringify([wrong, inAddress, health, node.output, await node.call('recorder_status')])).not.toContain(
    'sesame',
  );
});

it('logs in with an NKey over TLS, and only to a server that it can verify', async () => {
  const folder = scratchFolder();
  const [caFile, keyFile, nkeyFile] = ['cert.pem', 'key.pem', 'user.nk'].map((name) => join(folder, name));
  const request =
    'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', caFile, '-keyout', keyFile], { stdio: 'ignore' });
  const user = nkeys.createUser();
  writeFileSync(nkeyFile, `${Buffer.from(user.getSeed())}\n`);
  const guarded = await startNats(1, {
    extra: `tls { cert_file: "${caFile}", key_file: "${keyFile}" }\nauthorization { users: [{ nkey: ${user.getPublicKey()} }] }`,
    access: { tls: { caFile }, authenticator: nkeyAuthenticator(user.getSeed()) },
  });
  await expect(openRecorder({ nats: guarded.newStream({ nkeyFile }) })).rejects.toThrow('certificate');
  const { push } = await openRecorder({ nats: guarded.newStream({ nkeyFile, tls: { caFile } }) });
  expect(await push([{ type: 'step' }])).toMatchObject({ stored: 1 });
});
