import { expect, test } from 'vitest';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder } from '../support/harness.js';

const EVENING = Date.UTC(2026, 2, 1, 19);

async function transcriptOf(events, ...args) {
  const { push, recorder, data } = await openRecorder();
  await push(events.map(([type, data], index) => ({ type, data, timestamp: EVENING + index * 1000 })));
  await recorder.close();
  const command = ['export', '--data', data, '--format', 'markdown', ...args];
  const { stdout, stderr } = await runInProcess(command, { env: { TZ: 'Europe/Berlin' } });
  expect(stderr).toBe('');
  return stdout;
}

test('an evening reads as chat, rolls and fights by round, in local time', async () => {
  const transcript = await transcriptOf([
    ['chat', { channel: 'say', sender: 'Isolde', message: 'Who goes there?' }],
    ['metric', { value: 60 }],
    ['combat_start', { mark: 'tracker', name: 'Old Mill' }],
    ['turn', { round: 1, name: 'Isolde' }],
    [
      'roll',
      { channel: 'say', roller: 'Isolde', flavor: 'Axe', formula: '2d6 + 1', total: 9, dice: [{ results: [3, 5] }] },
    ],
    ['damage', { targetName: 'Rat', amount: 9, round: 1 }],
    ['turn', { round: 2 }],
    ['gap', { reason: 'The connection ended.' }],
    ['combat_end', { mark: 'tracker', outcome: 'kill' }],
    ['chat', { channel: 'tell', sender: 'Keeper', to: ['Isolde'], message: 'It twitches.' }],
  ]);
  expect(transcript).toBe(`# Transcript

## Sunday 1 March 2026 (UTC+01:00)

- 20:00:00 **Isolde**: Who goes there?

### Fight: Old Mill

#### Round 1

- 20:00:03 Turn of **Isolde**
- 20:00:04 **Isolde** rolls Axe: 2d6 + 1 = **9** (3, 5)
- 20:00:05 **Rat** takes 9 damage

#### Round 2

- 20:00:07 *Something may be missing here.* The connection ended.
- 20:00:08 The fight ends (victory)

---

- 20:00:09 **Keeper** (tell, to Isolde): It twitches.
`);
});

test('what a player types stays text on one line', async () => {
  const message = '<img src=x> ![a](https://a.example) www.a.example `b` &amp; \\*\n\n# c\r- \u001b[2J@all';
  const transcript = await transcriptOf([['chat', { channel: 'say', sender: ' **x', message }]]);
  expect(transcript.trimEnd().split('\n').at(-1)).toBe(
    String.raw`- 20:00:00 **\*\*x**: \<img src\=x\> !\[a\](https\://a.example) www\.a.example ${'\\`b\\`'} \&amp; \\\* ↵ \# c ↵ -  \[2J\@all`,
  );
});

test("a raid's hits and other types are told only when asked for, even if malformed", async () => {
  const events = [
    ['damage', { sourceId: 'a', sourceName: 'Wyrm', targetName: 'Isolde', amount: 700 }],
    ['loot', { gil: 5 }],
    ['roll', { dice: [null, 4], total: {} }],
  ];
  expect(await transcriptOf(events)).not.toMatch(/700|gil/);
  expect(await transcriptOf(events, '--types', 'damage,loot')).toMatch(
    /takes 700 damage \(from Wyrm\)\n.*\*\*loot\*\*.*gil/,
  );
});
