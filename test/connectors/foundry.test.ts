import { describe, expect, test } from 'vitest';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, startServer } from '../support/harness.js';
import { DELETED, foundryStandIn, PASSWORD, replaced } from '../support/stand-ins/foundry.js';
import { hears, messagesOf, stores } from '../support/stored.js';

const settingsFor = ({ url }, more = {}) => ({ connectors: [{ type: 'foundry', url, password: PASSWORD, ...more }] });
const die = (faces, ...results) => ({ faces, results: results.map((result) => ({ result, active: true })) });
const roll = (formula, total, ...terms) => JSON.stringify({ class: 'Roll', dice: [], formula, total, terms });

async function recording(more = {}, options = {}) {
  const foundry = await foundryStandIn(options);
  await foundry.start();
  const afterlog = await startServer(settingsFor(foundry, more));
  await stores(afterlog, ['map_change'], [{ data: { name: 'Cellar' } }]);
  /** Resolves once all that was broadcast before is stored. */
  async function settled() {
    const marker = `marker ${foundry.world.messages.length}`;
    foundry.say(marker);
    await hears(afterlog, marker);
  }
  return { foundry, afterlog, settled };
}

test.each([
  [12, ''],
  [13, '/vtt'],
  [14, ''],
])('version %i logs in by name, and only ever reads', async (generation, prefix) => {
  const { foundry, afterlog } = await recording({}, { generation, prefix });
  foundry.say('<h3>Hail</h3><p>Fish &amp; <a href="x">chips</a> at @UUID[Scene.a]{the inn}<script>1</script></p>', {
    speaker: { alias: 'Isolde' },
  });
  await stores(
    afterlog,
    ['chat'],
    [
      {
        source: 'foundry',
        data: { channel: 'say', sender: 'Isolde', user: 'Jo', message: 'Hail\nFish & chips at the inn' },
      },
    ],
  );
  expect([...foundry.asked]).toEqual(['getJoinData', 'world']);
});

test('a wrong user, a wrong password and an idle server each say what to do', async () => {
  const foundry = await foundryStandIn();
  await foundry.start();
  const complains = async (more, remedy) => {
    const { warnings, close } = await startServer(settingsFor(foundry, more));
    await eventually(() => expect(warnings.join()).toMatch(remedy));
    expect(warnings.join()).not.toContain('wrong-secret');
    await close();
  };
  await complains({ user: 'Nobody' }, /no user "Nobody".*"Keeper", "Jo"/);
  await complains({ password: 'wrong-secret' }, /Check "password"/);
  foundry.active = false;
  await complains({}, /no world running/);
});

test.each([
  [401, 'JOIN.ErrorBanned', /is banned/],
  [401, 'JOIN.ErrorUserDoesNotExist', /does not know the user/],
  [401, 'JOIN.WorldPendingSetup', /not ready/],
  [400, '{"error":"The request could not be processed."}', /HTTP 400.*could not be processed/],
  [502, '<html><h1>Bad Gateway</h1></html>', /HTTP 502.*"Bad Gateway"/],
  [200, '{"status":"failed","message":"Too many attempts"}', /Too many attempts/],
  [200, '<html>No game is running</html>', /socket is not logged in/],
])('a login answered with %i %s is not blamed on the password', async (status, body, cause) => {
  const foundry = await foundryStandIn();
  foundry.refusal = { status, body };
  await foundry.start();
  const { warnings } = await startServer(settingsFor(foundry));
  await eventually(() => expect(warnings.join()).toMatch(cause));
  expect(warnings.join()).not.toContain('password');
});

test('through restarts and a reload, each message is stored once and each outage is a gap', async () => {
  const foundry = await foundryStandIn();
  foundry.say('last week');
  let afterlog = await startServer(settingsFor(foundry));
  await eventually(() => expect(afterlog.warnings.join()).toContain('cannot be reached'));
  await foundry.start();
  await hears(afterlog, 'last week');
  foundry.say('live');
  await hears(afterlog, 'live');

  await foundry.stop();
  const backlog = Array.from({ length: 450 }, (_, index) => `missed ${index}`);
  for (const message of backlog) foundry.say(message);
  await foundry.start();
  await hears(afterlog, 'missed 449');

  foundry.emit('reload');
  foundry.say('around the reload');
  await hears(afterlog, 'around the reload');

  await afterlog.close();
  foundry.say('while the recorder was down', { timestamp: 5 });
  afterlog = await afterlog.restart();
  await hears(afterlog, 'while the recorder was down');

  expect(await messagesOf(afterlog)).toEqual([
    'last week',
    'live',
    ...backlog,
    'around the reload',
    'while the recorder was down',
  ]);
  expect((await afterlog.all()).filter(({ imported }) => imported)).toMatchObject([{ data: { message: 'last week' } }]);
  await stores(afterlog, ['gap'], [{}, {}, {}]);
  await eventually(() => expect(foundry.sockets()).toHaveLength(1));
});

test('a server that falls silent without closing is an outage', async () => {
  const { foundry, afterlog, settled } = await recording({}, { pingMs: 1000 });
  foundry.sockets()[0].request.socket.cork();
  await stores(afterlog, ['gap'], [{ data: { reason: expect.stringContaining('ping timeout') } }]);
  await settled();
});

test('broadcasts that overtake the snapshot count once, whether or not it reflects them', async () => {
  const foundry = await foundryStandIn();
  foundry.aroundSnapshot = (snapshot) => {
    foundry.say('inside');
    foundry.setHp('rat1', { value: 9 });
    foundry.setHp('rat1', { value: 8 });
    const taken = snapshot();
    foundry.say('outside');
    foundry.setHp('rat1', { value: 2 });
    return taken;
  };
  await foundry.start();
  const afterlog = await startServer(settingsFor(foundry));
  await stores(afterlog, ['damage', 'heal'], [{ data: { amount: 6 } }]);
  expect(await messagesOf(afterlog)).toEqual(['inside', 'outside']);
});

test('a fight from tracker to deletion is one encounter across an outage, with damage per combatant and round', async () => {
  const { foundry, afterlog: first, settled } = await recording();
  foundry.makeTracker('fight', ['isoldeToken', 'rat1', 'rat2', 'lurker']);
  await settled();
  expect(await first.all({ kinds: ['combat'] })).toEqual([]);

  foundry.advance('fight', { round: 1, turn: 0 });
  foundry.say('7', { speaker: { alias: 'Isolde' }, flavor: 'Axe', rolls: [roll('1d8 + 2', 7, die(8, 5))] });
  foundry.setHp('rat1', { value: 5 });
  foundry.advance('fight', { turn: 1 });
  foundry.setHp('isolde', { value: 19, temp: 0 }, { dnd5e: { hp: { value: 20, temp: 3, max: 24 } } });
  foundry.advance('fight', { round: 2, turn: 0 });
  await settled();
  await first.close();
  foundry.setHp('rat1', { value: 0 });
  const afterlog = await first.restart();
  await stores(
    afterlog,
    ['damage'],
    [
      { data: { targetId: 'rat1', targetName: 'Grey Rat', amount: 7, round: 1, turn: 0 } },
      { data: { targetId: 'isolde', amount: 4, temporary: 3, hpAfter: 19, maxHp: 24, round: 1, turn: 1 } },
      { data: { targetId: 'rat1', amount: 5, net: true, round: 2 } },
    ],
  );
  foundry.setHp('rat2', { value: 0 });
  foundry.modify('Combatant', 'update', [{ _id: 'c-rat2', defeated: true }], { parentUuid: 'Combat.fight' });
  foundry.setHp('isolde', { value: 22 });
  foundry.deleteTracker('fight');
  await stores(afterlog, ['encounter_end'], [{}]);

  const { encounters } = await afterlog.call('combat_recording_list');
  expect(encounters).toMatchObject([{ game: 'foundry', name: 'Cellar', outcome: 'kill' }]);
  async function taken(by) {
    const { rows } = await afterlog.call('combat_breakdown', { encounterIds: [encounters[0].id], metric: 'taken', by });
    return Object.fromEntries(rows.map(({ name, total }) => [name, total]));
  }
  expect(await taken('actor')).toEqual({ 'Grey Rat': 12, 'Brown Rat': 12, Isolde: 4 });
  expect(await taken('round')).toEqual({ 'Round 1': 11, 'Round 2': 17 });
  expect(JSON.stringify(await afterlog.all({ types: ['damage', 'heal'] }))).not.toContain('sourceId');

  const { stdout } = await runInProcess(['export', '--data', afterlog.data, '--format', 'markdown']);
  expect(stdout).toMatch(
    /### Fight: Cellar.*#### Round 1.*Turn of \*\*Isolde.*rolls Axe: 1d8 \+ 2 = \*\*7\*\* \(5\).*Grey Rat\*\* takes 7.*#### Round 2.*Brown Rat\*\* falls.*regains 3 HP.*ends \(victory\)/s,
  );
});

test('trackers that overlap are separate encounters, and one deleted during an outage is closed', async () => {
  const { foundry, afterlog, settled } = await recording();
  foundry.makeTracker('upstairs', ['rat1']);
  foundry.makeTracker('downstairs', ['rat2']);
  for (const id of ['upstairs', 'downstairs']) foundry.advance(id, { round: 1, turn: 0 });
  foundry.advance('downstairs', { round: 2 });
  foundry.advance('upstairs', { round: 0, turn: null });
  foundry.setHp('rat2', { value: 11 });
  foundry.deleteTracker('downstairs');
  await settled();
  await foundry.stop();
  foundry.deleteTracker('upstairs');
  await foundry.start();
  await stores(
    afterlog,
    ['combat_start', 'damage', 'combat_end'],
    [
      { type: 'combat_start', source: 'foundry' },
      { type: 'combat_start', source: 'foundry/2' },
      { type: 'damage', source: 'foundry/2', data: { round: 2 } },
      { type: 'combat_end', source: 'foundry/2' },
      { type: 'combat_end', source: 'foundry', data: { reason: 'ended_unobserved' } },
    ],
  );
  await stores(afterlog, ['encounter_end'], [{}, {}]);
});

test('an outage is a gap in each fight that was running', async () => {
  const { foundry, afterlog, settled } = await recording();
  foundry.makeTracker('upstairs', ['rat1']);
  foundry.makeTracker('downstairs', ['rat2']);
  for (const id of ['upstairs', 'downstairs']) foundry.advance(id, { round: 1, turn: 0 });
  await settled();
  await foundry.stop();
  await foundry.start();
  await stores(afterlog, ['gap'], [{ source: 'foundry' }, { source: 'foundry/2' }]);
});

test("replacing one field of a token's actor leaves its HP as it was", async () => {
  const { foundry, afterlog } = await recording();
  const operation = { parentUuid: 'Scene.cellar.Token.rat1', recursive: false };
  foundry.setHp('rat1', { value: 9 });
  foundry.modify('ActorDelta', 'update', [{ _id: 'delta', flags: { marked: true } }], operation);
  foundry.setHp('rat1', { value: 8 }, operation);
  await stores(afterlog, ['damage'], [{ data: { amount: 3 } }, { data: { amount: 1 } }]);
});

function keepSecrets(foundry) {
  const whisper = foundry.say('the miller did it', { whisper: ['keeper'] });
  foundry.modify('ChatMessage', 'update', [{ _id: whisper, content: 'the miller did it twice' }]);
  foundry.say('19', { whisper: ['keeper'], blind: true, rolls: [roll('1d20 + 77', 96, die(20, 19))] });
  foundry.say(
    'A door<section class="secret">, trapped</section><span data-visibility="gm"> DC 31</span><section class="secret revealed">Ajar</section>',
  );
  foundry.makeTracker('fight', ['lurker', 'rat1']);
  foundry.advance('fight', { round: 1, turn: 0 });
  foundry.setHp('lurker', { value: 1 });
  foundry.modify('Actor', 'create', [{ _id: 'ghost', name: 'Ghost', system: { attributes: { hp: { value: 9 } } } }]);
  foundry.modify('Token', 'create', [{ _id: 'g', actorId: 'ghost', actorLink: true, hidden: true }], {
    parentUuid: 'Scene.cellar',
  });
  foundry.modify('Actor', 'update', [{ _id: 'ghost', 'system.attributes.hp.value': 8 }]);
  foundry.setHp('rat1', { value: 10 });
  return whisper;
}

test('whispers, blind rolls, GM-only text, hidden combatants and monster HP are left out until revealed', async () => {
  const { foundry, afterlog, settled } = await recording();
  const whisper = keepSecrets(foundry);
  await settled();
  expect(JSON.stringify(await afterlog.all())).not.toMatch(
    /miller|1d20|trapped|DC 31|Rat King|lurker|Ghost|hpAfter|maxHp/,
  );
  expect(await messagesOf(afterlog)).toContain('A door\n\nAjar');
  foundry.modify('ChatMessage', 'update', [{ _id: whisper, whisper: [] }]);
  await hears(afterlog, 'the miller did it twice');
});

test('with includePrivate they are recorded, and private words go to the channel that agents do not see', async () => {
  const { foundry, afterlog } = await recording({ includePrivate: true });
  keepSecrets(foundry);
  await stores(
    afterlog,
    ['chat', 'roll', 'damage'],
    [
      { data: { channel: 'tell', to: ['Keeper'], message: 'the miller did it' } },
      { data: { channel: 'tell', edited: true } },
      { kind: 'chat', data: { channel: 'tell', blind: true, total: 96 } },
      { data: { channel: 'say', message: 'A door\n\nAjar' } },
      { data: { channel: 'tell', message: expect.stringContaining('DC 31') } },
      { data: { targetName: 'Rat King', amount: 11 } },
      { data: { targetName: 'Ghost' } },
      { data: { hpBefore: 12, hpAfter: 10 } },
    ],
  );
  const { body } = await afterlog.post('/v1/tools/query_events', {});
  expect(JSON.stringify(body)).toContain('A door');
  expect(JSON.stringify(body)).not.toMatch(/miller|1d20|DC 31/);
});

test('dice are found however they nest, and a roll added to a message later is stored alone', async () => {
  const { foundry, afterlog } = await recording();
  const advantage = {
    faces: 20,
    results: [
      { result: 4, active: false },
      { result: 15, active: true },
    ],
  };
  const rolls = [roll('2d20kh', 15, advantage)];
  const _id = foundry.say('15', { rolls, flags: { dnd5e: { roll: { type: 'attack' } } } });
  const nested = {
    formula: '{(2d6)}',
    total: 8,
    terms: [{ rolls: [{ terms: [{ term: { operands: [die(6, 2, 6)] } }] }] }],
  };
  foundry.modify('ChatMessage', 'update', [{ _id, rolls: [...rolls, nested] }]);
  await stores(
    afterlog,
    ['roll', 'chat'],
    [
      {
        data: {
          roller: 'Jo',
          formula: '2d20kh',
          total: 15,
          purpose: 'attack',
          dice: [{ faces: 20, results: [15], dropped: [4] }],
        },
      },
      { data: { total: 8, dice: [{ faces: 6, results: [2, 6] }] } },
    ],
  );
});

test("HP follows pf2e's amounts, dotted keys and direct token edits, but not rests or compendiums", async () => {
  const { foundry, afterlog, settled } = await recording();
  foundry.setHp('isolde', { value: 0, temp: 0 }, { damageTaken: 30 });
  foundry.setHp('isolde', { value: 20 }, { isRest: true });
  foundry.modify('Actor', 'update', [{ _id: 'isolde', 'system.attributes.hp.value': 1 }], { pack: 'world.heroes' });
  foundry.modify('Actor', 'update', [{ _id: 'isolde', name: 'Isolde II' }], { dnd5e: { hp: { value: 99 } } });
  foundry.modify('Token', 'update', [{ _id: 'rat2', 'delta.system.attributes.hp.value': 4 }], {
    parentUuid: 'Scene.cellar',
  });
  await settled();
  expect(await afterlog.all({ kinds: ['combat'] })).toMatchObject([
    { type: 'damage', data: { amount: 30, overkill: 7 } },
    { type: 'hp', data: { hp: 20, cause: 'rest' } },
    { type: 'damage', data: { targetName: 'Brown Rat', amount: 8 } },
  ]);
});

test("dnd5e 6 gives a roll's purpose as the type of its message", async () => {
  const { foundry, afterlog } = await recording();
  for (const type of ['damage', 'base']) foundry.say('', { type, rolls: [roll('1d6', 4, die(6, 4))] });
  await stores(afterlog, ['roll'], [{}, {}]);
  expect((await afterlog.all({ types: ['roll'] })).map(({ data }) => data.purpose)).toEqual(['damage', undefined]);
});

describe("version 14's operators", () => {
  const version14 = () => recording({}, { generation: 14 });
  const system = (value) => ({ attributes: { hp: { value } } });
  const [ON_RAT, IN_CELLAR] = [{ parentUuid: 'Scene.cellar.Token.rat1' }, { parentUuid: 'Scene.cellar' }];
  const changesOfHp = async ({ all }) => (await all({ types: ['damage', 'heal'] })).map(({ data }) => data);

  test('replace or delete HP at any depth, of an actor or a token', async () => {
    const { foundry, afterlog, settled } = await version14();
    const update = (type, _id, change, operation) => foundry.modify(type, 'update', [{ _id, ...change }], operation);
    update('Actor', 'isolde', { system: { attributes: { hp: { temp: DELETED } } } });
    update('Actor', 'isolde', { system: replaced(system(15)) });
    update('Actor', 'isolde', { 'system.attributes.hp': replaced({ value: 14, temp: DELETED }) });
    update('Actor', 'isolde', { 'system.attributes.hp.value': replaced(12) });
    update('ActorDelta', 'delta', { system: replaced(system(8)) }, ON_RAT);
    update('Token', 'rat1', { delta: replaced({ system: system(2) }) }, IN_CELLAR);
    update('ActorDelta', 'delta', { system: DELETED }, { ...ON_RAT, recursive: false });
    await settled();
    expect(await changesOfHp(afterlog)).toMatchObject([
      ...[20, 15, 14, 12].map((hpAfter) => ({ targetId: 'isolde', hpAfter })),
      ...[4, 6, 10].map((amount) => ({ targetId: 'rat1', amount })),
    ]);
  });

  test.each([
    ['a replaced ownership', 'Actor', { _id: 'rat', ownership: replaced({ default: 0 }) }],
    ['a deleted owner', 'Actor', { _id: 'rat', ownership: { jo: DELETED } }],
    ['a replaced level', 'Actor', { _id: 'rat', 'ownership.jo': replaced(1) }],
    ["a token's own ownership", 'Token', { _id: 'rat1', delta: replaced({ ownership: { jo: 0 } }) }],
    ["the owner's promotion", 'User', { _id: 'jo', role: replaced(4) }],
  ])('keep HP private after %s', async (_, type, change) => {
    const { foundry, afterlog, settled } = await version14();
    foundry.modify('Actor', 'update', [{ _id: 'rat', ownership: replaced({ default: 0, jo: 3 }) }]);
    foundry.setHp('rat1', { value: 11 });
    foundry.modify(type, 'update', [change], type === 'Token' ? IN_CELLAR : {});
    foundry.setHp('rat1', { value: 7 });
    await settled();
    const totals = (await changesOfHp(afterlog)).map(({ hpAfter }) => hpAfter);
    expect([totals[0], totals.slice(1).filter(Boolean), totals.length > 1]).toEqual([11, [], true]);
  });

  test("keep a character's HP private once no player may see its sheet, unless only the GM logs in", async () => {
    const { foundry, afterlog, settled } = await version14();
    foundry.modify('Actor', 'update', [{ _id: 'isolde', ownership: replaced({ default: 0 }) }]);
    foundry.setHp('isolde', { value: 10 });
    foundry.modify('Actor', 'update', [{ _id: 'isolde', ownership: replaced({ default: 2 }) }]);
    foundry.setHp('isolde', { value: 9 });
    foundry.modify('Actor', 'update', [{ _id: 'isolde', ownership: replaced({ default: 0 }) }]);
    foundry.modify('User', 'delete', ['jo']);
    foundry.setHp('isolde', { value: 8 });
    await settled();
    expect((await changesOfHp(afterlog)).map(({ hpAfter }) => hpAfter)).toEqual([undefined, 9, 8]);
  });

  test('hide tokens, combatants and messages, and reveal them', async () => {
    const { foundry, afterlog, settled } = await version14();
    foundry.makeTracker('fight', ['isoldeToken', 'rat1', 'rat2']);
    foundry.modify('Token', 'update', [{ _id: 'rat1', hidden: replaced(true) }], IN_CELLAR);
    foundry.modify('Scene', 'update', [{ _id: 'cellar', tokens: DELETED }]);
    const combatants = replaced([
      { _id: 'c-rat1', tokenId: 'rat1' },
      { _id: 'c-rat2', tokenId: 'rat2', hidden: true },
    ]);
    foundry.modify('Combat', 'update', [{ _id: 'fight', combatants, round: replaced(1) }]);
    for (const id of ['rat1', 'rat2']) foundry.setHp(id, { value: 1 });
    const _id = foundry.say('a rumour', { whisper: replaced(['keeper']) });
    foundry.modify('ChatMessage', 'update', [{ _id, content: replaced('the miller did it') }]);
    await settled();
    await stores(afterlog, ['combat_start', 'actor', 'damage'], [{ type: 'combat_start' }]);
    expect(JSON.stringify(await afterlog.all())).not.toMatch(/rumour|miller/);

    foundry.modify('ChatMessage', 'update', [{ _id, whisper: replaced([]) }]);
    foundry.modify('Combatant', 'update', [{ _id: 'c-rat2', hidden: DELETED }], { parentUuid: 'Combat.fight' });
    await hears(afterlog, 'the miller did it');
    await stores(afterlog, ['actor'], [{ data: { name: 'Brown Rat' } }]);
  });

  test('that are unknown are counted and change nothing', async () => {
    const { foundry, afterlog, settled } = await version14();
    const unknown = { __$OPERATOR$__: 'Increment', value: 1 };
    foundry.modify('Actor', 'update', [{ _id: 'isolde', 'system.attributes.hp': unknown }]);
    await settled();
    expect(await changesOfHp(afterlog)).toEqual([]);
    expect((await afterlog.call('recorder_status')).sources).toMatchObject([{ rejected: 1 }]);
  });
});

test('another system has its HP at a configured path', async () => {
  const { foundry, afterlog } = await recording({ hpPath: 'system.vigour' });
  for (const vigour of [9, 6]) foundry.modify('Actor', 'update', [{ _id: 'isolde', system: { vigour } }]);
  await stores(afterlog, ['damage'], [{ data: { amount: 3 } }]);
});

test('presence and pauses are stored when they change, and cursors never', async () => {
  const { foundry, afterlog, settled } = await recording();
  for (const x of [1, 2, 3]) foundry.emit('userActivity', 'jo', { cursor: { x, y: 0 } });
  foundry.emit('pause', true, { userId: 'keeper' });
  foundry.emit('pause', false);
  foundry.emit('userActivity', 'jo', { active: false });
  await settled();
  expect((await afterlog.all({ types: ['presence', 'pause'] })).map(({ data }) => data)).toEqual([
    { user: 'Jo', active: true },
    { paused: true, user: 'Keeper' },
    { paused: false },
    { user: 'Jo', active: false },
  ]);
});

test('garbage, oversized messages and hostile keys are counted, and recording goes on', async () => {
  const { foundry, afterlog, settled } = await recording();
  foundry.emit('modifyDocument', 'nonsense');
  foundry.emit('userActivity', null);
  foundry.say('x'.repeat(2 << 20));
  foundry.say('', { rolls: ['{not json'] });
  foundry.modify('Actor', 'update', [
    JSON.parse('{"_id":"isolde","__proto__":{"hacked":1},"constructor.prototype.hacked":1}'),
  ]);
  foundry.say(`${'<div>'.repeat(20_000)}deep`);
  await settled();
  expect({}.hacked).toBeUndefined();
  expect((await afterlog.call('recorder_status')).sources).toMatchObject([{ rejected: 5 }]);

  foundry.sockets()[0].conn.write('9 not a packet');
  await stores(afterlog, ['gap'], [{}]);
  await settled();
  expect((await afterlog.call('recorder_status')).sources).toMatchObject([{ rejected: 6 }]);
});
