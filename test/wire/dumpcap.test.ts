// Needs Wireshark's programs, and the right to capture on the loopback interface.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { CLIENT, join, pcapFile, SERVER, u8, u16, udp } from '../packets/build.js';
import { linkFrames } from '../packets/link-frames.js';
import { startCommand } from '../support/command.js';
import { eventually, scratchFolder, startServer } from '../support/harness.js';

it('shows the messages of a connection while dumpcap captures it', async () => {
  const game = createServer({ noDelay: true }).listen(0, '127.0.0.1');
  onTestFinished(() => game.close());
  await once(game, 'listening');
  const { port } = game.address();
  const { call, data } = await startServer();
  const messages = [{ opcode: 7, name: 'Health', fields: [{ name: 'hp', type: 'u16', offset: 2 }] }];
  await call('network_protocol_save', { name: 'game', port, lengthType: 'u8', opcodeType: 'u8', messages });

  const dumpcap = spawn('dumpcap', ['-i', 'lo', '-f', `tcp port ${port}`, '-w', '-']);
  onTestFinished(() => dumpcap.kill());
  let said = '';
  dumpcap.stderr.on('data', (text) => {
    said += text;
  });
  const importing = startCommand(['import', '-', '--live', '--data', data]);
  dumpcap.stdout.pipe(importing.child.stdin);
  await eventually(() => expect(said).toContain('File: -'));

  const client = connect(port, '127.0.0.1').resume();
  const [socket] = await once(game, 'connection');
  onTestFinished(() => client.destroy());
  const stream = join(...[900, 480, 20].map((hp) => join(u8(3), u8(7), u16(hp))));
  const expectSeen = (values) =>
    eventually(async () => {
      const { sessionId, active } = (await call('network_capture_status')).capture;
      const { rows } = await call('network_capture_decode', { sessionId, framing: 'game', layout: 'Health' });
      expect([active, rows.map((row) => row.values[0])]).toEqual([true, values]);
    });
  socket.write(stream.subarray(0, 7));
  await expectSeen([900]);
  socket.write(stream.subarray(7));
  await expectSeen([900, 480, 20]);

  dumpcap.kill();
  expect((await importing.exited).code).toBe(0);
});

it.each(linkFrames(udp(CLIENT, SERVER, Buffer.from('hello'))))(
  'tshark reads the fixture of %s as we do',
  (_, linkType, frame) => {
    const path = `${scratchFolder()}/frame.pcap`;
    writeFileSync(path, pcapFile([frame], { linkType }));
    const args = ['-r', path, '-T', 'fields', '-e', 'ip.src', '-e', 'udp.srcport'];
    const found = execFileSync('tshark', args, { encoding: 'utf8', stdio: 'pipe' });
    expect(found.trim().replace('\t', ':')).toBe(CLIENT);
  },
);
